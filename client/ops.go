package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// maxQueuedOps bounds the ops that wait for an input; past it, Queue fails.
	maxQueuedOps = 1024
	// maxOpAttempts is how many turns an op may miss before it is reported as Dropped.
	maxOpAttempts = 3
	// opLife is how far the match may play on, in turns' time, before an op that waits for it is stale.
	opLife = 5 * time.Second
)

// The reasons for [Dropped] that are a runner's own.
var (
	ErrMissed  = fmt.Errorf("the ops reached the server too late %d times", maxOpAttempts)
	ErrExpired = fmt.Errorf("the match played on for over %v before the ops could reach it", opLife)
	ErrSkipped = errors.New("a snapshot skipped the ops' turn, so they may or may not have applied")
)

// Dropped is a [Runner]'s event for ops that it has given up on.
type Dropped struct {
	Ops [][]byte
	Err error // ErrMissed, ErrExpired, ErrSkipped, ErrClosed, or the server's *wire.Refusal.
}

type queuedOp struct {
	data     []byte
	attempts int
	since    uint32 // The turn that it ages from.
	queuedAt time.Duration
	held     bool // It is for its own turn alone.
}

// input is one that has been named and not yet seen in a turn.
type input struct {
	turn   uint32
	slot   uint32 // The one that its ops were sent from; 0 until then.
	ops    []queuedOp
	unsent bool // The server may not have it.
	early  bool // The server told us to wait.
	sentAt time.Duration
}

// message gives the input as it is to be sent from a slot. What went from a seat that has since
// lapsed may yet apply, so the new seat must not repeat it.
func (in *input) message(slot uint32) *wire.Input {
	if in.slot = cmp.Or(in.slot, slot); in.slot != slot {
		return &wire.Input{Turn: in.turn}
	}
	return &wire.Input{Turn: in.turn, Ops: opData(in.ops)}
}

func isHeld(op queuedOp) bool { return op.held }

func opData(ops []queuedOp) [][]byte {
	data := make([][]byte, len(ops))
	for i, op := range ops {
		data[i] = op.data
	}
	return data
}

// opTracker follows each op until a turn holds it. An op is sent for another turn only once the
// turns themselves show that it missed its own, so none applies twice, whatever was lost.
type opTracker struct {
	queue   []queuedOp
	inputs  []*input // In order of turn.
	named   uint32   // The last turn that an input named.
	settled uint32   // The last turn that settle or skip has seen.
	dropped func(*Dropped)
	// A strict match misses ops only until it begins to wait for this player, so those misses do not count.
	strict bool
}

func checkOp(op []byte) error {
	if len(op) > wire.MaxInputBytes {
		return fmt.Errorf("an op of %d bytes is over the limit of %d", len(op), wire.MaxInputBytes)
	}
	return nil
}

func (o *opTracker) add(op []byte, head uint32, now time.Duration) error {
	if err := checkOp(op); err != nil {
		return err
	}
	if len(o.queue) >= maxQueuedOps {
		return fmt.Errorf("%d ops are already waiting for a turn", len(o.queue))
	}
	o.queue = append(o.queue, queuedOp{data: bytes.Clone(op), since: head, queuedAt: now})
	return nil
}

// name makes the input for a turn after all those named, of the held op if there is one, and as many others as fit.
func (o *opTracker) name(turn uint32, held []byte) {
	if held != nil {
		o.queue = slices.Insert(o.queue, 0, queuedOp{data: bytes.Clone(held), held: true})
	}
	count, size := 0, 0
	for count < min(len(o.queue), wire.MaxInputOps) && size+len(o.queue[count].data) <= wire.MaxInputBytes {
		size += len(o.queue[count].data)
		count++
	}
	o.inputs = append(o.inputs, &input{turn: turn, ops: o.queue[:count:count], unsent: true})
	o.queue, o.named = o.queue[count:], turn
	for i := range o.queue {
		o.queue[i].since = turn // To wait for room on a working link is not to go stale.
	}
}

// expire gives up on the ops that have waited since before a turn, and for opLife. A client that was cut off
// knew only of an old turn, so by turns alone an op from its last moment offline would be stale.
func (o *opTracker) expire(before uint32, now time.Duration) {
	var stale []queuedOp
	o.queue = slices.DeleteFunc(o.queue, func(op queuedOp) bool {
		isStale := op.since < before && now-op.queuedAt > opLife
		if isStale {
			stale = append(stale, op)
		}
		return isStale
	})
	o.report(stale, ErrExpired)
}

func (o *opTracker) find(turn uint32) *input {
	for _, in := range o.inputs {
		if in.turn == turn {
			return in
		}
	}
	return nil
}

// settle strikes off the ops that a turn holds. Those still missing lateTurns after their own turn
// can no longer apply. It reports whether a held op was among them.
func (o *opTracker) settle(turn *wire.Turn, lateTurns uint32) (missedHeld bool) {
	if turn.Turn <= o.settled {
		return false // A repair is playing it again.
	}
	o.settled = turn.Turn
	for _, applied := range turn.Inputs {
		for _, op := range applied.Ops {
			o.strike(turn.Turn, applied.Slot, op)
		}
	}
	var missed []queuedOp
	o.inputs = slices.DeleteFunc(o.inputs, func(in *input) bool {
		over := in.turn <= turn.Turn && (len(in.ops) == 0 || turn.Turn-in.turn >= lateTurns)
		if over {
			missed = append(missed, in.ops...)
		}
		return over
	})
	missedHeld = slices.ContainsFunc(missed, isHeld)
	o.retry(slices.DeleteFunc(missed, isHeld))
	return missedHeld
}

// strike removes the oldest op like this one. A turn does not say which input an op came in, but
// equal ops can stand for each other, and sparing the newer never gives up on one too soon.
func (o *opTracker) strike(turn, slot uint32, op []byte) {
	for _, in := range o.inputs {
		if in.turn > turn || in.slot != slot {
			continue
		}
		if i := slices.IndexFunc(in.ops, func(own queuedOp) bool { return bytes.Equal(own.data, op) }); i >= 0 {
			in.ops = slices.Delete(in.ops, i, i+1)
			return
		}
	}
}

func (o *opTracker) retry(missed []queuedOp) {
	var again, spent []queuedOp
	for _, op := range missed {
		if op.attempts++; o.strict || op.attempts < maxOpAttempts {
			again = append(again, op)
		} else {
			spent = append(spent, op)
		}
	}
	o.queue = slices.Insert(o.queue, 0, again...)
	o.report(spent, ErrMissed)
}

// skip forgets the inputs whose turns a snapshot has replaced.
func (o *opTracker) skip(through uint32) {
	if through <= o.settled {
		return // Those turns have all been seen.
	}
	o.settled = through
	for len(o.inputs) > 0 && o.inputs[0].turn <= through {
		o.report(slices.DeleteFunc(o.inputs[0].ops, isHeld), ErrSkipped)
		o.inputs = o.inputs[1:]
	}
}

// abandon gives up on every op, because no more turns will come.
func (o *opTracker) abandon() {
	for _, in := range o.inputs {
		o.report(slices.DeleteFunc(in.ops, isHeld), ErrClosed)
	}
	o.report(o.queue, ErrClosed)
	o.inputs, o.queue = nil, nil
}

func (o *opTracker) report(ops []queuedOp, cause error) {
	if len(ops) > 0 {
		o.dropped(&Dropped{Ops: opData(ops), Err: cause})
	}
}
