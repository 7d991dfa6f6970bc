package lockstep

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

type player struct {
	slot      wire.Slot
	who       *wire.Player
	connected bool
	released  bool
	quitting  bool // No turn has said so yet.
	// inGame is what the sealed turns say; changes counts the leaves and joins that they have yet to tell.
	inGame  bool
	changes int
	// awaitedFrom is the first turn that waits for this player in strict mode, or 0 for none yet.
	awaitedFrom Turn
	idleUntil   Turn

	accepted   turnSet
	pending    []input // In turn order.
	spare      [][]byte
	spentBytes *int
	// exhausted is set while the last ops that this player sent did not fit their share of the log.
	exhausted bool
	// extra is what late inputs and draws have added to the next turn.
	extra load

	// These are since TakeLateness.
	lateInputs int
	heldUp     time.Duration

	lagging      bool
	laggingSince time.Duration
}

// input is ops that wait for their turn, already encoded as the `ops` fields of a wire.SlotInput.
type input struct {
	turn Turn
	ops  []byte
}

func (p *player) setConnected(connected bool) {
	if p.connected == connected {
		return
	}
	p.connected = connected
	// A turn tells at most one leave and one join, so a flapping link must not queue more and more.
	if p.changes++; p.changes > 3 {
		p.changes -= 2
	}
}

// takeChanges moves the turns' account of this player one turn on.
func (p *player) takeChanges() (left, joined bool) {
	if p.changes > 0 && p.inGame {
		left, p.inGame = true, false
		p.changes--
	}
	if p.changes > 0 {
		joined, p.inGame = true, true
		p.changes--
	}
	return left, joined
}

func (p *player) holdsUp(turn Turn) bool {
	return p.connected && p.awaitedFrom != 0 && p.awaitedFrom <= turn && !p.accepted.has(turn)
}

// gone reports whether no later turn can mention this player.
func (p *player) gone() bool {
	return p.released && !p.quitting && p.changes == 0 && len(p.pending) == 0
}

func (p *player) queue(turn Turn, ops [][]byte) {
	var buffer []byte
	if last := len(p.spare) - 1; last >= 0 {
		buffer, p.spare = p.spare[last], p.spare[:last]
	}
	at := len(p.pending)
	for at > 0 && p.pending[at-1].turn > turn {
		at--
	}
	p.pending = slices.Insert(p.pending, at, input{turn, turncodec.AppendOps(buffer, ops)})
}

// due returns the pending inputs that belong in a turn.
func (p *player) due(turn Turn) []input {
	count := 0
	for count < len(p.pending) && p.pending[count].turn <= turn {
		count++
	}
	return p.pending[:count]
}

// drop forgets the first pending inputs and keeps their buffers, so that steady play allocates none.
func (p *player) drop(count int) {
	for _, sent := range p.pending[:count] {
		p.spare = append(p.spare, sent.ops[:0])
	}
	p.pending = slices.Delete(p.pending, 0, count)
}

// turnSet holds a bit for each turn, so that a repeat is known however late it comes.
type turnSet []uint64

func (s turnSet) has(turn Turn) bool {
	word := int(turn / 64)
	return word < len(s) && s[word]&(1<<(turn%64)) != 0
}

func (s *turnSet) add(turn Turn) {
	word := int(turn / 64)
	if missing := word + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[word] |= 1 << (turn % 64)
}
