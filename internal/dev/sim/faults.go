package sim

import (
	"time"

	"github.com/douki/douki/wire"
)

// fault is something that goes wrong about once in so many ticks.
type fault struct {
	name       string
	everyTicks int
	// strike reports whether the fault could happen just then.
	strike func(*sim, *user) bool
}

var faults = []fault{
	{"drop", 20, func(s *sim, u *user) bool { return s.hangUp(u) }},
	{"half-open", 50, (*sim).halfOpen},
	{"takeover", 40, (*sim).takeOver},
	{"hasty joins", 60, (*sim).joinTwice},
	{"abandoned join", 150, (*sim).abandonJoin},
	{"link stall", 30, connected((*sim).stallLink)},
	{"silence", 60, connected(func(s *sim, k *socket) { k.silentUntil = s.now + s.upTo(3*time.Second) })},
	{"odd input", 4, connected((*sim).sendOddInput)},
	{"garbage", 12, connected((*sim).sendGarbage)},
	{"flood", 200, connected((*sim).flood)},
	{"uproar", 800, (*sim).uproar},
	{"resync", 40, connected(func(s *sim, k *socket) { s.send(k, wire.OpResync, &wire.Resync{}) })},
	{"early result", 150, connected((*sim).vote)},
	{"held seat", 100, func(s *sim, u *user) (held bool) { s.do(func() { held = s.room.Hold(u.id) }); return held }},
	{"ban", 400, (*sim).ban},
	{"pause", 120, (*sim).pause},
	{"idle lobby", 20, (*sim).idleInLobby},
	{"database away", 80, (*sim).loseDatabase},
	{"crash", 40, func(s *sim, _ *user) bool { return s.config.Durable && s.crash() }},
	{"handover", 150, durable(func(s *sim) { s.room.Shutdown() })},
	{"fenced", 400, durable(func(s *sim) { s.database.queue = nil; s.room.Abandon("another server has the match") })},
}

func (s *sim) strike() {
	for _, f := range faults {
		if s.oneIn(f.everyTicks) && !s.over && f.strike(s, pick(s.dice, s.users...)) {
			s.reach("fault " + f.name)
		}
	}
}

func connected(strike func(*sim, *socket)) func(*sim, *user) bool {
	return func(s *sim, u *user) bool {
		if u.socket == nil {
			return false
		}
		strike(s, u.socket)
		return true
	}
}

func durable(strike func(*sim)) func(*sim, *user) bool {
	return func(s *sim, _ *user) bool {
		if s.config.Durable {
			s.do(func() { strike(s) })
		}
		return s.config.Durable
	}
}

// halfOpen loses a socket without the server's knowing, until much later.
func (s *sim) halfOpen(u *user) bool {
	k := u.socket
	if !s.hangUp(u) {
		return false
	}
	k.closesAt = s.now + s.upTo(40*s.tick())
	return true
}

func (s *sim) takeOver(u *user) bool {
	if !s.halfOpen(u) {
		return false
	}
	s.join(u)
	return true
}

// joinTwice has two joins of one user under way at once, and gives the first up.
func (s *sim) joinTwice(u *user) bool {
	for range 2 {
		s.hangUp(u)
		s.join(u)
	}
	return u.socket != nil
}

// abandonJoin is a join that is admitted, and of which the room never hears again.
func (s *sim) abandonJoin(u *user) bool {
	s.hangUp(u)
	if s.join(u); u.socket == nil {
		return false
	}
	s.close(u.socket)
	return true
}

func (s *sim) stallLink(k *socket) {
	pick(s.dice, &k.up, &k.down).blockedUntil = s.now + s.upTo(25*s.tick())
}

// pause is a server that stands still, which also brings the long timeouts within reach.
func (s *sim) pause(*user) bool {
	s.now += pick(s.dice, time.Second, 3*time.Second, 11*time.Second, 31*time.Second, 61*time.Second)
	return true
}

// idleInLobby is a pause long enough for one who is not ready to be removed.
func (s *sim) idleInLobby(*user) bool {
	idles := s.config.WaitReady && s.history.start == nil
	if idles {
		s.now += time.Minute
	}
	return idles
}

func (s *sim) loseDatabase(*user) bool {
	s.database.awayUntil = s.now + pick(s.dice, 5*s.tick(), 20*s.tick(), time.Minute)
	return s.config.Lockstep != nil
}

func (s *sim) ban(u *user) (banned bool) {
	if s.history.start != nil {
		s.do(func() { banned = s.room.Ban(u.id) })
	}
	u.banned = u.banned || banned
	return banned
}

func (s *sim) sendGarbage(k *socket) {
	op := pick(s.dice, 0, 99, -1, wire.OpTurns, wire.OpInput, wire.OpChecksum, wire.OpSnapshot, wire.OpResult, wire.OpDraw,
		wire.OpMove, wire.OpSteer, wire.OpClientEvent, wire.OpHit, wire.OpSetState, wire.OpPing)
	// Neither encoding can begin with these, so the checks know that it must have no effect.
	start := pick(s.dice, "\x07", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", "\x0e{")
	k.up.put(s.now, packet{op: op, data: append([]byte(start), s.bytes(s.IntN(20))...)})
}

// flood sends one kind of message many times at once: within the protocol's limit, or beyond it.
func (s *sim) flood(k *socket) {
	send := pick(s.dice, (*sim).sendOddInput, (*sim).sendGarbage, (*sim).sendEvent, (*sim).sendDraw, (*sim).sendPing)
	for range pick(s.dice, 100, 150) {
		send(s, k)
	}
}

// uproar is everyone sending events at once, each well within their limit.
func (s *sim) uproar(*user) bool {
	for _, u := range s.users {
		for i := 0; i < 40 && u.socket != nil && s.config.World != nil; i++ {
			s.sendEvent(u.socket)
		}
	}
	return s.config.World != nil
}
