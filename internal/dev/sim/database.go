package sim

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// database is a journal in memory, which answers late and is sometimes away.
type database struct {
	latency, awayUntil time.Duration
	queue              []write

	saved    journal.Saved
	players  map[string]bool
	start    *wire.Start
	lastTurn uint32
	end      *wire.End
}

type write struct {
	journal.Record
	since time.Duration
}

func (d *database) heal() { d.latency, d.awayUntil = 0, 0 }

func (s *sim) store(record journal.Record) {
	s.database.queue = append(s.database.queue, write{record, s.now})
	if count := len(record.Turns); count > 0 {
		s.sealed = record.Turns[count-1].Last
	}
	if s.config.Durable && record.Start != nil {
		s.beginPacing(record.Start)
	}
}

// commit saves and answers the records that have waited long enough.
func (s *sim) commit() {
	d := &s.database
	for len(d.queue) > 0 && s.now >= max(d.awayUntil, d.queue[0].since+d.latency) {
		record := d.queue[0].Record
		s.flush(1)
		s.do(func() { s.room.Saved(record) })
	}
}

// flush saves the first records of the queue, without answering.
func (s *sim) flush(count int) {
	d := &s.database
	for _, w := range d.queue[:count] {
		s.save(w.Record)
	}
	d.queue = d.queue[count:]
}

func (s *sim) save(record journal.Record) {
	d := &s.database
	if d.end != nil {
		s.fail("replay", "a record follows the one with End")
	}
	d.saved.Add(journal.Record{State: record.State, World: record.World, Snapshot: record.Snapshot}) // Its turns are checked first.
	if d.players == nil {
		d.players = map[string]bool{}
	}
	for _, userID := range record.Players {
		d.players[userID] = true
	}
	if record.Start != nil {
		d.start = record.Start
		s.checkStart(record.Start)
	}
	for _, span := range record.Turns {
		s.saveSpan(span)
	}
	d.end = record.End
}

func (s *sim) saveSpan(span journal.Span) {
	d := &s.database
	var batch wire.Turns
	if err := proto.Unmarshal(span.Data, &batch); err != nil {
		s.fail("replay", "turns %d to %d: %v", span.First, span.Last, err)
	}
	if span.First != d.lastTurn+1 || span.Last != d.lastTurn+uint32(len(batch.Turns)) {
		s.fail("replay", "%d turns, as %d to %d, follow turn %d", len(batch.Turns), span.First, span.Last, d.lastTurn)
	}
	for _, turn := range batch.Turns {
		d.lastTurn++
		s.checkTurn("storage", turn, d.lastTurn)
	}
	d.saved.Turns = append(d.saved.Turns, span)
	if s.config.Durable {
		s.visible = d.lastTurn
	}
}

// checkReplay runs at the very end. Each saved turn has been held against what the clients got.
func (s *sim) checkReplay() {
	d := &s.database
	if s.config.Lockstep == nil || s.history.start == nil {
		return
	}
	if d.start == nil || d.end == nil || d.lastTurn != s.history.last() {
		s.fail("replay", "it has Start %v, End %v and %d of %d turns", d.start, d.end, d.lastTurn, s.history.last())
	}
	if told := s.ballots.end; told != nil && !proto.Equal(told, d.end) {
		s.fail("replay", "it ends with %v, but clients got %v", d.end, told)
	}
	for _, u := range s.users {
		if s.history.hasPlayed(u.id) && !d.players[u.id] {
			s.fail("replay", "%s played, but may not read it", u.id)
		}
	}
}
