package world

import (
	"bytes"
	"encoding/base64"
	"strconv"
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
		if len(m.jumped) > 0 {
			m.jsonBody = appendMember(m.jsonBody, `,"jumped":[`, m.jumped[0])
			for _, id := range m.jumped[1:] {
				m.jsonBody = appendMember(m.jsonBody, ",", id)
			}
			m.jsonBody = append(m.jsonBody, ']')
		}
	}
	out := appendMember(make([]byte, 0, maxFrameBytes+len(m.jsonBody)), `{"tick":`, m.views.tick)
	out = appendMember(append(out, m.jsonBody...), `,"seq":`, m.seq)
	return append(appendMember(out, `,"seq_tick":`, m.seqTick), '}')
}

// appendJSON adds an item and a comma.
func (r *record) appendJSON(out []byte) []byte {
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
	return append(out, "},"...)
}

func appendMember[N ~int32 | ~uint32](out []byte, prefix string, value N) []byte {
	return strconv.AppendInt(append(out, prefix...), int64(value), 10)
}
