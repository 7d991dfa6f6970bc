package world

import (
	"cmp"
	"slices"

	"github.com/douki/douki/wire"
)

// The most that a part takes besides its records, and that a move takes in the lists beside them.
const (
	partFramingBytes = 256
	moveExtraBytes   = 32
)

// partOrder lets each part be read alone. A handle is used before it is given up, and given up before it is given out.
var partOrder = [...]int{recordMoved: 0, recordChanged: 1, recordLeft: 2, recordCrossed: 3, recordEntered: 4}

// Split gives the message as several Worlds of one tick, each of which fits a size unless one state alone does not.
func (m *message) Split(encoding wire.Encoding, maxBytes int) [][]byte {
	if m.isForOwner(encoding) {
		m = m.forOwner()
	}
	s := &splitter{whole: m, encoding: encoding, room: maxBytes - partFramingBytes}
	s.begin()
	s.part.first = m.first
	// The private state comes before its entity, so that a client never shows that without it.
	private, rest := m.post.withoutState()
	s.add(func(part *message) { part.post = private })
	s.add(func(part *message) { part.match = m.match })
	s.addRecords()
	if s.part.post != nil {
		s.finish()
	}
	s.add(func(part *message) { part.post = rest })
	s.part.more = false
	s.finish()
	return s.parts
}

type splitter struct {
	whole    *message
	encoding wire.Encoding
	room     int

	parts [][]byte
	part  *message
	bytes int // Of that part so far.
}

func (s *splitter) begin() {
	s.part, s.bytes = s.whole.with(nil), 0
	s.part.more = true
}

func (s *splitter) finish() {
	s.parts = append(s.parts, s.part.encode(s.encoding))
	s.begin()
}

// add puts something in the part, or in the next if it does not fit.
func (s *splitter) add(put func(*message)) {
	alone := s.whole.with(nil)
	empty := len(alone.encode(s.encoding))
	alone = s.whole.with(nil)
	put(alone)
	s.makeRoom(len(alone.encode(s.encoding)) - empty)
	put(s.part)
}

func (s *splitter) makeRoom(bytes int) {
	if s.bytes > 0 && bytes > 0 && s.bytes+bytes > s.room {
		s.finish()
	}
	s.bytes += bytes
}

func (s *splitter) addRecords() {
	m, jumped := s.whole, map[uint32]bool{}
	for _, id := range m.jumped {
		jumped[id] = true
	}
	records, waits := m.allRecords(), m.waits
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(partOrder[a.kind], partOrder[b.kind]) })
	for i, r := range records {
		// Those that cross may swap their handles, so they stay together.
		isCrossing := func(i int) bool { return i >= 0 && records[i].kind == recordCrossed && s.encoding == wire.Protobuf }
		if !isCrossing(i) || !isCrossing(i-1) {
			bytes := s.sizeOf(r)
			for next := i + 1; isCrossing(i) && next < len(records) && isCrossing(next); next++ {
				bytes += s.sizeOf(records[next])
			}
			s.makeRoom(bytes)
		}
		if s.part.add(r); r.kind == recordMoved && len(waits) > 0 {
			s.part.waits, waits = append(s.part.waits, waits[0]), waits[1:]
		}
		if id := uint32(r.entity.ID); jumped[id] && (r.kind == recordMoved || r.kind == recordCrossed) {
			s.part.jumped = append(s.part.jumped, id)
		}
	}
}

func (s *splitter) sizeOf(r record) int {
	m, of := s.whole, sectionPacked
	if s.encoding == wire.JSON {
		of = jsonSections[r.kind]
	}
	m.scratch = r.appendTo(m.scratch[:0], of, m.views, m.deltas)
	return len(m.scratch) + moveExtraBytes
}

// allRecords lists the areas' records too.
func (m *message) allRecords() (all []record) {
	for _, a := range m.areas {
		for r := range m.views.records.all(a.changes) {
			all = append(all, *r)
		}
	}
	return append(all, m.records...)
}

// with gives a message of the same tick, for the same viewer, that has only these records.
func (m *message) with(records []record) *message {
	return &message{views: m.views, records: records, seq: m.seq, seqTick: m.seqTick, deltas: m.deltas}
}

// withoutState divides a post into its private state and the rest. Either is nil if it has nothing.
func (p *post) withoutState() (private, rest *post) {
	if p == nil || p.privateState == nil {
		return nil, p
	}
	rest = new(*p)
	rest.privateState = nil
	return &post{privateState: p.privateState, knownPrivate: p.knownPrivate, owner: p.owner}, rest
}
