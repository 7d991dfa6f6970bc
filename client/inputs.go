package client

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// strictResend is how long a strict match may wait before the input that it needs is sent again.
// During a flood the server does not announce every message that it drops.
const strictResend = time.Second

// Queue adds an op to the next input. It will be in exactly one turn, or come back as [*Dropped].
// Ops keep their order, except that one which missed its turn may follow later ones.
func (r *Runner) Queue(op []byte) error {
	if r.slot() == 0 {
		return wire.Refuse(wire.NotAllowed, "a spectator has no inputs")
	}
	if r.over {
		return ErrClosed
	}
	return r.outbox.add(op)
}

// InputDelay is how many turns after the newest received an op that is queued now will apply.
func (r *Runner) InputDelay() uint32 { return r.inputTurn(r.now) - r.head }

// inputTurn is the first turn that an input sent now should be in time for, within lead_turns
// of the turn that the server will then be at.
func (r *Runner) inputTurn(now time.Duration) uint32 {
	if r.terms.strict {
		// The server may be waiting for this very input, so it may not have moved at all.
		return r.head + min(r.turnsInFlight(), max(r.terms.leadTurns, 1))
	}
	since := min(now-r.headAt, maxRoundTrip)
	serverTurn := func(trip time.Duration) uint32 { return r.head + 1 + uint32((since+trip)/r.terms.interval) }
	return min(serverTurn(r.trip.slow()), serverTurn(r.trip.fast())+r.terms.leadTurns)
}

func (r *Runner) turnsInFlight() uint32 { return 1 + uint32(r.trip.slow()/r.terms.interval) }

func (r *Runner) sendInputs(now time.Duration) {
	if r.terms.strict {
		r.nameThrough(r.inputTurn(now))
	} else if turn := r.inputTurn(now); len(r.outbox.queue) > 0 && turn > r.outbox.named {
		r.outbox.name(max(turn, r.rollback.Predicted()+1))
	}
	for _, in := range r.outbox.inputs {
		overdue := r.terms.strict && in.turn == r.head+1 && now-in.sentAt >= strictResend
		// One that was turned away must wait until it is surely in reach.
		inReach := !in.early || in.turn <= r.head+1+r.terms.leadTurns
		if overdue || (in.unsent && inReach && in.turn > r.head) {
			in.unsent = r.link.Send(in.message(r.slot())) != nil
			in.sentAt = now
		}
	}
}

// nameThrough leaves no turn without an input, as a strict match needs.
func (r *Runner) nameThrough(last uint32) {
	for turn := max(r.outbox.named, r.head); turn < last; turn++ {
		r.outbox.name(turn + 1)
	}
}

func (r *Runner) inputRefused(refusal *wire.Refusal) {
	in := r.outbox.find(refusal.Turn)
	switch {
	case refusal.Code == wire.TooLate:
		// Nobody waits for a strict joiner until one input is in time, which on a slow link
		// means reaching further than lead_turns, once.
		if r.terms.strict && refusal.Turn > r.reached && !r.catchingUp() {
			r.nameThrough(r.head + r.turnsInFlight())
			r.reached = r.outbox.named
		}
	case in == nil:
	case refusal.Code == wire.TooEarly || refusal.Code == wire.RateLimited:
		in.unsent, in.early = true, true
	case len(in.ops) > 0:
		r.outbox.drop(in.ops, refusal)
		in.ops, in.unsent = nil, r.terms.strict
	}
}

// guess gives the inputs expected in a turn: this player's own, and perhaps the others' last.
func (r *Runner) guess(turn uint32) (inputs []*wire.SlotInput) {
	if r.options.RepeatOps {
		inputs = slices.DeleteFunc(slices.Clone(r.lastInputs), func(in *wire.SlotInput) bool { return in.Slot == r.slot() })
	}
	if own := r.outbox.find(turn); own != nil && len(own.ops) > 0 {
		inputs = append(inputs, &wire.SlotInput{Slot: r.slot(), Ops: opData(own.ops)})
		slices.SortFunc(inputs, func(a, b *wire.SlotInput) int { return cmp.Compare(a.Slot, b.Slot) })
	}
	return inputs
}
