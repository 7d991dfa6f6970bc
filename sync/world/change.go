package world

import (
	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/schema"
)

// change is a declared state as its viewers knew it, and as they are to know it.
type change struct {
	declaration *schema.Message
	old, now    []byte
	// whole is set if the viewers knew nothing. JSON then has every field, and not only those that differ from zero.
	whole  bool
	viewer schema.Party

	// Each is made once, for all who need it. They are empty until then.
	delta, json []byte
}

// reuse keeps the room that a change had. It takes nil.
func (c *change) reuse(declaration *schema.Message, old, now []byte) *change {
	if c == nil {
		c = new(change)
	}
	*c = change{declaration: declaration, old: old, now: now, delta: c.delta[:0], json: c.json[:0]}
	return c
}

// bytes gives the delta, or the whole of the new state.
func (c *change) bytes(deltas bool) []byte {
	if !deltas {
		return c.now
	}
	if len(c.delta) == 0 {
		c.delta = c.declaration.AppendDelta(c.delta, c.old, c.now)
	}
	return c.delta
}

func (c *change) asJSON() []byte {
	switch {
	case len(c.json) > 0:
	case c.whole:
		c.json = c.declaration.AppendJSON(c.json, c.now, c.viewer)
	default:
		c.json = c.declaration.AppendJSONChanges(c.json, c.old, c.now, c.viewer)
	}
	return c.json
}

// showMatch notes the match's state for this tick.
func (v *views) showMatch(state []byte) {
	if v.schema == nil || v.schema.Match == nil {
		return
	}
	if v.matchChanged = v.match != nil && string(state) != string(v.match.now); v.matchChanged || v.match == nil {
		v.match = v.match.reuse(v.schema.Match, v.firstMatch.now, state)
		v.firstMatch.reuse(v.schema.Match, nil, state).whole = true
	}
}

// matchFor gives what a message says of the match's state, or nil.
func (v *views) matchFor(first bool) *change {
	switch {
	case first && v.match != nil:
		return &v.firstMatch
	case v.matchChanged:
		return v.match
	}
	return nil
}

// forOwner gives a message in which the viewer's own entity has the fields that they alone see. JSON has no other place for those.
func (m *message) forOwner() *message {
	own, records := m.post.owner, m.allRecords()
	before, found := own.State, len(records)
	for i, r := range records {
		if r.entity == own && r.kind == recordChanged {
			before, found = own.shown.change.old, i
		} else if r.entity == own && r.kind == recordEntered {
			found = i
		}
	}
	if found == len(records) {
		records = append(records, record{entity: own, kind: recordChanged})
	}
	records[found].forOwner = true
	c := m.views.owners.reuse(own.fields.declaration, delta.Overlay(before, m.post.knownPrivate), delta.Overlay(own.State, *m.post.privateState))
	c.whole, c.viewer = records[found].kind == recordEntered, schema.Owner
	personal := m.with(records)
	personal.jumped, personal.waits, personal.first, personal.match, personal.post = m.jumped, m.waits, m.first, m.match, m.post
	return personal
}
