// Package journal is a match's side of storage: what it has yet to hand over, what is not yet safe to show, and the
// checkpoint that a durable match is resumed from. It does no I/O; package store takes its records.
package journal

import (
	"bytes"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// maxWait is how long a durable match stays paused before this server gives it up.
	maxWait = 30 * time.Second
	// worldInterval is how often a durable match saves its world and its rules. A change of players brings that forward, to worldGap.
	worldInterval = time.Second
	worldGap      = 100 * time.Millisecond
	// snapshotByteTime spaces large snapshots out, since they share a commit with every match's turns.
	snapshotByteTime = time.Second / (32 << 10)
	maxSpanBytes     = 64 << 10
	// maxRecordStretches is more than a match makes between two saves.
	maxRecordStretches = 4
)

// Source is the match as it stands. A Journal asks only for what it is about to write.
type Source interface {
	Label() string
	MadeBy() string
	// State gives the checkpoint, and the world that its Save describes.
	State() (_ Checkpoint, world []byte, _ error)
	// AddDealings adds what must be committed with the state, and no earlier record has: Characters, Letters, Taken and Confirms.
	AddDealings(*Record)
	// Snapshot is the latest trusted one. Its turn is 0 if there is none.
	Snapshot() (turn lockstep.Turn, state []byte)
	// UserIDs are those who have a seat or have played.
	UserIDs() []string
	// Call is the payload of the end call, or nil if the operator wants none. With no End, it is for a match that is lost.
	Call(end *wire.End) []byte
	// Settlement is that of a match which has ended, in JSON, or nil.
	Settlement() []byte
}

// Journal is one match's.
type Journal struct {
	config *config.Match
	// opensEarly is set if the match needs a row from its creation on.
	opensEarly bool
	start      *wire.Start
	log        *lockstep.Log // Nil before the start, and without lockstep.

	// Recorder is nil unless the world is recorded.
	Recorder Recorder

	records      []Record
	unsaved      int // Records that Saved has not answered.
	lastProgress time.Duration

	opened, wroteStart bool
	wroteTurn          lockstep.Turn
	wroteStateAt       time.Duration
	stateChanged       bool
	hasLetters         bool
	newPlayers         []string
	erasures           []erasure.Erasure
	// These are as storage has them, so that what has not changed is not written again.
	wroteState    []byte
	world         worldWriter
	wroteSnapshot lockstep.Turn
	snapshotDueAt time.Duration
}

// New makes the journal of a new match, whose end is or is not followed by a call or a settlement.
func New(c *config.Match, hasEndCall bool) *Journal {
	return &Journal{config: c, opensEarly: c.Durable || c.Zone != "" || hasEndCall, stateChanged: true}
}

// Begin gives the match's Start and, with lockstep, its log.
func (j *Journal) Begin(start *wire.Start, log *lockstep.Log) { j.start, j.log = start, log }

// MarkRestored says that storage already holds everything so far.
func (j *Journal) MarkRestored(snapshot lockstep.Turn) {
	// A zone that has not started may never have run.
	j.opened, j.stateChanged, j.newPlayers = j.start != nil || j.config.Zone == "", false, nil
	if j.config.Zone != "" && j.Recorder != nil {
		j.opened = false // Its recording is read by its label, which follows its preset.
	}
	if j.wroteStart, j.wroteSnapshot = j.start != nil, snapshot; j.log != nil {
		j.wroteTurn = j.log.Last()
	}
}

// Touch says that the checkpoint has changed.
func (j *Journal) Touch() { j.stateChanged = true }

// NoteLetters says that there are effects or taken mail. A match that cannot go back hands them over at once, and any other with its state.
func (j *Journal) NoteLetters() { j.hasLetters = !j.config.Durable }

// NoteSeat has a newly seated user named in the next record, if storage keeps the match's players yet.
func (j *Journal) NoteSeat(userID string) {
	j.recall(userID)
	if j.config.Zone != "" && j.config.Lockstep == nil {
		j.stateChanged = true // Anyone may resume a zone, and its list would grow for ever.
	} else if j.config.Durable || j.hasReplay() {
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
func (j *Journal) HoldsEnd() bool { return j.unsaved > 0 && (j.opensEarly || j.hasReplay()) }

func (j *Journal) hasReplay() bool { return j.log != nil || j.start != nil && j.Recorder != nil }

// IsBehind pauses a durable match that has about a tenth of a second of turns past the last visible one.
func (j *Journal) IsBehind(visible lockstep.Turn) bool {
	return int(j.log.Last()-visible) >= max(2, j.config.TickRate/10)
}

// HasTimedOut reports whether a durable match has waited too long for storage.
func (j *Journal) HasTimedOut(now time.Duration) bool {
	return j.config.Durable && j.unsaved > 0 && now-j.lastProgress >= maxWait
}

// Save hands over what is new in a match that has not ended. After an error it has handed over nothing, and cannot go on.
func (j *Journal) Save(from Source, now time.Duration) error {
	durable, waited := j.config.Durable, now-j.wroteStateAt
	if durable && (j.config.World != nil || j.config.Game != "") && j.wroteStart && waited >= worldInterval {
		j.stateChanged = true
	}
	// While storage is away, changes of state pile up here and not in its queue.
	changed := j.unsaved == 0 && (durable && j.stateChanged || len(j.newPlayers) > 0 || j.hasLetters || !durable && j.owesStretches())
	if j.wroteStart && j.log == nil && waited < worldGap {
		changed = false
	}
	played := j.owesStart() || j.log != nil && durable && j.wroteTurn < j.log.Last()
	if !changed && !played && (j.opened || !j.opensEarly) && !j.owesSnapshot(from, now) {
		return nil
	}
	record, err := j.next(from, durable, now)
	if err == nil && !record.isEmpty() {
		j.write(record, now)
	}
	return err
}

// SaveLast hands over the rest. With no End, the match is a durable one that goes on elsewhere. It fails as Save does.
func (j *Journal) SaveLast(from Source, end *wire.End, now time.Duration) error {
	if !j.opensEarly && j.start == nil {
		return nil
	}
	j.stateChanged, j.snapshotDueAt = end == nil, 0
	record, err := j.next(from, true, now)
	if err != nil {
		return err
	}
	if end != nil {
		record.Label, record.End, record.Call = from.Label(), end, from.Call(end)
		record.Settlement, record.MadeBy = from.Settlement(), from.MadeBy()
		if from.AddDealings(&record); j.hasReplay() && j.Recorder != nil {
			j.addStretches(&record, true)
		}
		if j.log == nil {
			record.Players = from.UserIDs()
		}
		if !j.wroteStart {
			record.Start = j.start // A player who was away at the end takes it from a replay, even one with nothing between the two.
		}
	}
	j.write(record, now)
	return nil
}

func (j *Journal) owesStart() bool {
	return !j.wroteStart && (j.hasReplay() || j.start != nil && j.config.Durable)
}

// owesStretches holds after an erasure too, which cannot reach what has not been handed over.
func (j *Journal) owesStretches() bool {
	return j.Recorder != nil && (j.Recorder.IsDue() || j.stateChanged && len(j.erasures) > 0)
}

func (j *Journal) addStretches(record *Record, ends bool) {
	record.Stretches = append(record.Stretches, j.Recorder.Take(ends)...)
}

func (j *Journal) owesSnapshot(from Source, now time.Duration) bool {
	if !j.config.Durable || j.log == nil || now < j.snapshotDueAt {
		return false
	}
	turn, _ := from.Snapshot()
	return turn > j.wroteSnapshot
}

func (j *Journal) write(record Record, now time.Duration) {
	// After an outage, the stretches of a match that played on would be too much for one commit.
	for !j.config.Durable && len(record.Stretches) > maxRecordStretches {
		j.write(Record{Stretches: record.Stretches[:maxRecordStretches]}, now)
		record.Stretches = record.Stretches[maxRecordStretches:]
	}
	if j.unsaved == 0 {
		j.lastProgress = now
	}
	j.unsaved++
	for _, e := range j.erasures {
		record = record.without(e)
	}
	j.records = append(j.records, record)
}

func (j *Journal) next(from Source, withTurns bool, now time.Duration) (record Record, _ error) {
	record.Players, j.newPlayers = j.newPlayers, nil
	if starts := j.owesStart(); starts || !j.opened {
		record.Label, record.Call, j.opened = from.Label(), from.Call(nil), true
		if starts {
			record.Start, record.Players = j.start, from.UserIDs()
			j.wroteStart, j.stateChanged = true, true
		}
	}
	// A durable match's stretches go with its checkpoint, which says how far they have come.
	if j.Recorder != nil && (!j.config.Durable || j.stateChanged) {
		j.addStretches(&record, false)
		j.stateChanged = j.config.Durable
	}
	if j.config.Durable && j.stateChanged {
		if err := j.addState(&record, from); err != nil {
			return Record{}, err
		}
		j.stateChanged, j.wroteStateAt = false, now
	}
	if j.hasLetters {
		from.AddDealings(&record)
		j.hasLetters, j.wroteStateAt = false, now
	}
	if j.owesSnapshot(from, now) {
		turn, state := from.Snapshot()
		record.Snapshot = wire.Protobuf.Marshal(&wire.Snapshot{Turn: uint32(turn), Data: state})
		j.wroteSnapshot, j.snapshotDueAt = turn, now+time.Duration(len(state))*snapshotByteTime
	}
	for withTurns && j.log != nil && j.wroteTurn < j.log.Last() {
		span := SpanFrom(j.log, j.wroteTurn+1, j.log.Last(), maxSpanBytes)
		record.Turns, j.wroteTurn = append(record.Turns, span), lockstep.Turn(span.Last)
	}
	if len(record.Turns) > 0 {
		record.Log = new(*j.log)
	}
	return record, nil
}

func (j *Journal) addState(record *Record, from Source) error {
	checkpoint, world, err := from.State()
	if err != nil {
		return err
	}
	if state := checkpoint.Encode(); !bytes.Equal(state, j.wroteState) {
		record.State, j.wroteState = state, state
	}
	record.World, record.Patch = j.world.write(world)
	from.AddDealings(record)
	return nil
}

// SpanFrom copies a log's turns from first, up to last or the one that reaches maxBytes.
func SpanFrom(log Log, first, last lockstep.Turn, maxBytes int) Span {
	const framingBytes = 4
	span := Span{First: uint32(first), Data: make([]byte, 0, len(log.At(first))+framingBytes)}
	for turn := first; turn <= last && len(span.Data) < maxBytes; turn++ {
		span.Data, span.Last = turncodec.AppendTurn(span.Data, log.At(turn)), uint32(turn)
	}
	return span
}
