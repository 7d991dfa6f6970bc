package journal

import (
	"cmp"
	"errors"
	"time"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// ErrFenced is storage's word that this node no longer has a match. If it is not durable, it has been given up for lost.
var ErrFenced = errors.New("the match has been claimed by another owner, or given up")

// Record is what became worth keeping since a match's previous record. An unset field has not changed.
// A durable match makes one a turn; any other makes a few, and hands its turns over at its end.
// Nothing in a record changes once it has been handed over.
type Record struct {
	// Label is the match's public label. The first record and the last have it.
	Label string
	// MadeBy is who made the match. The last record has it.
	MadeBy string
	// State is what a durable match needs besides its turns to be resumed. It holds the secret.
	State []byte
	// World, or a Patch to the last one, and Characters are committed with State, so that nothing is ever both in a bag and on the ground.
	World, Patch []byte
	Characters   []Character
	// So are the Letters that go into the outbox, and the mail that the rules have Taken out of it.
	Letters, Taken []Letter
	// Confirms, if not 0, counts all the replies that have waited for this record or an earlier one.
	Confirms int
	// Snapshot is a wire.Snapshot in protobuf, with all its data.
	Snapshot []byte
	// Players are user ids that may resume the match and read its replay from now on. One may come twice.
	// With Start they replace the earlier ones, since those who left the lobby never played.
	Players []string
	Start   *wire.Start
	// Turns follow on from those of the previous record.
	Turns []Span
	// Log comes with Turns, and has those and all before, in case storage loses some.
	Log Log
	// Stretches of a world's recording follow on from those of the previous record. Clips are among them.
	Stretches []Stretch
	End       *wire.End
	// Call is the payload of the end call. With End it is to be made; without, it is kept in case the match is lost.
	Call []byte
	// Settlement, if any, comes with End. It is one in JSON.
	Settlement []byte
}

// Character is a user's own bytes, and the zone that has them.
type Character struct {
	UserID string
	// Stay changes whenever the character changes zone. Only the zone that knows it can write.
	Stay int64
	Data []byte
	// In a Record, these three are empty unless the character travels there.
	Zone, Preset, Entry string
	// Loose is set in a Record that lets the character go, for any zone to take.
	Loose bool
	// Trail is an encoded Trail. In a Record, nil leaves it as it is, as does nil Data.
	Trail []byte
	// Leaves is set in the last Record that has the character before its next admission.
	Leaves bool
}

// Log is a match's turns from 1 on. It never changes.
type Log interface {
	Last() lockstep.Turn
	At(lockstep.Turn) []byte
	Bytes() int
}

// Span is a run of turns, First to Last inclusive.
type Span struct {
	First, Last uint32
	// Data is a wire.Turns in protobuf, so spans can be joined by appending their data.
	Data []byte
}

// After leaves out the turns up to one, which must be before the last.
func (s Span) After(turn uint32) Span {
	for ; s.First <= turn; s.First++ {
		size, _ := turncodec.FirstTurnSize(s.Data)
		s.Data = s.Data[size:]
	}
	return s
}

// Saved is a durable match as storage holds it.
type Saved struct {
	// State is that of the latest record that had one.
	State                  []byte
	World, Patch, Snapshot []byte
	// Idle is how long no node has run it.
	Idle time.Duration
	// Turns are all of the match's turns, from 1.
	Turns []Span
	// Ahead, if not nil, is the Past of the first few of those spans.
	Ahead *lockstep.Past
}

// Past reads the turns. It goes on from Ahead, and so uses that up.
func (s Saved) Past() (*lockstep.Past, error) {
	past := cmp.Or(s.Ahead, new(lockstep.Past))
	read := uint32(past.Last())
	for _, span := range s.Turns {
		if span.Last <= read {
			continue
		}
		for data, err := range turncodec.Split(span.Data) {
			if err == nil {
				err = past.Add(data)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return past, nil
}

func (r Record) isEmpty() bool {
	return r.Start == nil && len(r.Label)+len(r.State)+len(r.World)+len(r.Characters)+len(r.Snapshot)+len(r.Players)+len(r.Turns) == 0 &&
		len(r.Patch)+len(r.Letters)+len(r.Taken)+len(r.Stretches)+r.Confirms == 0
}

// Add takes a record in, as storage does.
func (s *Saved) Add(r Record) {
	replace := func(old *[]byte, newer []byte) {
		if len(newer) > 0 {
			*old = newer
		}
	}
	replace(&s.State, r.State)
	if replace(&s.Patch, r.Patch); len(r.World) > 0 {
		s.World, s.Patch = r.World, nil
	}
	replace(&s.Snapshot, r.Snapshot)
	s.Turns = append(s.Turns, r.Turns...)
}
