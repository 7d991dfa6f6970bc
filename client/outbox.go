package client

import (
	"bytes"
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
)

// The reasons for [Dropped], besides a *wire.Refusal.
var (
	errMissed  = fmt.Errorf("they reached the server too late %d times", maxOpAttempts)
	errSkipped = errors.New("a snapshot skipped their turn, so they may or may not have applied")
)

// Dropped is a [Runner]'s event for ops that it has given up on.
type Dropped struct {
	Ops [][]byte
	Err error // A *wire.Refusal, if the server refused them.
}

type queuedOp struct {
	data     []byte
	attempts int
}

// input is one that has been named and not yet seen in a turn.
type input struct {
	turn   uint32
	ops    []queuedOp
	unsent bool // The server may not have it.
	early  bool // The server told us to wait.
	sentAt time.Duration
}

func opData(ops []queuedOp) [][]byte {
	data := make([][]byte, len(ops))
	for i, op := range ops {
		data[i] = op.data
	}
	return data
}

// outbox follows each op until a turn holds it. An op is sent for another turn only once the
// turns themselves show that it missed its own, so none applies twice, whatever was lost.
type outbox struct {
	queue   []queuedOp
	inputs  []*input // In order of turn.
	named   uint32   // The last turn that an input named.
	dropped func(*Dropped)
}

func (o *outbox) add(op []byte) error {
	if len(op) > wire.MaxInputBytes {
		return fmt.Errorf("an op of %d bytes is over the limit of %d", len(op), wire.MaxInputBytes)
	}
	if len(o.queue) >= maxQueuedOps {
		return fmt.Errorf("%d ops are already waiting for a turn", len(o.queue))
	}
	o.queue = append(o.queue, queuedOp{data: bytes.Clone(op)})
	return nil
}

// name makes the input for a turn after all those named, of as many ops as fit.
func (o *outbox) name(turn uint32) {
	count, size := 0, 0
	for count < min(len(o.queue), wire.MaxInputOps) && size+len(o.queue[count].data) <= wire.MaxInputBytes {
		size += len(o.queue[count].data)
		count++
	}
	o.inputs = append(o.inputs, &input{turn: turn, ops: o.queue[:count:count], unsent: true})
	o.queue, o.named = o.queue[count:], turn
}

func (o *outbox) find(turn uint32) *input {
	for _, in := range o.inputs {
		if in.turn == turn {
			return in
		}
	}
	return nil
}

// settle takes this player's ops in a turn, which are whole inputs for that turn or earlier ones.
// An input that is still missing lateTurns after its turn can no longer apply.
func (o *outbox) settle(turn uint32, applied [][]byte, lateTurns uint32) {
	var missed []queuedOp
	o.inputs = slices.DeleteFunc(o.inputs, func(in *input) bool {
		count := len(in.ops)
		switch {
		case in.turn > turn:
			return false
		case count <= len(applied) && slices.EqualFunc(opData(in.ops), applied[:count], bytes.Equal):
			applied = applied[count:]
		case turn-in.turn < lateTurns:
			return false
		default:
			missed = append(missed, in.ops...)
		}
		return true
	})
	o.retry(missed)
}

func (o *outbox) retry(missed []queuedOp) {
	var again, spent []queuedOp
	for _, op := range missed {
		if op.attempts++; op.attempts < maxOpAttempts {
			again = append(again, op)
		} else {
			spent = append(spent, op)
		}
	}
	o.queue = slices.Insert(o.queue, 0, again...)
	o.drop(spent, errMissed)
}

// skip forgets the inputs whose turns a snapshot has replaced.
func (o *outbox) skip(through uint32) {
	for len(o.inputs) > 0 && o.inputs[0].turn <= through {
		o.drop(o.inputs[0].ops, errSkipped)
		o.inputs = o.inputs[1:]
	}
}

// abandon gives up on every op, because no more turns will come.
func (o *outbox) abandon() {
	for _, in := range o.inputs {
		o.drop(in.ops, ErrClosed)
	}
	o.drop(o.queue, ErrClosed)
	o.inputs, o.queue = nil, nil
}

func (o *outbox) drop(ops []queuedOp, cause error) {
	if len(ops) > 0 {
		o.dropped(&Dropped{Ops: opData(ops), Err: cause})
	}
}
