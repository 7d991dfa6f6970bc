package room

import (
	"time"

	"github.com/douki/douki/wire"
)

const (
	// replayWait is how long End waits for storage, unless a durable match's secret is at stake.
	replayWait = 2 * time.Second
	// drainWait is how long End waits for a client that is still catching up.
	drainWait = 10 * time.Second
	// linger keeps the match for the messages that crossed End on the way: Nakama closes
	// a socket that sends to a match which has stopped.
	linger = 300 * time.Millisecond
)

// ending is a match between its last turn and its last message.
type ending struct {
	end   *wire.End
	since time.Duration
	// cleared is set once storage no longer holds End back.
	cleared   bool
	clearedAt time.Duration
	doneAt    time.Duration
}

// isFinal reports whether the match is over for good, and clients may know it.
func (e *ending) isFinal() bool { return e != nil && e.cleared && len(e.end.Secret) > 0 }

// End ends the match for good, with one of the reasons in package wire.
func (r *Room) End(reason, message string) {
	r.finish(&wire.End{Reason: reason, Message: message, Secret: r.Secret})
}

// Shutdown ends the match because its server is stopping. A durable one can then be resumed elsewhere.
func (r *Room) Shutdown() {
	if !r.Config.Durable {
		r.End(wire.EndShutdown, "the server is stopping")
		return
	}
	r.storage.stateChanged = true
	r.finish(&wire.End{Reason: wire.EndShutdown, Message: "the server is stopping; resume the match"})
}

// Done reports whether everyone has been told of the end, so that the match can stop.
func (r *Room) Done() bool {
	return r.ending != nil && r.ending.cleared && len(r.clients) == 0 && r.now >= r.ending.doneAt
}

// endByRules only takes note, so that the tick in which the rules end the match still reaches the players.
func (r *Room) endByRules(result []byte) {
	if r.ruled == nil {
		r.ruled = &wire.End{Reason: wire.EndFinished, Result: result, Secret: r.Secret}
	}
}

func (r *Room) endIfOver() {
	if r.phase == ended {
		return
	}
	switch reason, result := r.ledger.Verdict(r.now); {
	case r.ruled != nil:
		r.finish(r.ruled)
	case reason != "":
		r.finish(&wire.End{Reason: reason, Result: result, Secret: r.Secret})
	case r.turns != nil && r.turns.Full():
		r.End(wire.EndLimit, "the turn log is full")
	case r.seats.connected == 0 && r.now-r.emptySince >= seconds(r.Config.EmptyTimeoutSec):
		r.End(wire.EndEmpty, "")
	}
}

func (r *Room) finish(end *wire.End) {
	if r.phase == ended {
		return
	}
	end.Desyncs = r.ledger.History()
	r.phase, r.ending = ended, &ending{end: end, since: r.now}
	r.saveLast()
	r.sayGoodbyes()
}

// sayGoodbyes sends End to each client that has all its turns, once storage allows.
func (r *Room) sayGoodbyes() {
	e := r.ending
	if e == nil || !e.cleared && !r.clearEnd() {
		return
	}
	impatient := e.end.Reason == wire.EndShutdown || r.now-e.clearedAt >= drainWait
	if e.isFinal() {
		r.catchUp()
	}
	told := r.those(func(c *Client) bool { return impatient || !r.isBehind(c) && len(c.backlog.held) == 0 })
	r.broadcast(wire.OpEnd, told, wire.PayloadOf(e.end))
	for _, c := range told {
		r.forget(c)
		e.doneAt = r.now + linger
	}
}

// clearEnd decides whether End may go out. A durable match's secret never does before it is
// saved, or the match could be resumed by players who know every draw to come.
func (r *Room) clearEnd() bool {
	e := r.ending
	secretAtStake := r.Config.Durable && len(e.end.Secret) > 0
	if r.storage.unsaved > 0 && (secretAtStake || r.now-e.since < replayWait) {
		return false
	}
	e.cleared, e.clearedAt = true, r.now
	if !r.Config.Durable {
		r.conclude(e.end)
	}
	return true
}

// conclude gives the Outcome of an End that nothing can take back any more.
func (r *Room) conclude(end *wire.End) {
	if end.Reason != wire.EndFinished {
		return
	}
	r.out.Outcome = &Outcome{Result: end.Result, ByRules: r.ruled != nil, Players: r.seats.players()}
	if r.turns != nil {
		r.out.Outcome.Players = r.ledger.Players()
	}
}
