package room

import (
	"slices"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// turns is the lockstep half of a match.
type turns struct {
	*lockstep.Sequencer
	pace pace
	// visible is the last turn that clients may see: sealed and, in a durable match, saved.
	visible lockstep.Turn
	// resuming is set until everyone who was present before a resume is back or given up.
	resuming bool
	batch    batch

	// delayedDesyncs wait until the spectators have seen their turn.
	delayedDesyncs []*wire.Desync

	inputs, refusedInputs, desyncs int
}

func (r *Room) newTurns() *turns {
	c := r.Config.Lockstep
	return &turns{pace: newPace(r.Config), Sequencer: lockstep.New(lockstep.Config{
		Strict:       c.Mode == config.Strict,
		LeadTurns:    c.LeadTurns,
		LateTurns:    c.LateTurns,
		KickTurns:    c.KickTurns,
		KickAfter:    milliseconds(c.KickAfterMS),
		StallTimeout: milliseconds(c.StallTimeoutMS),
		MaxLogBytes:  r.host.MaxLogBytes,
		CheckOp:      r.rules.CheckOp,
	}, r.start.Players)}
}

func (r *Room) visibleTurn() lockstep.Turn {
	if r.turns == nil {
		return 0
	}
	return r.turns.visible
}

func (r *Room) input(c *Client, m Message) *wire.Refusal {
	input := &r.inbox.input
	r.turns.inputs++
	if c.encoding != wire.Protobuf || !scanInput(m.Data, input) {
		if refusal := c.decode(m, input); refusal != nil {
			r.turns.refusedInputs++
			return refusal
		}
	}
	refusal := r.turns.Input(c.seat.slot(), lockstep.Turn(input.Turn), input.Ops, r.now)
	if refusal != nil {
		r.turns.refusedInputs++
		refusal.Turn = input.Turn
	}
	return refusal
}

// advanceTurn seals the next turn if it is due, and has all that it waits for.
func (r *Room) advanceTurn() {
	t := r.turns
	t.resuming = t.resuming && slices.ContainsFunc(r.seats.all, func(s *seat) bool { return s.awaited })
	if !t.pace.step() || t.resuming || r.storageIsBehind() {
		return
	}
	// Players cannot be blamed for not answering a turn that they have yet to see.
	if !t.Complete() && t.visible == t.Log().Last() {
		r.removeStalled()
	}
	if !t.Complete() {
		return
	}
	t.pace.spend()
	t.Seal()
	if !r.Config.Durable {
		r.publish(t.Log().Last())
	}
}

func (r *Room) removeStalled() {
	for _, slot := range r.turns.Wait(r.now) {
		r.remove(r.seats.bySlot[slot].client, wire.OpInput,
			wire.Refuse(wire.Stalled, "no input for turn %d within %d ms", r.turns.Next(), r.Config.Lockstep.StallTimeoutMS))
	}
}

func turnsBefore(turn lockstep.Turn, count int) lockstep.Turn {
	return turn - min(turn, lockstep.Turn(count))
}
