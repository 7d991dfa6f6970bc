package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// maxListedClips bounds one answer.
const maxListedClips = 200

// stretchNamesUser is SQL for a row of douki_stretches that holds the user id $1 among its players or in its note.
const stretchNamesUser = `(s.players IS NOT NULL AND douki_ids_in(s.note, s.players, NULL) @> ARRAY[$1::text])`

// Recordings reads the recordings of worlds. The caller has asked Replay whether the reader may.
type Recordings struct{ pools *pools }

// Recordings reads through these connections.
func (p *pools) Recordings() Recordings { return Recordings{p} }

// Place is where a page of a recording begins.
type Place struct {
	Tick uint32
	// FollowsOn is set if the page before ended there. Otherwise it begins at the first keyframe from there on.
	FollowsOn bool
}

// Cursor cannot be taken for one of turns, which is a number.
func (p Place) Cursor() string {
	if p.FollowsOn {
		return fmt.Sprint("f", p.Tick)
	}
	return fmt.Sprint("t", p.Tick)
}

// PlaceOf reads a cursor, and reports false for any other text.
func PlaceOf(cursor string) (Place, bool) {
	tick, _ := strconv.ParseUint(cursor[min(1, len(cursor)):], 10, 32)
	p := Place{uint32(tick), cursor != "" && cursor[0] == 'f'}
	return p, p.Cursor() == cursor
}

// Reel is a page of a recording. It begins with a keyframe.
type Reel struct {
	Stretches []journal.Stretch
	// Next, if it has frames, begins the next page.
	Next   journal.Stretch
	Cursor string
}

// ErrGap is for a recording of which the database has lost a part.
var ErrGap = errors.New("the database has lost some of the match's recording")

func stretchFields(s *journal.Stretch) []any {
	return []any{&s.First, &s.Last, &s.Keyframe, &s.Players, &s.Frames}
}

// Page ends before the first keyframe past a size, or before a gap. A page that would begin with a gap is ErrGap.
// A recording that rolls may begin at any tick, and one that has not ended may stop at any.
func (r Recordings) Page(ctx context.Context, key string, from Place, size int, rolls, ended bool) (reel Reel, _ error) {
	const query = `
WITH opening AS (
    SELECT first_tick AS tick FROM douki_stretches
    WHERE key = $1 AND clip = 0 AND first_tick >= $2 AND (keyframe OR octet_length(frames) = 0) ORDER BY first_tick LIMIT 1
), closing AS (
    SELECT first_tick AS tick FROM (
        SELECT first_tick, keyframe, sum(octet_length(frames)) OVER (ORDER BY first_tick) - octet_length(frames) AS bytes_before
        FROM douki_stretches WHERE key = $1 AND clip = 0 AND first_tick >= (TABLE opening)
    ) AS candidates WHERE keyframe AND bytes_before >= $3 ORDER BY first_tick LIMIT 1
)
SELECT first_tick, last_tick, keyframe, players, frames FROM douki_stretches
WHERE key = $1 AND clip = 0 AND first_tick BETWEEN (TABLE opening) AND coalesce((TABLE closing), $4) ORDER BY first_tick`
	rows, err := collect(ctx, r.pools.reads, stretchFields, query, key, int64(from.Tick), size, int64(math.MaxUint32))
	next := max(from.Tick, 1)
	switch mustFollow := from.FollowsOn || from.Tick <= 1 && !rolls; {
	case err != nil:
		return reel, fmt.Errorf("reading a recording: %w", err)
	case len(rows) == 0 && mustFollow && ended:
		return reel, fmt.Errorf("%w, from tick %d on", ErrGap, next)
	case len(rows) == 0:
		return reel, nil
	case mustFollow && rows[0].First != next:
		return reel, fmt.Errorf("%w, from tick %d; the cursor %q goes on after that", ErrGap, next, Place{Tick: rows[0].First}.Cursor())
	}
	next = rows[0].First
	for _, row := range rows {
		if row.First != next || row.Keyframe && size <= 0 {
			if reel.Cursor = (Place{next, true}).Cursor(); row.First == next {
				reel.Next = row
			}
			return reel, nil
		}
		reel.Stretches, next, size = append(reel.Stretches, row), row.Last+1, size-len(row.Frames)
	}
	if ended && len(rows[len(rows)-1].Frames) > 0 {
		reel.Cursor = Place{next, true}.Cursor()
	}
	return reel, nil
}

// SlotsOf lists those that a user has had in a recording.
func (r Recordings) SlotsOf(ctx context.Context, key, userID string) (slots []uint32, _ error) {
	const query = `SELECT players FROM douki_stretches s WHERE ` + stretchNamesUser + ` AND key = $2 AND clip = 0`
	rosters, err := collect(ctx, r.pools.reads, func(roster *[]byte) []any { return []any{roster} }, query, userID, key)
	for _, who := range entriesOf(userID, rosters) {
		slots = append(slots, who.Slot)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a recording's players: %w", err)
	}
	return slots, nil
}

// entriesOf skips a roster that is damaged.
func entriesOf(userID string, rosters [][]byte) (entries []*wire.Player) {
	for _, data := range rosters {
		var roster wire.Roster
		_ = wire.Protobuf.Unmarshal(data, &roster)
		for _, who := range roster.Joined {
			if who.UserId == userID {
				entries = append(entries, who)
			}
		}
	}
	return entries
}

// Clip describes one. As JSON it is an item of douki_admin's `clips`.
type Clip struct {
	Key       string    `json:"key"`
	Clip      uint32    `json:"clip"`
	Slot      uint32    `json:"slot"`
	Note      string    `json:"note"`
	FirstTick uint32    `json:"first_tick"`
	LastTick  uint32    `json:"last_tick"`
	MadeAt    time.Time `json:"made_at"`
}

// Clips lists the newest of a match, or for an empty key of all matches.
func (r Recordings) Clips(ctx context.Context, key string) ([]Clip, error) {
	const query = `
SELECT key, clip, slot, note, first_tick, last_tick, made_at FROM douki_stretches
WHERE clip > 0 AND $1 IN ('', key) ORDER BY made_at DESC, clip DESC LIMIT $2`
	fields := func(c *Clip) []any {
		return []any{&c.Key, &c.Clip, &c.Slot, &c.Note, &c.FirstTick, &c.LastTick, &c.MadeAt}
	}
	list, err := collect(ctx, r.pools.reads, fields, query, key, maxListedClips)
	if err != nil {
		return nil, fmt.Errorf("listing clips: %w", err)
	}
	return list, nil
}

// Clip gives one as a page, or ErrNotFound.
func (r Recordings) Clip(ctx context.Context, key string, clip uint32) (Reel, error) {
	const query = `SELECT first_tick, last_tick, keyframe, players, frames FROM douki_stretches WHERE key = $1 AND clip = $2`
	rows, err := collect(ctx, r.pools.reads, stretchFields, query, key, int64(clip))
	if err == nil && len(rows) == 0 {
		err = ErrNotFound
	}
	return Reel{Stretches: rows}, err
}

// erase takes a user out of the recordings that name them, among the matches that Store.Erase may change.
func (r Recordings) erase(ctx context.Context, e erasure.Erasure, n *Node) error {
	list := `
SELECT key, array_agg(s.players) FROM douki_stretches s LEFT JOIN douki_matches USING (key)
WHERE ` + stretchNamesUser + ` AND (owner IS NULL OR owner = $2 OR $3 AND owner = ANY (` + goneNodes + `)) GROUP BY key`
	type match struct {
		key     string
		rosters [][]byte
	}
	fields := func(m *match) []any { return []any{&m.key, pgtype.NewMap().SQLScanner(&m.rosters)} }
	matches, err := collect(ctx, r.pools.reads, fields, list, e.UserID, n.node, n.mayJudgeOthers())
	for _, m := range matches {
		e.Name = e.UserID
		for _, who := range entriesOf(e.UserID, m.rosters) {
			e.Name = cmp.Or(who.Username, e.Name)
		}
		if err := r.eraseFrom(ctx, e, m.key); err != nil {
			return fmt.Errorf("erasing a user from the recording of match %s: %w", m.key, err)
		}
	}
	return err
}

// eraseFrom does the rows with the user's name last, since those are how a second try finds the rest.
func (r Recordings) eraseFrom(ctx context.Context, e erasure.Erasure, key string) error {
	const (
		list = `
SELECT clip, first_tick FROM douki_stretches s
WHERE key = $2 AND (` + stretchNamesUser + ` OR position(convert_to($1, 'UTF8') IN frames) > 0 OR position($3::bytea IN frames) > 0)
ORDER BY ` + stretchNamesUser
		read   = `SELECT note, players, frames FROM douki_stretches WHERE key = $1 AND clip = $2 AND first_tick = $3`
		update = `
UPDATE douki_stretches SET note = $4, players = $5, frames = $6
WHERE key = $1 AND clip = $2 AND first_tick = $3 AND players IS NOT DISTINCT FROM $7 AND frames = $8`
	)
	places, err := collect(ctx, r.pools.reads, func(p *[2]int64) []any { return []any{&p[0], &p[1]} }, list, e.UserID, key, []byte(e.Name))
	for _, p := range places {
		var old journal.Stretch
		err := r.pools.reads.QueryRowContext(ctx, read, key, p[0], p[1]).Scan(&old.Note, &old.Players, &old.Frames)
		s := old.Without(e)
		if errors.Is(err, sql.ErrNoRows) || err == nil && s.Note == old.Note && bytes.Equal(s.Players, old.Players) && bytes.Equal(s.Frames, old.Frames) {
			continue
		}
		var changed int64
		if err == nil {
			changed, err = exec(ctx, r.pools.reads, statementTimeout, update, key, p[0], p[1], s.Note, s.Players, s.Frames, old.Players, old.Frames)
		}
		if err != nil || changed == 0 { // Another erasure was quicker, and this one is tried again.
			return err
		}
	}
	return err
}
