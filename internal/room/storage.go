package room

import (
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// maxStorageWait is how long a durable match stays paused before this server gives it up.
	maxStorageWait = 30 * time.Second
	// placesInterval is how often a durable match with a world saves where its players are.
	placesInterval = 5 * time.Second
	maxSpanBytes   = 64 << 10
)

// storage is what a room has handed over for keeping, and what it has yet to.
type storage struct {
	unsaved      int // Records that Saved has not answered.
	lastProgress time.Duration

	wroteLabel, wroteStart bool
	wroteTurn              lockstep.Turn
	wroteStateAt           time.Duration
	stateChanged           bool
	newPlayers             []string
}

// Saved says that storage holds a record. Records are answered in the order in which they were drained.
func (r *Room) Saved(record journal.Record) {
	r.storage.unsaved--
	r.storage.lastProgress = r.now
	if r.Config.Durable && record.End != nil {
		r.conclude(record.End) // Even after Abandon: no other server will, now that it has ended.
	}
	if r.ending != nil && r.ending.cleared {
		return
	}
	if r.Config.Durable && record.Start != nil {
		r.announce()
	}
	if r.Config.Durable && len(record.Turns) > 0 {
		r.publish(lockstep.Turn(record.Turns[len(record.Turns)-1].Last))
	}
	r.save()
	r.sayGoodbyes()
}

// Abandon says that storage will answer no more. A durable match stops here, without its unsaved turns,
// and its players are told to resume it.
func (r *Room) Abandon(why string) {
	if r.ending != nil && r.ending.cleared {
		return
	}
	if r.Config.Durable {
		r.phase = ended
		r.ending = &ending{end: &wire.End{Reason: wire.EndShutdown, Message: why + "; resume the match"}}
	}
	r.storage.unsaved = 0
	r.sayGoodbyes()
}

// HandsOver reports whether this server is through with a durable match that has not ended.
func (r *Room) HandsOver() bool { return r.ending != nil && len(r.ending.end.Secret) == 0 }

// storageIsBehind pauses a durable match that has about a tenth of a second of turns waiting to be saved.
func (r *Room) storageIsBehind() bool {
	return int(r.turns.Log().Last()-r.turns.visible) >= max(2, r.Config.TickRate/10)
}

// noteSeat makes the next record of a durable match name a newly seated user.
func (r *Room) noteSeat(userID string) {
	if r.Config.Durable {
		r.storage.newPlayers = append(r.storage.newPlayers, userID)
		r.storage.stateChanged = true
	}
}

// save hands over what is new in a durable match.
func (r *Room) save() {
	s := &r.storage
	switch {
	case !r.Config.Durable:
	case s.unsaved > 0 && r.now-s.lastProgress >= maxStorageWait:
		r.Abandon("the database does not answer")
	case r.phase != ended:
		s.stateChanged = s.stateChanged || r.world != nil && r.phase == running && r.now-s.wroteStateAt >= placesInterval
		// While storage is away, changes of state pile up here and not in its queue.
		stateIsDue := s.stateChanged && s.unsaved == 0
		if stateIsDue || r.turns != nil && (!s.wroteStart || s.wroteTurn < r.turns.Log().Last()) {
			r.write(r.nextRecord())
		}
	}
}

// saveLast hands over the rest of a durable match, or the whole of any other that has a replay.
func (r *Room) saveLast() {
	if !r.Config.Durable && r.turns == nil {
		return
	}
	record := r.nextRecord()
	if !r.HandsOver() {
		record.Label, record.End = r.Label(), r.ending.end
	}
	r.write(record)
}

func (r *Room) write(record journal.Record) {
	if r.storage.unsaved == 0 {
		r.storage.lastProgress = r.now
	}
	r.storage.unsaved++
	r.out.Records = append(r.out.Records, record)
}

func (r *Room) nextRecord() (record journal.Record) {
	s := &r.storage
	record.Players, s.newPlayers = s.newPlayers, nil
	if !s.wroteLabel {
		record.Label, s.wroteLabel = r.Label(), true
	}
	if r.turns != nil && !s.wroteStart {
		record.Start, record.Players = r.start, r.playerIDs()
		s.wroteStart, s.stateChanged = true, true
	}
	if r.Config.Durable && s.stateChanged {
		record.State, s.stateChanged, s.wroteStateAt = r.checkpoint(), false, r.now
	}
	for r.turns != nil && s.wroteTurn < r.turns.Log().Last() {
		span := spanFrom(r.turns.Log(), s.wroteTurn+1)
		record.Turns, s.wroteTurn = append(record.Turns, span), lockstep.Turn(span.Last)
	}
	return record
}

func (r *Room) playerIDs() (userIDs []string) {
	for _, who := range r.ledger.Players() {
		userIDs = append(userIDs, who.UserId)
	}
	for _, s := range r.seats.all {
		if !r.ledger.Has(s.who.UserId) {
			userIDs = append(userIDs, s.who.UserId)
		}
	}
	return userIDs
}

func spanFrom(log *lockstep.Log, first lockstep.Turn) journal.Span {
	const framingBytes = 4
	span := journal.Span{First: uint32(first), Data: make([]byte, 0, len(log.At(first))+framingBytes)}
	for turn := first; turn <= log.Last() && len(span.Data) < maxSpanBytes; turn++ {
		span.Data, span.Last = turncodec.AppendTurn(span.Data, log.At(turn)), uint32(turn)
	}
	return span
}
