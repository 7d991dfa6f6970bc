package world

import (
	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// recordKind says what a record tells about an entity. The first four are also the numbers that
// begin those records in the packed form; a move begins with its handle.
type recordKind uint8

const (
	recordLeft recordKind = iota
	recordEntered
	recordCrossed // It moved into another cell, and has a new handle.
	recordChanged
	recordMoved

	firstHandle = uint32(recordMoved)
)

// record is one change to a view.
type record struct {
	entity *entity
	kind   recordKind
	// forOwner takes the fields from views.owners.
	forOwner bool
	handle   uint32    // Before this tick, or the new one of an entity that enters.
	step     aoi.Point // Wrapped to 32 bits.
	turn     Pose
}

func (r record) as(kind recordKind) record {
	r.kind = kind
	return r
}

// section is a part of a World whose records can simply be joined: a packed field of the
// protobuf form, or one of the lists of the JSON form.
type section uint8

const (
	sectionPacked section = iota
	sectionPoses
	sectionEntered
	sectionMoved
	sectionLeft
	sectionChanged
	sections
)

// appendTo adds nothing if the record does not belong in the section.
func (r *record) appendTo(out []byte, s section, v *views, deltas bool) []byte {
	switch s {
	case sectionPacked:
		return r.appendPacked(out, deltas)
	case sectionPoses:
		return r.appendPose(out)
	case jsonSections[r.kind]:
		return r.appendJSON(out, v, deltas)
	}
	return out
}

// state is what an entered or a changed record carries.
func (r *record) state(deltas bool) []byte {
	if deltas && r.kind == recordChanged {
		return r.entity.shown.change.bytes(true)
	}
	return r.entity.State
}

// piece is where in views.pieces one section of an area's changes lies.
type piece struct{ start, end uint32 }

// piece encodes an area's changes when they are first needed: at most once a tick, and not at all
// if nobody is there to see them.
func (v *views) piece(a *area, s section, deltas bool) []byte {
	p, encoded := &a.pieces[0][s], &a.encoded[0][s]
	if deltas {
		p, encoded = &a.pieces[1][s], &a.encoded[1][s]
	}
	if !*encoded {
		start := len(v.pieces)
		for r := range v.records.all(a.changes) {
			v.pieces = r.appendTo(v.pieces, s, v, deltas)
		}
		*p, *encoded = piece{uint32(start), uint32(len(v.pieces))}, true
	}
	return v.pieces[p.start:p.end]
}

// message is a World. It is valid until the next one is composed.
type message struct {
	views         *views
	areas         []*area  // Those whose changes it holds.
	records       []record // And what is particular to it.
	jumped, waits []uint32
	seq, seqTick  uint32
	post          *post   // Nil if there is none.
	match         *change // Nil if it says nothing of the match's state.
	// deltas is how its viewers take declared state, first says that they have had no World, and more that another part follows.
	deltas, first, more bool

	// The lists in each encoding, once needed. They are the same for every seq.
	packedBody, jsonBody []byte
	packedBytes          int // Of packedBody that are the packed field; ordinary fields follow.
	scratch              []byte
}

func (m *message) reset(v *views, first, deltas bool) {
	m.first, m.deltas, m.match = first, deltas, v.matchFor(first)
	m.views, m.waits, m.post = v, m.waits[:0], nil
	m.areas, m.records, m.jumped = m.areas[:0], m.records[:0], m.jumped[:0]
	m.packedBody, m.jsonBody = m.packedBody[:0], m.jsonBody[:0]
}

func (m *message) add(r record) { m.records = append(m.records, r) }

func (m *message) hasView() bool { return len(m.areas) > 0 || len(m.records) > 0 }
func (m *message) empty() bool   { return !m.hasView() && m.match == nil }

// Encode allocates only the payload, unless that has a declared private state.
func (m *message) Encode(encoding wire.Encoding) []byte {
	if m.isForOwner(encoding) {
		m = m.forOwner()
	}
	return m.encode(encoding)
}

// hasFields reports whether declared state goes as plain JSON.
func (m *message) hasFields(encoding wire.Encoding) bool {
	return encoding == wire.JSON && m.views.schema != nil && !m.deltas
}

func (m *message) isForOwner(encoding wire.Encoding) bool {
	return m.post != nil && m.post.privateState != nil && m.hasFields(encoding)
}

func (m *message) encode(encoding wire.Encoding) []byte {
	if encoding == wire.JSON {
		return m.json()
	}
	return m.protobuf()
}

func (m *message) appendSection(out []byte, s section) []byte {
	for _, a := range m.areas {
		out = append(out, m.views.piece(a, s, m.deltas)...)
	}
	for i := range m.records {
		out = m.records[i].appendTo(out, s, m.views, m.deltas)
	}
	return out
}
