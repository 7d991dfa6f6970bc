package world

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// The JSON form is written by hand, because protojson can neither join pieces nor keep up with a
// full world. A test holds it equal to what protojson writes.

var (
	jsonOpenings = [...]string{
		sectionEntered: `,"entered":[`, sectionMoved: `,"moved":[`, sectionLeft: `,"left":[`, sectionChanged: `,"changed":[`,
	}
	jsonSections = [...]section{
		recordEntered: sectionEntered, recordMoved: sectionMoved, recordCrossed: sectionMoved,
		recordLeft: sectionLeft, recordChanged: sectionChanged,
	}
)

// maxFrameBytes is the length of all that surrounds the lists, with the longest numbers.
const maxFrameBytes = len(`{"tick":,"seq":,"seq_tick":}`) + 3*len("4294967295")

func (m *message) json() []byte {
	if len(m.jsonBody) == 0 {
		for s := sectionEntered; s < sections; s++ {
			items := m.appendSection(append(m.jsonBody, jsonOpenings[s]...), s)
			m.jsonBody = append(bytes.TrimSuffix(items, []byte{','}), ']')
		}
		m.jsonBody = appendArray(appendArray(m.jsonBody, `,"jumped":[`, m.jumped), `,"waits":[`, m.waits)
		m.jsonBody = m.appendExtras(m.jsonBody)
	}
	m.scratch = m.post.appendJSON(m.scratch[:0], m)
	out := appendMember(make([]byte, 0, maxFrameBytes+len(m.jsonBody)+len(m.scratch)), `{"tick":`, m.views.tick)
	out = appendMember(append(append(out, m.jsonBody...), m.scratch...), `,"seq":`, m.seq)
	return append(appendMember(out, `,"seq_tick":`, m.seqTick), '}')
}

func (m *message) appendExtras(out []byte) []byte {
	if m.match != nil && m.hasFields(wire.JSON) {
		out = append(append(out, `,"match_fields":`...), m.match.asJSON()...)
	} else if m.match != nil {
		out = appendBase64(out, `,"match_state":"`, m.match.bytes(m.deltas))
	}
	if m.first && m.deltas {
		out = append(out, `,"deltas":true`...)
	}
	if m.more {
		out = append(out, `,"more":true`...)
	}
	return out
}

// appendJSON adds an item and a comma.
func (r *record) appendJSON(out []byte, v *views, deltas bool) []byte {
	e := r.entity
	if r.kind == recordLeft {
		return append(appendMember(out, "", e.ID), ',')
	}
	out = appendMember(out, `{"id":`, e.ID)
	if r.kind == recordEntered {
		out = appendMember(appendMember(out, `,"kind":`, e.Kind), `,"slot":`, e.Slot)
	}
	if r.kind != recordChanged {
		out = appendMember(appendMember(out, `,"x":`, e.At.X), `,"y":`, e.At.Y)
	}
	if r.kind == recordEntered || r.kind == recordChanged {
		out = r.appendState(out, v, deltas)
	}
	if v.threeD && r.kind != recordChanged {
		out = appendMember(appendMember(out, `,"z":`, e.pose.Z), `,"yaw":`, uint32(e.pose.Yaw))
	}
	return append(out, "},"...)
}

func (r *record) appendState(out []byte, v *views, deltas bool) []byte {
	if v.schema == nil || deltas {
		return appendBase64(out, `,"state":"`, r.state(deltas))
	}
	switch out = append(out, `,"state":"","fields":`...); {
	case r.forOwner:
		return append(out, v.owners.asJSON()...)
	case r.kind == recordChanged:
		return append(out, r.entity.shown.change.asJSON()...)
	}
	return v.schema.Kind(r.entity.Kind).AppendJSON(out, r.entity.State, schema.Everyone)
}

func appendBase64(out []byte, opening string, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(out, opening...), data), '"')
}

func (p *post) appendJSON(out []byte, m *message) []byte {
	if p == nil {
		return out
	}
	out = p.appendNotices(p.appendNotices(out, `,"events":[`, wire.OpEvent), `,"verdicts":[`, wire.OpVerdict)
	out = appendArray(out, `,"verdict_places":[`, p.verdictPlaces())
	if p.privateState != nil && !m.hasFields(wire.JSON) {
		out = appendBase64(out, `,"private_state":"`, p.private(m.deltas))
	}
	if p.speed != nil {
		out = appendMember(out, `,"speed":`, *p.speed)
	}
	if p.following != nil {
		out = appendMember(out, `,"following":`, *p.following)
	}
	if p.radius != nil {
		out = appendMember(out, `,"radius":`, *p.radius)
	}
	if d := p.dash; d != nil {
		out = appendMember(appendMember(appendMember(out, `,"dash_ticks":`, d.ticks), `,"dash_x":`, d.way.X), `,"dash_y":`, d.way.Y)
	}
	return appendArray(appendArray(out, `,"opened":[`, p.opened), `,"closed":[`, p.closed)
}

func (p *post) appendNotices(out []byte, opening string, op wire.Op) []byte {
	start := len(out)
	for _, n := range p.notices {
		if n.op == op {
			out, opening = append(append(out, opening...), n.Encode(wire.JSON)...), ","
		}
	}
	if len(out) == start {
		return out
	}
	return append(out, ']')
}

// appendArray adds nothing for an empty list.
func appendArray(out []byte, opening string, numbers []uint32) []byte {
	if len(numbers) == 0 {
		return out
	}
	for _, n := range numbers {
		out, opening = appendMember(out, opening, n), ","
	}
	return append(out, ']')
}

func appendMember[N ~int32 | ~uint32](out []byte, prefix string, value N) []byte {
	return strconv.AppendInt(append(out, prefix...), int64(value), 10)
}
