package world

import (
	"encoding/base64"
	"strconv"
)

// The JSON form is written by hand, because protojson can neither join pieces nor keep up with a
// full world. A test holds it equal to what protojson writes.

// jsonLists is a piece's share of each list of a World, with a comma after every item.
type jsonLists struct {
	items   [len(listOpenings)][]byte
	encoded bool
}

var (
	listOpenings = [...]string{`,"entered":[`, `,"moved":[`, `,"left":[`, `,"changed":[`}
	listOfKind   = [...]int{recordEntered: 0, recordMoved: 1, recordCrossed: 1, recordLeft: 2, recordChanged: 3}
)

// maxFrameBytes is the length of a World with empty lists and the longest numbers.
const maxFrameBytes = len(`{"tick":,"entered":[],"moved":[],"left":[],"changed":[],"seq":,"seq_tick":}`) + 3*10

func (l *jsonLists) reset() {
	for i := range l.items {
		l.items[i] = l.items[i][:0]
	}
	l.encoded = false
}

func (m *message) json() []byte {
	size := maxFrameBytes
	for _, p := range m.pieces {
		for _, items := range &p.list().items {
			size += len(items)
		}
	}
	out := appendMember(make([]byte, 0, size), `{"tick":`, m.tick)
	for i, opening := range listOpenings {
		out = append(out, opening...)
		for _, p := range m.pieces {
			out = append(out, p.lists.items[i]...)
		}
		if out[len(out)-1] == ',' {
			out = out[:len(out)-1]
		}
		out = append(out, ']')
	}
	out = appendMember(out, `,"seq":`, m.seq)
	return append(appendMember(out, `,"seq_tick":`, m.seqTick), '}')
}

func (p *piece) list() *jsonLists {
	if p.lists == nil {
		p.lists = &jsonLists{}
	}
	if !p.lists.encoded {
		p.lists.encoded = true
		for _, r := range p.records {
			items := &p.lists.items[listOfKind[r.kind]]
			*items = append(r.appendJSON(*items), ',')
		}
	}
	return p.lists
}

func (r record) appendJSON(out []byte) []byte {
	e := r.entity
	if r.kind == recordLeft {
		return appendMember(out, "", e.ID)
	}
	out = appendMember(out, `{"id":`, e.ID)
	if r.kind == recordEntered {
		out = appendMember(appendMember(out, `,"kind":`, e.Kind), `,"slot":`, e.Slot)
	}
	if r.kind != recordChanged {
		out = appendMember(appendMember(out, `,"x":`, e.is.at.X), `,"y":`, e.is.at.Y)
	}
	if r.kind == recordEntered || r.kind == recordChanged {
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"state":"`...), e.shownState), '"')
	}
	return append(out, '}')
}

func appendMember[N ~int32 | ~uint32](out []byte, prefix string, value N) []byte {
	return strconv.AppendInt(append(out, prefix...), int64(value), 10)
}
