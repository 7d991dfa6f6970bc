package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/douki/douki/wire"
)

// A page ends with the row that reaches either limit.
const (
	pageBytes = 256 << 10
	pageTurns = 4096
)

// Page is a part of an ended match. Every page has the label, Start and End.
type Page struct {
	Label string
	Start *wire.Start
	Turns []*wire.Turn
	End   *wire.End
	// Cursor asks for the next page. It is empty on the last.
	Cursor string
}

// One statement, so that a sweep cannot come between the match and its turns.
const pageQuery = `
SELECT coalesce(label, ''), start, ending, page.data,
    EXISTS (SELECT FROM douki_turns WHERE key = $1 AND first_turn > page.last_turn)
FROM douki_matches m, LATERAL (
    SELECT string_agg(data, '' ORDER BY first_turn) AS data, max(last_turn) AS last_turn
    FROM (
        SELECT *, sum(octet_length(data)) OVER (ORDER BY first_turn) - octet_length(data) AS bytes_before
        FROM douki_turns
        WHERE m.ending IS NOT NULL AND key = $1 AND first_turn >= $3 AND first_turn < $4
    ) AS candidates
    WHERE bytes_before < $5
) AS page
WHERE key = $1 AND ($2 = '' OR $2 = ANY (players))`

// Replay returns the page of an ended match that the cursor names, or the first for an empty cursor.
// An empty userID is the server's. Anyone who is not a player gets ErrNotFound, as does a match that never started.
func (s *Store) Replay(ctx context.Context, key, userID, cursor string) (Page, error) {
	if err := s.beforeReading(ctx, key, userID); err != nil {
		return Page{}, err
	}
	first := firstTurnOf(cursor)
	var label string
	var start, end, turns []byte
	var more bool
	err := s.db.QueryRowContext(ctx, pageQuery, key, userID, first, first+pageTurns, pageBytes).
		Scan(&label, &start, &end, &turns, &more)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return Page{}, ErrNotFound
	case err != nil:
		return Page{}, fmt.Errorf("reading a replay: %w", err)
	case end == nil:
		return Page{}, ErrNotEnded
	case start == nil:
		return Page{}, ErrNotFound
	}

	page := Page{Label: label, Start: new(wire.Start), End: new(wire.End)}
	var list wire.Turns
	decode := wire.Protobuf.Unmarshal
	if err := errors.Join(decode(start, page.Start), decode(end, page.End), decode(turns, &list)); err != nil {
		return Page{}, fmt.Errorf("decoding the replay of match %s: %w", key, err)
	}
	page.Turns = list.GetTurns()
	if cursor != "" && (len(page.Turns) == 0 || int64(page.Turns[0].GetTurn()) != first) {
		return Page{}, ErrBadCursor
	}
	if more {
		page.Cursor = strconv.FormatInt(first+int64(len(page.Turns)), 10)
	}
	return page, nil
}

// firstTurnOf reads a cursor, which is a turn in decimal. Any other text gives 0, where no page begins.
func firstTurnOf(cursor string) int64 {
	if cursor == "" {
		return 1
	}
	turn, err := strconv.ParseUint(cursor, 10, 32)
	if err != nil {
		return 0
	}
	return int64(turn)
}
