package store

import (
	"context"
	"database/sql"
	_ "embed" // For the statement.
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

//go:embed write.sql
var writeStatement string

// parameters are those of writeStatement. Turns, which every commit has, travel as binary arrays.
type parameters struct {
	keys                  []string
	epochs                []int64
	places, firsts, lasts []int64
	data                  [][]byte
	changes               []change
	blobs                 [][]byte
	characterIDs          []string
}

// change is what a portion does to its row of douki_matches. Most portions have none.
type change struct {
	Place     int64     `json:"place"`
	Revision  int64     `json:"revision"`
	New       bool      `json:"new"`
	Durable   bool      `json:"durable"`
	MatchID   string    `json:"match_id"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Released  bool      `json:"released"`
	Players   []string  `json:"players,omitempty"`
	Label     string    `json:"label,omitempty"`
	State     bytea     `json:"state,omitzero"`
	Start     bytea     `json:"start,omitzero"`
	Ending    bytea     `json:"ending,omitzero"`
	Call      bytea     `json:"call,omitzero"`
	// These two count from 1 in the blobs, which are too large to go as text.
	World      int         `json:"world,omitzero"`
	Snapshot   int         `json:"snapshot,omitzero"`
	Characters []character `json:"characters,omitempty"`
}

type character struct {
	UserID string `json:"user_id"`
	Stay   int64  `json:"stay"`
	Data   bytea  `json:"data"`
	Zone   string `json:"zone,omitempty"`
	Preset string `json:"preset,omitempty"`
	Entry  string `json:"entry,omitempty"`
}

// bytea is written the way PostgreSQL reads bytes from text.
type bytea []byte

func (b bytea) MarshalText() ([]byte, error) { return hex.AppendEncode([]byte(`\x`), b), nil }

// write runs one commit. Unless it fails, it sets every portion's outcome.
func (c *committer) write(ctx context.Context, portions []*portion) error {
	p := newParameters(len(portions))
	for _, portion := range portions {
		p.add(portion)
	}
	began := time.Now()
	missed, err := c.execute(ctx, p)
	if err != nil {
		return err
	}
	c.store.options.OnCommit(time.Since(began))

	for i, portion := range portions {
		switch epoch, wasMissed := missed[int64(i+1)]; {
		case !wasMissed:
			portion.outcome = saved
		case epoch.Valid && epoch.V != portion.writer.epoch, !epoch.Valid && portion.writer.hasRow:
			portion.outcome, portion.err = fenced, ErrFenced
		default:
			portion.outcome = unsaved // Someone else held the row just then.
		}
	}
	return nil
}

// execute returns the places that were not saved, each with the epoch of its row if there is one.
func (c *committer) execute(ctx context.Context, p *parameters) (map[int64]sql.Null[int64], error) {
	changes, err := json.Marshal(p.changes)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	rows, err := c.db.QueryContext(ctx, writeStatement,
		p.keys, p.epochs, p.places, p.firsts, p.lasts, p.data, string(changes), c.store.node, c.store.options.CallTargets, p.blobs, p.characterIDs)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()

	missed := map[int64]sql.Null[int64]{}
	for rows.Next() {
		var place int64
		var epoch sql.Null[int64]
		if err := rows.Scan(&place, &epoch); err != nil {
			return nil, err
		}
		missed[place] = epoch
	}
	// The driver reads on to the end of the transaction, so a commit that failed shows here.
	return missed, rows.Err()
}

func newParameters(portions int) *parameters {
	numbers := func() []int64 { return make([]int64, 0, portions) }
	return &parameters{
		keys: make([]string, 0, portions), epochs: numbers(),
		places: numbers(), firsts: numbers(), lasts: numbers(), data: make([][]byte, 0, portions),
		changes: []change{},
	}
}

func (p *parameters) add(s *portion) {
	w := s.writer
	p.keys, p.epochs = append(p.keys, w.key), append(p.epochs, w.epoch)
	c := change{Place: int64(len(p.keys)), New: !w.hasRow, Durable: w.durable, MatchID: w.matchID, CreatedAt: w.createdAt}
	p.addRows(c.Place, s.piece)
	if s.pieceOf != nil {
		c.Players = s.pieceOf.record.Players // So that they hear "not ended yet" meanwhile.
	}
	for _, e := range s.entries {
		p.addRows(c.Place, e.unsaved)
		c.merge(e)
		p.addBlob(&c.World, e.record.World)
		p.addBlob(&c.Snapshot, e.record.Snapshot)
		p.addCharacters(&c, e.record.Characters)
	}
	if c.New || c.World+c.Snapshot+len(c.Characters) > 0 || c.Released || len(c.Players) > 0 || c.Label != "" || c.State != nil || c.Start != nil {
		w.revision++
		c.Revision = w.revision
		p.changes = append(p.changes, c)
	}
}

func (p *parameters) addBlob(place *int, data []byte) {
	if len(data) > 0 {
		p.blobs = append(p.blobs, data)
		*place = len(p.blobs)
	}
}

// addCharacters keeps each one's latest, since a statement changes a row once.
func (p *parameters) addCharacters(c *change, characters []journal.Character) {
	if len(c.Characters) > 0 {
		c.Characters = slices.DeleteFunc(c.Characters, func(old character) bool {
			return slices.ContainsFunc(characters, func(newer journal.Character) bool { return newer.UserID == old.UserID })
		})
	}
	for _, n := range characters {
		c.Characters = append(c.Characters, character{n.UserID, n.Stay, n.Data, n.Zone, n.Preset, n.Entry})
		p.characterIDs = append(p.characterIDs, n.UserID)
	}
}

func (p *parameters) addRows(place int64, rows []journal.Span) {
	for _, row := range rows {
		p.places = append(p.places, place)
		p.firsts = append(p.firsts, int64(row.First))
		p.lasts = append(p.lasts, int64(row.Last))
		p.data = append(p.data, row.Data)
	}
}

func (c *change) merge(e *entry) {
	record := &e.record
	c.Released = e.release || record.End != nil
	if record.Start != nil {
		c.Players = nil
	}
	c.Players = append(c.Players, record.Players...)
	if record.Label != "" {
		c.Label = record.Label
	}
	if len(record.State) > 0 {
		c.State = record.State
	}
	if record.Start != nil {
		c.Start = wire.Protobuf.Marshal(record.Start)
	}
	if record.Call != nil || record.End != nil {
		c.Call = record.Call
	}
	if record.End != nil {
		c.Ending, c.State = wire.Protobuf.Marshal(record.End), nil
	}
}
