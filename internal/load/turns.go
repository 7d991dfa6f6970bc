package load

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// OpBytes is the size of a bot's op, which is the time at which it was sent.
const OpBytes = 8

// graceTurns is how long an optimistic input can be on its way before it is too late.
const graceTurns = 4

// turnPlayer is a bot's lockstep half.
type turnPlayer struct {
	seen, named uint32 // The last turn received, and the last that an input was for.
	schedule    schedule
	input       wire.Input
	ops         [1][]byte
}

// playTurn sends one input, unless the bot is a turn ahead of where it aims and must wait for the server.
// With the default late_turns no optimistic input is early, so none is held back for a later turn.
func (b *bot) playTurn(speak bool) {
	t, c := &b.turns, b.config.Lockstep
	lead := 0
	if c.Mode == config.Optimistic {
		if !speak {
			return
		}
		lead = max(-1, graceTurns-c.LateTurns)
	}
	aim := uint32(max(1, int(t.seen)+1+min(lead, c.LeadTurns)))
	if turn := max(t.named+1, aim); turn <= min(aim+1, t.seen+1+uint32(c.LeadTurns)) {
		b.sendInput(turn, speak)
	}
}

func (b *bot) relayInput(speak bool) {
	if speak {
		b.sendInput(b.turns.named+1, true)
	}
}

// straggle answers the last turn seen. The delay spans one whole turn, so it favours no phase of the server's loop.
func (b *bot) straggle() {
	if b.slot == 1 {
		b.sendInput(b.turns.seen+1, false)
		return
	}
	time.AfterFunc(b.period+b.period/4+rand.N(b.period), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.sendInput(b.turns.seen+1, b.crowd.active.Load())
	})
}

func (b *bot) sendInput(turn uint32, withOp bool) {
	t := &b.turns
	t.named, t.input.Turn, t.input.Ops = turn, turn, nil
	if withOp {
		t.ops[0] = binary.BigEndian.AppendUint64(t.ops[0][:0], uint64(b.crowd.now()))
		t.input.Ops = t.ops[:]
		b.countInput()
	}
	b.send(wire.OpInput, &t.input)
}

func (b *bot) takeTurns(payload []byte) {
	t, now, others := b.crowd.tally.Load(), b.crowd.now(), int64(0)
	b.turns.seen += turncodec.ReadOps(payload, func(slot uint32, op []byte) {
		if wire.Slot(slot) != b.slot {
			others++
		} else if len(op) == OpBytes {
			b.returned++
			t.latency.add(now - time.Duration(binary.BigEndian.Uint64(op)))
		}
	})
	t.delivered.Add(others)
	t.lateness.add(b.turns.schedule.lateness(now, time.Duration(b.turns.seen)*b.period))
	if b.crowd.plan.Straggle {
		b.straggle()
	}
}
