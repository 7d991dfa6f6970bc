package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/douki/douki/wire"
)

// A page ends with the row that reaches either limit.
const (
	PageBytes = 256 << 10
	pageTurns = 4096
)

// Page is a part of an ended match. Every page has the label, Start and End.
type Page struct {
	Label string
	Start *wire.Start
	Turns []byte // A wire.Turns in protobuf.
	End   *wire.End
	// Cursor asks for the next page. It is empty on the last.
	Cursor string
}

// One statement, so that a sweep cannot come between the match and its turns.
var pageQuery = `
SELECT coalesce(label, ''), start, ending, ` + isLost + `,
    page.data, coalesce(page.first_turn, 0), coalesce(page.last_turn, 0), coalesce(page.turns, 0), m.last_turn,
    EXISTS (SELECT FROM douki_turns WHERE key = $4 AND first_turn > coalesce(page.last_turn, $6)),
    EXISTS (SELECT FROM douki_turns WHERE key = $4 AND first_turn = page.last_turn + 1)
FROM douki_matches m, LATERAL (
    SELECT string_agg(data, '' ORDER BY first_turn) AS data, min(first_turn) AS first_turn, max(last_turn) AS last_turn,
        sum(last_turn - first_turn + 1)::bigint AS turns
    FROM (
        SELECT *, sum(octet_length(data)) OVER (ORDER BY first_turn) - octet_length(data) AS bytes_before
        FROM douki_turns
        WHERE m.ending IS NOT NULL AND key = $4 AND first_turn >= $6 AND first_turn < $7
    ) AS candidates
    WHERE bytes_before < $8
) AS page
WHERE ` + expected + ` AND key = $4 AND CASE WHEN $9 = '' THEN $5 = '' OR $5 = ANY (players) ELSE share_token = $9 END`

// Reader is who asks for a replay. The zero value is the server. With a Token, only that counts.
type Reader struct {
	UserID, Token string
	// NoTurns asks for the label, Start and End alone. With Live too, the match need not have ended, and its End is then nil.
	NoTurns, Live bool
}

// Replay returns the page of an ended match that the cursor names, or the first for an empty cursor.
// Anyone who may not read it gets ErrNotFound, as does a match that never started.
// A page that has a gap, or is followed by one, is ErrDamaged.
func (s *Store) Replay(ctx context.Context, key string, reader Reader, cursor string) (Page, error) {
	if !canBeID(reader.Token) {
		return Page{}, ErrNotFound
	}
	if err := s.beforeReading(ctx, key, reader.UserID); err != nil {
		return Page{}, err
	}
	page := Page{Start: new(wire.Start), End: new(wire.End)}
	wanted, most := int64(FirstTurnOf(cursor)), int64(pageTurns)
	if reader.NoTurns {
		most = 0
	}
	var start, end []byte
	var first, last, turns int64
	var final sql.Null[int64] // A row from before schema version 3 does not say.
	var lost, more, follows bool
	err := s.doSteadily(ctx, func(m Mark) error {
		row := s.reads.QueryRowContext(ctx, pageQuery, m.with(key, reader.UserID, wanted, wanted+most, PageBytes, reader.Token)...)
		return translate(row.Scan(&page.Label, &start, &end, &lost, &page.Turns, &first, &last, &turns, &final, &more, &follows))
	})
	switch {
	case errors.Is(err, ErrNotFound):
		return Page{}, ErrNotFound
	case err != nil:
		return Page{}, fmt.Errorf("reading a replay: %w", err)
	case end == nil && start != nil && reader.NoTurns && reader.Live:
		page.End, more = nil, false
	case lost && s.mayJudgeOthers():
		return Page{}, ErrLost
	case end == nil:
		return Page{}, ErrNotEnded
	case start == nil:
		return Page{}, ErrNotFound
	case reader.NoTurns:
		more = false
	case cursor != "" && (wanted == 0 || first != wanted):
		return Page{}, ErrBadCursor
	case turns > 0 && turns != last-wanted+1, !more && last < final.V, more && !follows:
		return Page{}, fmt.Errorf("%w, from turn %d or later", ErrDamaged, wanted)
	}
	if err = wire.Protobuf.Unmarshal(start, page.Start); err == nil && end != nil {
		err = wire.Protobuf.Unmarshal(end, page.End)
	}
	if err != nil {
		return Page{}, fmt.Errorf("decoding the replay of match %s: %w", key, err)
	}
	if more {
		page.Cursor = strconv.FormatInt(last+1, 10)
	}
	return page, nil
}

// Share gives one of a match's players the token that opens its replay to anyone. A match has one token.
func (s *Store) Share(ctx context.Context, key, userID string) (token string, _ error) {
	const share = `
UPDATE douki_matches SET share_token = coalesce(share_token, $3)
WHERE key = $1 AND start IS NOT NULL AND ($2 = '' OR $2 = ANY (players))
RETURNING share_token`
	if err := s.beforeReading(ctx, key, userID); err != nil {
		return "", err
	}
	err := s.reads.QueryRowContext(ctx, share, key, userID, rand.Text()).Scan(&token)
	if errors.Is(err, sql.ErrNoRows) {
		return "", ErrNotFound
	}
	return token, err
}

// FirstTurnOf reads a cursor, which is a turn in decimal. Any other text gives 0, where no page begins.
func FirstTurnOf(cursor string) uint32 {
	if cursor == "" {
		return 1
	}
	turn, err := strconv.ParseUint(cursor, 10, 32)
	if err != nil {
		return 0
	}
	return uint32(turn)
}
