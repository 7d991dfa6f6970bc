package world

import "github.com/douki/douki/wire"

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

type record struct {
	entity *entity
	kind   recordKind
}

// piece is a run of records that many messages may hold. It is encoded when it is first needed,
// at most once a tick in each encoding, and not at all if nobody is there to see it.
type piece struct {
	records []record
	packed  []byte
	lists   *jsonLists
}

func (p *piece) add(kind recordKind, e *entity) {
	p.records = append(p.records, record{e, kind})
}

// addDifferences tells what this tick did to an entity that stays in view.
func (p *piece) addDifferences(e *entity) {
	if e.is.area != e.was.area {
		p.add(recordCrossed, e)
	} else if e.is.at != e.was.at {
		p.add(recordMoved, e)
	}
	if e.restated {
		p.add(recordChanged, e)
	}
}

// addSettled adds a record for each resident of an area who has not just arrived.
func (p *piece) addSettled(kind recordKind, a *area) {
	for _, e := range a.residents {
		if e != nil && e.was.area == a {
			p.add(kind, e)
		}
	}
}

func (p *piece) reset() {
	p.records, p.packed = emptied(p.records), p.packed[:0]
	if p.lists != nil {
		p.lists.reset()
	}
}

// message is a World, as the pieces that make it up. It is valid until the next one is composed.
type message struct {
	tick, seq, seqTick uint32
	pieces             []*piece // None is empty.
	crossings          piece
}

func (m *message) include(p *piece) {
	if len(p.records) > 0 {
		m.pieces = append(m.pieces, p)
	}
}

// Encode joins the pieces, in one allocation.
func (m *message) Encode(encoding wire.Encoding) []byte {
	if encoding == wire.JSON {
		return m.json()
	}
	return m.protobuf()
}
