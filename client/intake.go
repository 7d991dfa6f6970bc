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
		forGame, err := r.handle(event)
		if err != nil {
			return err
		}
		if forGame {
			r.events = append(r.events, event)
		}
	}
	return nil
}

func (r *Runner) handle(event Event) (forGame bool, err error) {
	switch e := event.(type) {
	case *wire.Start:
		return true, r.started(e)
	case *wire.Turn:
		return false, r.turnCame(e)
	case *Snapshot:
		return true, r.restore(e)
	case *wire.SnapshotWanted:
		r.witness.wanted(e.Turn, r.now)
		return false, nil
	case *wire.Desync:
		if !r.witness.repairing && slices.Contains(e.Slots, r.slot()) {
			r.witness.repairing, r.witness.nextResync = true, r.now
		}
	case *wire.Pong:
		return r.pongCame(e), nil
	case *wire.Refusal:
		return r.refusalCame(e), nil
	case *wire.End:
		r.last, r.offline = e, true
		return false, nil
	case Status:
		return r.statusCame(e), nil
	}
	return true, nil
}

func (r *Runner) started(start *wire.Start) error {
	game := r.begin(start)
	r.rollback = smooth.NewRollback(game)
	r.initial = r.rollback.State()
	r.headAt = r.now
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
	r.wentOut(turn.Turn)
	if turn.Turn > r.settled {
		r.settled = turn.Turn
		r.outbox.settle(turn, r.terms.lateTurns)
	}
	return nil
}

func (r *Runner) wentOut(turn uint32) {
	if turn > r.head {
		r.head, r.headAt = turn, r.now
	}
}

func (r *Runner) restore(snapshot *Snapshot) error {
	if r.rollback == nil {
		return errNoStart
	}
	state := snapshot.State
	if snapshot.Turn == 0 {
		state = r.initial
	}
	if snapshot.Turn > r.settled {
		r.settled = snapshot.Turn
		r.outbox.skip(snapshot.Turn)
	}
	r.wentOut(snapshot.Turn)
	r.turns, r.turnBytes, r.lastInputs, r.witness.repairing = nil, 0, nil, false
	return r.rollback.Restore(snapshot.Turn, state)
}

func (r *Runner) pongCame(pong *wire.Pong) (forGame bool) {
	if pong.Id < pingMark {
		return true
	}
	// While catching up, an answer waits behind the turns and says little about the link.
	if len(r.turns) <= int(r.terms.levelTurns) {
		r.trip.pong(pong, r.now)
	}
	r.wentOut(pong.Turn)
	return false
}

func (r *Runner) refusalCame(refusal *wire.Refusal) (forGame bool) {
	r.witness.refused(refusal, r.now)
	removal := refusal.Code == wire.Lagging || refusal.Code == wire.Stalled
	if wire.Op(refusal.OpCode) != wire.OpInput || removal {
		return true
	}
	r.inputRefused(refusal)
	return false
}

func (r *Runner) statusCame(status Status) (forGame bool) {
	r.offline = status.State != Connected
	switch status.State {
	case Closed:
		r.last = status
		return false
	case Connected:
		r.head, r.headAt = max(r.head, r.link.Welcome().Turn), r.now
		r.trip.pings, r.trip.nextPing = 0, r.now
		r.witness.upload, r.witness.nextResync = upload{}, r.now
		for _, in := range r.outbox.inputs {
			in.unsent = true
		}
	}
	return true
}
