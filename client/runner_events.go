package client

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	// These two bound a runner's queue; while it is full, events stay with the link.
	maxWaitingTurns     = 1024
	maxWaitingTurnBytes = 4 << 20
	// maxEventsPerUpdate keeps a frame short; the rest wait for the next.
	maxEventsPerUpdate = 1024
)

var errNoStart = errors.New("a turn came before Start: give the match to NewRunner before taking its events")

func (r *Runner) receive() error {
	for range maxEventsPerUpdate {
		if r.last != nil || len(r.turns) >= maxWaitingTurns || r.turnBytes >= maxWaitingTurnBytes {
			break
		}
		event := r.link.Poll()
		if event == nil {
			break
		}
		if err := r.handle(event); err != nil {
			return err
		}
	}
	return nil
}

// handle passes on to the game all that is not the runner's own traffic.
func (r *Runner) handle(event Event) error {
	pass := func() { r.events = append(r.events, event) }
	switch e := event.(type) {
	case *wire.Start:
		pass()
		return r.started(e)
	case *wire.Turn:
		return r.turnCame(e)
	case *Snapshot:
		pass()
		return r.restore(e)
	case *wire.SnapshotWanted:
		r.witness.wanted(e.Turn, r.now)
	case StateWanted:
		r.witness.stateWanted(e.Turn, r.now)
	case *wire.Desync:
		if pass(); slices.Contains(e.Slots, r.slot()) {
			r.repairer.named(e, r.StateAt(e.Turn), r.now)
		}
	case *wire.Pong:
		if e.Id < pingMark {
			pass()
		} else {
			r.pongCame(e)
		}
	case *wire.Refusal:
		r.witness.refused(e)
		r.repairer.refused(e, r.now)
		if wire.Op(e.OpCode) == wire.OpInput && !isRemoval(e) {
			return r.inputs.refused(e, r.catchingUp(), r.now)
		}
		pass()
	case *wire.End:
		r.last, r.offline = e, true
	case Status:
		if r.statusCame(e); e.State != Closed {
			pass()
		}
	default:
		pass()
	}
	return nil
}

func (r *Runner) started(start *wire.Start) error {
	r.rollback = smooth.NewRollback(r.begin(start))
	r.initial = r.rollback.State()
	r.head.at, r.inputs.marginAt = r.now, r.now
	if r.options.From != nil {
		return r.restore(r.options.From)
	}
	return nil
}

func (r *Runner) turnCame(turn *wire.Turn) error {
	if r.rollback == nil {
		return errNoStart
	}
	r.turns, r.turnBytes = append(r.turns, turn), r.turnBytes+proto.Size(turn)
	r.head.wentOut(turn.Turn, r.now)
	r.inputs.settle(turn, r.now)
	return nil
}

func (r *Runner) restore(snapshot *Snapshot) error {
	if r.rollback == nil {
		return errNoStart
	}
	state := snapshot.State
	if snapshot.Turn == 0 {
		state = r.initial
	}
	r.ops.skip(snapshot.Turn)
	r.head.wentOut(snapshot.Turn, r.now)
	r.turns, r.turnBytes, r.lastInputs = nil, 0, nil
	r.repairer.restored(snapshot.Turn, state, r.now)
	return r.rollback.Restore(snapshot.Turn, state)
}

func (r *Runner) pongCame(pong *wire.Pong) {
	// While catching up, an answer waits behind the turns, and while idle for the next update. Neither says much about the link.
	if len(r.turns) <= int(r.terms.LevelTurns) && !r.idle {
		r.trip.pong(pong, r.now)
	}
	r.head.wentOut(pong.Turn, r.now)
}

func (r *Runner) statusCame(status Status) {
	r.offline = status.State != Connected
	switch status.State {
	case Closed:
		r.last = status
	case Connected:
		r.head = head{max(r.head.turn, r.link.Welcome().Turn), r.now}
		r.trip.pings, r.trip.nextPing = 0, r.now
		r.repairer.nextResync = r.now
		r.witness.abort()
		r.inputs.restart()
	}
}
