package room

import (
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/places"
	"github.com/douki/douki/wire"
)

const (
	// settlementWait is how long End waits for the ratings, or for the queue to have its players back.
	settlementWait = 5 * time.Second
	// The game has so long, and its referee so many turns, to give a result of its own once a last opponent has left.
	forfeitWait  = time.Second
	forfeitTurns = 3
)

// isRated is false for a match whose players chose each other, whatever its config says.
func (i *Identity) isRated() bool { return i.Config.Rating != "" && (i.Queued || i.ByServer) }

// CheckPlaces says why places do not fit the match. To give none is no error.
func (v View) CheckPlaces(given []uint32) error {
	switch r := v.room; {
	case len(given) == 0:
		return nil
	case r.start == nil:
		return errors.New("places: the match has not started")
	default:
		return places.Check(given, int(r.presence.table.LastSlot()), v.contestants(), r.isRated())
	}
}

// contestants are those who started or have played since, each under their latest slot.
func (v View) contestants() []*wire.Player {
	byUser := map[string]*wire.Player{}
	for _, who := range slices.Concat(v.room.start.Players, v.players()) {
		byUser[who.UserId] = who
	}
	bySlot := map[uint32]*wire.Player{} // One who was erased has two ids.
	for _, userID := range slices.Sorted(maps.Keys(byUser)) {
		bySlot[byUser[userID].Slot] = byUser[userID]
	}
	return slices.SortedFunc(maps.Values(bySlot), func(a, b *wire.Player) int { return int(a.Slot) - int(b.Slot) })
}

// forfeits follows those who leave a rated match.
type forfeits struct {
	leftAt map[uint32]time.Duration // By slot.
	// places is set once one side is left, as it has been from this time and turn on.
	places []uint32
	since  time.Duration
	turn   uint32
}

// watch has those who stay away quit. It leaves alone a match that takes newcomers, whose sides may change.
func (f *forfeits) watch(r *Room) {
	table := r.presence.table
	if !r.isRated() || r.phase != running || r.presence.door.TakesNewcomers() || table.Connected() == len(r.start.Players) {
		return
	}
	known := len(f.leftAt)
	for _, who := range r.start.Players {
		s := table.At(wire.Slot(who.Slot))
		if s != nil && s.IsAwayFor(r.Config.Result.Absence(), r.now) && !r.world.Lingers(s.Slot()) && hasOpponent(r, who) {
			r.presence.giveUp(s, nil)
			s = nil
		}
		if _, left := f.leftAt[who.Slot]; s == nil && !left {
			f.leftAt[who.Slot] = r.now
		}
	}
	if len(f.leftAt) > known && f.places == nil {
		f.places, f.since, f.turn = places.Forfeit(r.start.Players, int(table.LastSlot()), f.leftAt), r.now, r.turns.LastTurn()
	}
}

// hasOpponent reports whether anyone of another side is here. If nobody is, the fault is likely the server's.
func hasOpponent(r *Room, who *wire.Player) bool {
	for _, s := range r.presence.table.All() {
		if s.Connected() && places.SideOf(s.Who.Slot, s.Who.Team) != places.SideOf(who.Slot, who.Team) {
			return true
		}
	}
	return false
}

// stand reports whether the places are final. Those who left may have won first, which only the game can tell.
func (f *forfeits) stand(r *Room) bool {
	return f.places != nil && r.now-f.since >= forfeitWait && (r.Referee() == nil || r.Referee().HasPlayed(f.turn+forfeitTurns))
}

// Settlement is for the journal.
func (v View) Settlement() []byte {
	if s := v.room.ending.settlement; s != nil {
		return []byte(config.Encode(s))
	}
	return nil
}

// settle gives nil for an ending that changes no rating and no ticket.
func (v View) settle(end *wire.End) *journal.Settlement {
	r := v.room
	s := &journal.Settlement{Key: r.Key, Ladder: r.Config.Rating, Leaderboard: r.Config.Leaderboard}
	_, decided := r.Referee().Decision()
	switch {
	case end.Reason == wire.EndCancelled && r.Queued:
		if !r.resumed { // Otherwise the lobby was lost with its server.
			s.Dodgers = r.presence.lobby.Dodgers()
		}
	case !r.isRated():
		return nil
	case len(end.Places) > 0:
		s.Places = end.Places
		for _, who := range v.contestants() {
			s.Players = append(s.Players, journal.Contestant{Slot: who.Slot, UserID: who.UserId, Team: who.Team})
		}
	case end.Reason == wire.EndUnjudged && !decided:
		s.Appeal = &journal.Appeal{Referee: r.Config.RefereeID(), Forfeit: r.forfeits.places}
		if result, agreed := r.turns.Reports().Unanimous(); agreed {
			s.Appeal.Agreed = new(sha256.Sum256(result))[:]
		}
	default:
		if end.Reason == wire.EndFinished {
			r.faults = append(r.faults, "the match is not rated, since its result came with no places")
		}
		return nil
	}
	return s
}

// AwaitsSettlement reports whether End is held back until Settled.
func (v View) AwaitsSettlement() bool {
	return v.room.ending != nil && v.room.ending.settlement != nil
}

// Settled lets End go, with the changes of the ratings if there are any.
func (r *Room) Settled(changes []*wire.RatingChange) {
	if e := r.ending; r.View().AwaitsSettlement() {
		e.settlement, e.end = nil, proto.CloneOf(e.end) // The record has the first.
		e.end.Ratings = changes
		r.sayGoodbyes()
	}
}
