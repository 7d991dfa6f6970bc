package store

import (
	"context"
	_ "embed" // For the statement.
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/douki/douki/internal/journal"
)

//go:embed write.sql
var writeStatement string

// parameters are those of writeStatement. Turns, which every commit has, travel as binary arrays.
type parameters struct {
	keys                  []string
	epochs                []int64
	places, firsts, lasts []int64
	data                  [][]byte
	changes               []rowChange
	blobs                 [][]byte
	characterIDs          []string
	stretches             []stretch
}

// stretch is a row of douki_stretches. Its frames and players count from 1 in the blobs.
type stretch struct {
	Place    int64  `json:"place"`
	Clip     uint32 `json:"clip"`
	Slot     uint32 `json:"slot"`
	Note     string `json:"note"`
	First    uint32 `json:"first_tick"`
	Last     uint32 `json:"last_tick"`
	Keyframe bool   `json:"keyframe"`
	Frames   int    `json:"frames"`
	Players  int    `json:"players"`
	KeepFrom uint32 `json:"keep_from"`
}

// rowChange is what a Change does to its row of douki_matches. Most have none.
type rowChange struct {
	Place      int64     `json:"place"`
	Revision   int64     `json:"revision"`
	New        bool      `json:"new"`
	Durable    bool      `json:"durable"`
	MatchID    string    `json:"match_id,omitempty"`
	CreatedAt  time.Time `json:"created_at,omitzero"`
	Released   bool      `json:"released"`
	Players    []string  `json:"players,omitempty"`
	Label      string    `json:"label,omitempty"`
	MadeBy     string    `json:"made_by,omitempty"`
	State      bytea     `json:"state,omitzero"`
	Start      bytea     `json:"start,omitzero"`
	Ending     bytea     `json:"ending,omitzero"`
	Call       bytea     `json:"call,omitzero"`
	Settlement bytea     `json:"settlement,omitzero"`
	LastTurn   *uint32   `json:"last_turn,omitempty"`
	// These three count from 1 in the blobs, which are too large to go as text.
	World      int         `json:"world,omitzero"`
	Patch      int         `json:"patch,omitzero"`
	Letters    []letter    `json:"letters,omitempty"`
	Taken      []letter    `json:"taken,omitempty"`
	Snapshot   int         `json:"snapshot,omitzero"`
	Characters []character `json:"characters,omitempty"`
	Strict     bool        `json:"strict"`
}

type character struct {
	UserID   string `json:"user_id"`
	Stay     int64  `json:"stay"`
	NextStay int64  `json:"next_stay,omitzero"`
	Data     bytea  `json:"data,omitzero"`
	Zone     string `json:"zone,omitempty"`
	Preset   string `json:"preset,omitempty"`
	Entry    string `json:"entry,omitempty"`
	Trail    bytea  `json:"trail,omitzero"`
	Loose    bool   `json:"loose,omitzero"`
}

type letter struct {
	Key     string `json:"key"`
	Target  string `json:"target"`
	Address string `json:"address"`
	Payload bytea  `json:"payload,omitzero"`
}

func lettersOf(list []journal.Letter) (letters []letter) {
	for _, l := range list {
		letters = append(letters, letter{l.Key, l.Target, l.Address, l.Payload})
	}
	return letters
}

// bytea is written the way PostgreSQL reads bytes from text.
type bytea []byte

func (b bytea) MarshalText() ([]byte, error) { return hex.AppendEncode([]byte(`\x`), b), nil }

func (t statements) Write(ctx context.Context, m Mark, commit Commit) (map[int]Miss, error) {
	p := newParameters(len(commit.Changes))
	for i := range commit.Changes {
		p.add(&commit.Changes[i])
	}
	changes, err := json.Marshal(p.changes)
	if err != nil {
		return nil, err
	}
	stretches, err := json.Marshal(p.stretches)
	if err != nil {
		return nil, err
	}
	db := t.work
	if commit.Urgent {
		db = t.commits
	}
	type placed struct {
		Miss
		place int
	}
	// The driver reads on to the end of the transaction, so a commit that failed shows here.
	list, err := collect(ctx, db, func(p *placed) []any { return []any{&p.place, &p.Epoch, &p.Early} }, writeStatement,
		m.with(p.keys, p.epochs, p.places, p.firsts, p.lasts, p.data, string(changes), commit.CallTargets, p.blobs, p.characterIDs, string(stretches))...)
	missed := make(map[int]Miss, len(list))
	for _, p := range list {
		missed[p.place-1] = p.Miss
	}
	return missed, translate(err)
}

func newParameters(changes int) *parameters {
	numbers := func() []int64 { return make([]int64, 0, changes) }
	return &parameters{
		keys: make([]string, 0, changes), epochs: numbers(),
		places: numbers(), firsts: numbers(), lasts: numbers(), data: make([][]byte, 0, changes),
		changes: []rowChange{}, stretches: []stretch{},
	}
}

func (p *parameters) add(c *Change) {
	p.keys, p.epochs = append(p.keys, c.Key), append(p.epochs, c.Epoch)
	place := int64(len(p.keys))
	for _, row := range c.Turns {
		p.places, p.data = append(p.places, place), append(p.data, row.Data)
		p.firsts, p.lasts = append(p.firsts, int64(row.First)), append(p.lasts, int64(row.Last))
	}
	for _, s := range c.Stretches {
		p.stretches = append(p.stretches, stretch{place, s.Clip, s.Slot, s.Note, s.First, s.Last, s.Keyframe, p.addBlob(s.Frames), p.addBlob(s.Players), s.KeepFrom})
	}
	if c.Revision == 0 && !c.New {
		return
	}
	row := rowChange{
		Place: place, Revision: c.Revision, New: c.New, Durable: c.Durable, MatchID: c.MatchID, CreatedAt: c.CreatedAt, Released: c.Released,
		Players: c.Players, Label: c.Label, State: c.State, Start: c.Start, Ending: c.Ending, Call: c.Call, Settlement: c.Settlement,
		World: p.addBlob(c.World), Snapshot: p.addBlob(c.Snapshot), Strict: c.Strict, MadeBy: c.MadeBy,
		Patch: p.addBlob(c.Patch), Letters: lettersOf(c.Letters), Taken: lettersOf(c.Taken),
	}
	if c.Ending != nil {
		row.LastTurn = &c.LastTurn
	}
	for _, m := range c.Characters {
		row.Characters = append(row.Characters, character{m.UserID, m.Stay, m.NextStay, m.Data, m.Zone, m.Preset, m.Entry, m.Trail, m.Loose})
		p.characterIDs = append(p.characterIDs, m.UserID)
	}
	p.changes = append(p.changes, row)
}

func (p *parameters) addBlob(data []byte) (place int) {
	if len(data) == 0 {
		return 0
	}
	p.blobs = append(p.blobs, data)
	return len(p.blobs)
}
