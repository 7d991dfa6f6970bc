package room

import (
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// holdTime is how long a seat waits for one whom douki_find sent, or whose join was admitted.
const holdTime = 10 * time.Second

// catchUpLimit bounds one user's joins and resyncs, each of which may cost a whole catch-up.
var catchUpLimit = limit{burst: 60, interval: time.Second}

// door is what a room knows about users who are not seated.
type door struct {
	holds    map[string]time.Duration // Until when, by user id.
	catchUps map[string]allowance
	// spectators counts each watching user's clients, whether or not they have entered yet.
	spectators map[string]int
	// arriving holds the spectators admitted within holdTime, oldest first.
	arriving []arrival
	banned   []string
}

type arrival struct {
	client *Client
	until  time.Duration
}

func (d *door) expire(now time.Duration) {
	maps.DeleteFunc(d.holds, func(_ string, until time.Duration) bool { return until <= now })
	maps.DeleteFunc(d.catchUps, func(_ string, used allowance) bool { return time.Duration(used) <= now })
}

// expireSpectators frees the place of one who was admitted and never came. Nakama reports no leave for them.
func (r *Room) expireSpectators() {
	d := &r.door
	for len(d.arriving) > 0 && d.arriving[0].until <= r.now {
		if c := d.arriving[0].client; c.state == admitted {
			r.turnAway(c)
		}
		d.arriving = slices.Delete(d.arriving, 0, 1)
	}
}

func (d *door) allowCatchUp(userID string, now time.Duration) *wire.Refusal {
	used := d.catchUps[userID]
	if !used.take(catchUpLimit, now) {
		return wire.Refuse(wire.RateLimited, "more than %d joins or resyncs in a short time; wait %v", catchUpLimit.burst, catchUpLimit.interval)
	}
	put(&d.catchUps, userID, used)
	return nil
}

// Hold keeps a seat for a user who is about to join, and reports whether there is one for them.
// With no user id it only reports.
func (r *Room) Hold(userID string) bool {
	if !r.TakesNewcomers() || slices.Contains(r.door.banned, userID) {
		return false
	}
	if r.seats.byUser[userID] != nil {
		return true
	}
	if !r.hasSeatFor(userID) {
		return false
	}
	r.emptySince = r.now
	if userID != "" {
		put(&r.door.holds, userID, r.now+holdTime)
		r.lobby.noteHold(userID, r.now)
	}
	return true
}

// Admit decides on a join, and takes the seat at once, because the next attempt may come before
// this one's Enter.
func (r *Room) Admit(userID, username string, metadata map[string]string) (*Client, *wire.Refusal) {
	req, refusal := parseRequest(metadata)
	if refusal == nil {
		refusal = r.checkJoin(userID, req)
	}
	if refusal == nil {
		refusal = r.door.allowCatchUp(userID, r.now)
	}
	if refusal != nil {
		return nil, refusal
	}
	c := &Client{userID: userID, encoding: req.encoding, seat: r.seats.byUser[userID], feed: newFeed(req)}
	if c.seat == nil && req.spectator {
		put(&r.door.spectators, userID, r.door.spectators[userID]+1)
		r.door.arriving = append(r.door.arriving, arrival{c, r.now + holdTime})
		return c, nil
	}
	if c.seat == nil {
		delete(r.door.holds, userID)
		delete(r.lobby.firstHolds, userID)
		c.seat = r.takeSeat(&wire.Player{Slot: uint32(r.nextSlot()), UserId: userID, Username: username})
	}
	c.seat.expect(c, r.now)
	return c, nil
}

func (r *Room) checkJoin(userID string, req request) *wire.Refusal {
	switch {
	case r.HandsOver():
		// Clients give up on already_started, and try again after a word that they do not know.
		return wire.Refuse(wire.HandingOver, "this server is giving the match up; resume it")
	case r.phase == ended:
		return wire.Refuse(wire.AlreadyStarted, "the match has ended")
	case slices.Contains(r.door.banned, userID):
		return wire.Refuse(wire.Removed, "the operator removed this user from the match")
	}
	if r.seats.byUser[userID] == nil {
		if refusal := r.checkNewcomer(userID, req); refusal != nil {
			return refusal
		}
	}
	if req.fromTurn > r.visibleTurn()+1 {
		return wire.Refuse(wire.BadMetadata, "from_turn is %d, which is beyond the next turn", req.fromTurn)
	}
	return nil
}

func (r *Room) checkNewcomer(userID string, req request) *wire.Refusal {
	switch {
	case req.spectator:
		if r.door.spectators[userID] == 0 && len(r.door.spectators) >= r.Config.MaxSpectators {
			return wire.Refuse(wire.MatchFull, "the match takes %d spectators", r.Config.MaxSpectators)
		}
	case len(r.Config.Invited) > 0 && !slices.Contains(r.Config.Invited, userID):
		return wire.Refuse(wire.NotInvited, "the match is kept for invited users")
	case !r.TakesNewcomers():
		return wire.Refuse(wire.AlreadyStarted, "the match takes no new players after its start")
	case !r.hasSeatFor(userID):
		return wire.Refuse(wire.MatchFull, "all %d seats are taken or kept", r.Config.MaxPlayers)
	}
	return nil
}

// Expects reports whether a user has a seat, or one is held for them.
func (r *Room) Expects(userID string) bool {
	_, held := r.door.holds[userID]
	return held || r.seats.byUser[userID] != nil
}

// TakesNewcomers reports whether the match's phase lets new players in. Once false, it stays so.
func (r *Room) TakesNewcomers() bool {
	return r.phase == inLobby || r.phase != ended && r.Config.LateJoin
}

func (r *Room) freeSeats() int {
	return r.Config.MaxPlayers - len(r.seats.all) - len(r.door.holds)
}

func (r *Room) hasSeatFor(userID string) bool {
	return r.Expects(userID) || r.freeSeats() > 0
}

// put sets a key in a map that is made on first use.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
