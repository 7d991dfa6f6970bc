package room

import (
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const (
	// replayWait is how long End waits for storage, unless a durable match's secret is at stake.
	replayWait = 2 * time.Second
	// drainWait is how long End waits for a client that is still catching up.
	drainWait = 10 * time.Second
	// workWait is how long a match that is to stop plays on, so that the rules get the answers to their work.
	workWait = 3 * time.Second
	// linger keeps the match for the messages that crossed End on the way: Nakama closes
	// a socket that sends to a match which has stopped.
	linger = 300 * time.Millisecond
)

// The values of game.Ending.DecidedBy.
const (
	byPlayers = "players"
	byReferee = "referee"
	byRules   = "rules"
	byServer  = "server"
	byForfeit = "forfeit"
)

// ending is a match between its last turn and its last message.
type ending struct {
	end   *wire.End
	since time.Duration
	// cleared is set once storage no longer holds End back.
	cleared   bool
	clearedAt time.Duration
	doneAt    time.Duration
	decidedBy string
	// settlement is set until it has been carried out.
	settlement *journal.Settlement
}

// handsOver reports whether the match has stopped on this server, and has not ended.
func (e *ending) handsOver() bool { return e != nil && len(e.end.Secret) == 0 }

func (e *ending) isCleared() bool { return e != nil && e.cleared }

// End ends the match for good, with one of the reasons in package wire that has no result.
func (r *Room) End(reason, message string) {
	r.finish(&wire.End{Reason: reason, Message: message, Secret: r.Secret}, "")
}

// Finish ends the match with a result that server code gives, and any places that CheckPlaces allows.
func (r *Room) Finish(result []byte, places ...uint32) {
	r.finish(finished(r, result, places), byServer)
}

func finished(r *Room, result []byte, places []uint32) *wire.End {
	return &wire.End{Reason: wire.EndFinished, Result: result, Places: places, Secret: r.Secret}
}

// Shutdown ends the match because its server is stopping. A durable one can then be resumed elsewhere.
// The first call lets the rules' work be answered. A second does not wait.
func (r *Room) Shutdown() {
	switch result, decided := r.Referee().Decision(); {
	case r.stopBy == 0 && r.rules.Work.IsUnanswered():
		r.stopBy = r.now + workWait
	case decided:
		r.finish(finished(r, result, r.Referee().Places()), byReferee)
	case r.Config.Durable:
		r.finish(&wire.End{Reason: wire.EndShutdown, Message: "the server is stopping; resume the match"}, "")
	default:
		r.End(wire.EndShutdown, "the server is stopping")
	}
}

// Fail follows a panic. A lasting zone goes back to its last save, and any other match ends.
func (r *Room) Fail(message string) {
	if r.Config.IsLastingZone() && r.phase != ended {
		r.abandon(wire.EndError, message)
	} else {
		r.End(wire.EndError, message)
	}
}

func (r *Room) endIfOver() {
	if r.phase == ended {
		return
	}
	ruled, isRuled := r.rules.Result()
	reason, result := r.turns.Reports().Verdict(r.now)
	if r.rules.Exist() && r.Referee() == nil && !r.Config.Result.Vote {
		reason = "" // The players' reports are only told to the end call.
	}
	_, refereeDecided := r.Referee().Decision()
	switch emptyFor := r.presence.table.EmptyFor(r.now); {
	case isRuled:
		r.finish(finished(r, ruled, r.rules.Places()), byRules)
	case reason == wire.EndFinished && refereeDecided:
		r.finish(finished(r, result, r.Referee().Places()), byReferee)
	case reason == wire.EndFinished:
		r.finish(finished(r, result, nil), byPlayers)
	case reason != "":
		r.End(reason, "")
	case r.stopBy != 0 && (r.now >= r.stopBy || !r.rules.Work.IsUnanswered()):
		r.Shutdown()
	case refereeDecided: // It waits a moment for the players' reports.
	case r.forfeits.stand(r):
		r.finish(finished(r, nil, r.forfeits.places), byForfeit)
	case r.forfeits.places != nil && r.Referee() != nil && r.now-r.forfeits.since >= r.Config.Result.RefereeWait():
		r.End(wire.EndUnjudged, "")
	case r.turns.IsFull():
		r.End(wire.EndLimit, "the turn log is full")
	case emptyFor < seconds(r.Config.EmptyTimeoutSec) || r.presence.table.Connected() > 0 || r.passage.Waiting() > 0:
	case r.rules.Work.IsUnanswered() && emptyFor < seconds(r.Config.EmptyTimeoutSec)+workWait:
	case r.Zone.isExpiring():
	case r.Config.IsLastingZone():
		r.rules.Stop(game.Stop{Reason: wire.EndEmpty, Resumable: true})
		r.finish(&wire.End{Reason: wire.EndShutdown, Message: "the zone is going to sleep; resume it"}, "")
	case !r.Referee().IsAwaited():
		r.End(wire.EndEmpty, "")
	case emptyFor >= r.Config.Result.RefereeWait():
		r.End(wire.EndUnjudged, "")
	}
}

func (r *Room) finish(end *wire.End, decidedBy string) {
	if r.phase == ended {
		return
	}
	r.rules.Stop(game.Stop{Reason: end.Reason, Resumable: len(end.Secret) == 0})
	r.world.Recording().Stop()
	r.passage.Close(false)
	r.followPassage()
	end.Desyncs = r.turns.Reports().History()
	r.stop(&ending{end: end, since: r.now, decidedBy: decidedBy})
	if r.ending.handsOver() {
		end = nil
	} else {
		r.ending.settlement = r.View().settle(end)
	}
	checkSave(r, r.journal.SaveLast(r.View(), end, r.now))
	r.sayGoodbyes()
}

func (r *Room) stop(e *ending) {
	r.phase, r.ending = ended, e
	r.presence.door.Close()
	r.turns.Stop()
}

// sayGoodbyes sends End to each client that has all its turns, once storage allows.
func (r *Room) sayGoodbyes() {
	e := r.ending
	if e == nil {
		return
	}
	if !e.cleared {
		// A durable match's secret never goes out before it is saved, or the match could be resumed by players who know every draw to come.
		secretAtStake := r.Config.Durable && !e.handsOver()
		if r.journal.HoldsEnd() && (secretAtStake || r.now-e.since < replayWait) || e.settlement != nil && r.now-e.since < settlementWait {
			return
		}
		e.cleared, e.clearedAt = true, r.now
	}
	if !e.handsOver() {
		r.turns.LiftDelay(r.now)
	}
	isDue := func(c *Client) bool {
		isLevel := r.now-e.clearedAt >= drainWait || !r.turns.IsBehind(c) && !c.HasBacklog()
		return e.end.Reason == wire.EndShutdown || c.IsReferee() || isLevel && !r.world.IsWatching(c)
	}
	r.clients.Broadcast(wire.OpEnd, isDue, e.end)
	for _, c := range slices.Clone(r.clients.Present()) {
		if isDue(c) {
			r.clients.Forget(c)
			e.doneAt = r.now + linger
		}
	}
}
