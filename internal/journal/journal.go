// Package journal is a match's side of storage: what it has yet to hand over, what is not yet safe to show, and the
// checkpoint that a durable match is resumed from. It does no I/O; package store takes its records.
package journal

import (
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// maxWait is how long a durable match stays paused before this server gives it up.
	maxWait = 30 * time.Second
	// placesInterval is how often a durable match with a world saves where its players are.
	placesInterval = 5 * time.Second
	maxSpanBytes   = 64 << 10
)

// Source is the match as it stands. A Journal asks only for what it is about to write.
type Source interface {
	Label() string
	Checkpoint() Checkpoint
	// UserIDs are those who have a seat or have played.
	UserIDs() []string
	// Call is the payload of the end call, or nil if the operator wants none. With no End, it is for a match that is lost.
	Call(end *wire.End) []byte
}

// Journal is one match's.
type Journal struct {
	config *config.Match
	// opensEarly is set if the match needs a row from its creation on.
	opensEarly bool
	start      *wire.Start
	log        *lockstep.Log // Nil before the start, and without lockstep.

	records      []Record
	unsaved      int // Records that Saved has not answered.
	lastProgress time.Duration

	opened, wroteStart bool
	wroteTurn          lockstep.Turn
	wroteStateAt       time.Duration
	stateChanged       bool
	newPlayers         []string
}

// New makes the journal of a new match, whose end is or is not to be told to server code.
func New(c *config.Match, hasEndCall bool) *Journal {
	return &Journal{config: c, opensEarly: c.Durable || hasEndCall, stateChanged: true}
}

// Begin gives the match's Start and, with lockstep, its log.
func (j *Journal) Begin(start *wire.Start, log *lockstep.Log) { j.start, j.log = start, log }

// MarkRestored says that storage already holds everything so far.
func (j *Journal) MarkRestored() {
	j.opened, j.stateChanged, j.newPlayers = true, false, nil
	if j.log != nil {
		j.wroteStart, j.wroteTurn = true, j.log.Last()
	}
}

// Touch says that the checkpoint has changed.
func (j *Journal) Touch() { j.stateChanged = true }

// NoteSeat has a newly seated user named in the next record, if storage keeps the match's players yet.
func (j *Journal) NoteSeat(userID string) {
	if j.config.Durable || j.log != nil {
		j.newPlayers, j.stateChanged = append(j.newPlayers, userID), true
	}
}

// Drain returns the records since the last Drain. The list is reused; the records are not.
func (j *Journal) Drain() []Record {
	records := j.records
	j.records = j.records[:0]
	return records
}

// Saved answers the oldest record that was unanswered.
func (j *Journal) Saved(now time.Duration) { j.unsaved, j.lastProgress = j.unsaved-1, now }

// Abandon says that no record will be answered.
func (j *Journal) Abandon() { j.unsaved = 0 }

// HoldsEnd reports whether End should wait for storage, since a replay or a call depends on it.
func (j *Journal) HoldsEnd() bool { return j.unsaved > 0 && (j.opensEarly || j.log != nil) }

// IsBehind pauses a durable match that has about a tenth of a second of turns past the last visible one.
func (j *Journal) IsBehind(visible lockstep.Turn) bool {
	return int(j.log.Last()-visible) >= max(2, j.config.TickRate/10)
}

// HasTimedOut reports whether a durable match has waited too long for storage.
func (j *Journal) HasTimedOut(now time.Duration) bool {
	return j.config.Durable && j.unsaved > 0 && now-j.lastProgress >= maxWait
}

// Save hands over what is new in a match that has not ended.
func (j *Journal) Save(from Source, now time.Duration) {
	durable := j.config.Durable
	if durable && j.config.World != nil && j.wroteStart && now-j.wroteStateAt >= placesInterval {
		j.stateChanged = true
	}
	// While storage is away, changes of state pile up here and not in its queue.
	changed := j.unsaved == 0 && (durable && j.stateChanged || len(j.newPlayers) > 0)
	played := j.log != nil && (!j.wroteStart || durable && j.wroteTurn < j.log.Last())
	if changed || played || j.opensEarly && !j.opened {
		j.write(j.next(from, durable, now), now)
	}
}

// SaveLast hands over the rest. With no End, the match is a durable one that goes on elsewhere.
func (j *Journal) SaveLast(from Source, end *wire.End, now time.Duration) {
	if !j.opensEarly && j.start == nil {
		return
	}
	j.stateChanged = end == nil
	record := j.next(from, true, now)
	if end != nil {
		record.Label, record.End, record.Call = from.Label(), end, from.Call(end)
		if j.log == nil {
			record.Players = from.UserIDs()
		}
	}
	j.write(record, now)
}

func (j *Journal) write(record Record, now time.Duration) {
	if j.unsaved == 0 {
		j.lastProgress = now
	}
	j.unsaved++
	j.records = append(j.records, record)
}

func (j *Journal) next(from Source, withTurns bool, now time.Duration) (record Record) {
	record.Players, j.newPlayers = j.newPlayers, nil
	if starts := j.log != nil && !j.wroteStart; starts || !j.opened {
		record.Label, record.Call, j.opened = from.Label(), from.Call(nil), true
		if starts {
			record.Start, record.Players = j.start, from.UserIDs()
			j.wroteStart, j.stateChanged = true, true
		}
	}
	if j.config.Durable && j.stateChanged {
		record.State, j.stateChanged, j.wroteStateAt = from.Checkpoint().Encode(), false, now
	}
	for withTurns && j.log != nil && j.wroteTurn < j.log.Last() {
		span := SpanFrom(j.log, j.wroteTurn+1, j.log.Last(), maxSpanBytes)
		record.Turns, j.wroteTurn = append(record.Turns, span), lockstep.Turn(span.Last)
	}
	return record
}

// SpanFrom copies a log's turns from first, up to last or the one that reaches maxBytes.
func SpanFrom(log *lockstep.Log, first, last lockstep.Turn, maxBytes int) Span {
	const framingBytes = 4
	span := Span{First: uint32(first), Data: make([]byte, 0, len(log.At(first))+framingBytes)}
	for turn := first; turn <= last && len(span.Data) < maxBytes; turn++ {
		span.Data, span.Last = turncodec.AppendTurn(span.Data, log.At(turn)), uint32(turn)
	}
	return span
}
