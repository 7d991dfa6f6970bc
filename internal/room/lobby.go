package room

import (
	"time"

	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

const (
	// matchedWait is how long a matchmaker match waits for everyone whom it was made for.
	matchedWait = 30 * time.Second
	// readyWait is how long one player may be the only one who is not ready.
	readyWait = 60 * time.Second
	// maxHoldWait stops a user who keeps finding a lobby, and never joins, from keeping it shut.
	maxHoldWait = 2 * holdTime
	// maxHolders bounds the users whose first hold a lobby remembers; it waits for no others.
	maxHolders = 4096
)

type lobby struct {
	hasEnough   bool
	enoughSince time.Duration
	firstHolds  map[string]time.Duration
}

func (l *lobby) noteHold(userID string, now time.Duration) {
	if _, known := l.firstHolds[userID]; !known && len(l.firstHolds) < maxHolders {
		put(&l.firstHolds, userID, now)
	}
}

func (r *Room) ready(c *Client, _ *wire.Ready) *wire.Refusal {
	s := c.seat
	if s.ready {
		return nil
	}
	if r.phase != inLobby {
		return wire.Refuse(wire.NotAllowed, "the match has already started")
	}
	s.ready, s.readySince = true, r.now
	return nil
}

func (r *Room) removeUnready() {
	if !r.Config.WaitReady || r.seats.connected < 2 {
		return
	}
	var last *Client
	var aloneSince time.Duration
	for _, c := range r.those((*Client).isPlayer) {
		if !c.seat.ready {
			if last != nil {
				return
			}
			last = c
		}
		aloneSince = max(aloneSince, c.seat.readySince)
	}
	if last != nil && r.now-aloneSince >= readyWait {
		r.remove(last, 0, wire.Refuse(wire.Stalled, "everyone else has been ready for %v", readyWait))
	}
}

func (r *Room) startIfReady() {
	enough := r.seats.connected >= r.Config.MinPlayers
	if enough && !r.lobby.hasEnough {
		r.lobby.enoughSince = r.now
	}
	r.lobby.hasEnough = enough
	if enough && !r.waitsForMore() && !r.waitsForArrivals() && !r.waitsForReady() {
		r.begin()
	}
}

func (r *Room) waitsForMore() bool {
	if r.Matched {
		return r.seats.connected < len(r.Config.Invited) && r.now < matchedWait
	}
	return r.seats.connected < r.Config.MaxPlayers && r.now-r.lobby.enoughSince < milliseconds(r.Config.FillWaitMS)
}

func (r *Room) waitsForArrivals() bool {
	if r.seats.connected < len(r.seats.all) {
		return true
	}
	if r.Config.LateJoin {
		return false
	}
	for userID := range r.door.holds {
		if first, known := r.lobby.firstHolds[userID]; known && r.now-first < maxHoldWait {
			return true
		}
	}
	return false
}

func (r *Room) waitsForReady() bool {
	for _, s := range r.seats.all {
		if r.Config.WaitReady && !s.ready {
			return true
		}
	}
	return false
}

// begin fixes who plays. Everyone hears of it at once, or as soon as a durable match has saved it.
func (r *Room) begin() {
	players := r.seats.players()
	r.start = &wire.Start{Seed: r.Seed, Commitment: rng.Commitment(r.Secret), Players: players}
	r.phase, r.lobby = starting, lobby{}
	r.seats.lastSlot = wire.Slot(players[len(players)-1].Slot)
	if r.Config.Lockstep != nil {
		r.turns = r.newTurns()
		for _, who := range players {
			r.ledger.Arrive(who)
		}
	}
	if !r.Config.Durable {
		r.announce()
	}
}

func (r *Room) announce() {
	r.announced = true
	r.broadcast(wire.OpStart, r.clients, wire.PayloadOf(r.start))
	if r.phase == ended {
		return
	}
	r.phase = running
	for _, s := range r.seats.all {
		if s.client != nil {
			r.enterGame(s)
		}
	}
}
