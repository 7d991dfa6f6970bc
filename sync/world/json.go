package world

import (
	"bytes"
	"encoding/base64"
	"strconv"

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
	}
	m.scratch = m.post.appendJSON(m.scratch[:0])
	out := appendMember(make([]byte, 0, maxFrameBytes+len(m.jsonBody)+len(m.scratch)), `{"tick":`, m.views.tick)
	out = appendMember(append(append(out, m.jsonBody...), m.scratch...), `,"seq":`, m.seq)
	return append(appendMember(out, `,"seq_tick":`, m.seqTick), '}')
}

// appendJSON adds an item and a comma.
func (r *record) appendJSON(out []byte, threeD bool) []byte {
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
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"state":"`...), e.State), '"')
	}
	if threeD && r.kind != recordChanged {
		out = appendMember(appendMember(out, `,"z":`, e.pose.Z), `,"yaw":`, uint32(e.pose.Yaw))
	}
	return append(out, "},"...)
}

func (p *post) appendJSON(out []byte) []byte {
	if p == nil {
		return out
	}
	out = p.appendNotices(p.appendNotices(out, `,"events":[`, wire.OpEvent), `,"verdicts":[`, wire.OpVerdict)
	out = appendArray(out, `,"verdict_places":[`, p.verdictPlaces())
	if p.privateState != nil {
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"private_state":"`...), *p.privateState), '"')
	}
	if p.speed != nil {
		out = appendMember(out, `,"speed":`, *p.speed)
	}
	if p.following != nil {
		out = appendMember(out, `,"following":`, *p.following)
	}
	return out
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
