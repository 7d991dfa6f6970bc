package sim

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// resumeWait is how long a resumed match waits for those who were present.
const resumeWait = 30 * time.Second

// pacing is what decides when this server's next turn may go out.
type pacing struct {
	sealedAt time.Duration
	passes   int // Since then.
	// awaited holds the user in each slot that was present before a resume, and is not back.
	awaited map[uint32]*user
}

func (s *sim) beginPacing(start *wire.Start) {
	s.pacing = pacing{sealedAt: s.now}
	for _, k := range s.sockets {
		if k.entered && slices.ContainsFunc(start.Players, func(p *wire.Player) bool { return p.UserId == k.user.id }) {
			k.awaitedFrom = 1
		}
	}
}

// resumePacing comes before the old server's sockets are closed.
func (s *sim) resumePacing() {
	s.pacing = pacing{sealedAt: s.now, awaited: map[uint32]*user{}}
	for _, k := range s.sockets {
		if k.isPlaying() && s.history.present[k.slot] == k.user.id {
			s.pacing.awaited[k.slot] = k.user
		}
	}
}

// checkPace follows each pass, which has sealed so many turns.
func (s *sim) checkPace(count uint32) {
	p, c := &s.pacing, s.config
	if c.Lockstep == nil || s.room.View().Ended() {
		return
	}
	p.passes++
	loopRate := room.LoopRate(c)
	isSteady := !s.isStrict() && !c.Durable && s.history.start != nil
	if count > 1 || count == 1 && (p.passes+1)*c.TickRate <= loopRate || count == 0 && isSteady && (p.passes-1)*c.TickRate >= loopRate {
		s.fail("pace", "%d turns go out, %d passes after the last", count, p.passes)
	}
	if count == 0 {
		return
	}
	for _, u := range s.users {
		if p.awaits(u) && s.now-s.bootedAt < resumeWait {
			s.fail("pace", "turn %d does not wait for %s to come back", s.sealed, u.id)
		}
	}
	if s.isStrict() {
		s.checkStrictSeal(s.sealed)
	}
	*p = pacing{sealedAt: s.now}
}

func (p *pacing) awaits(u *user) bool {
	for _, awaited := range p.awaited {
		if awaited == u {
			return !u.banned
		}
	}
	return false
}

func (s *sim) holdsUp(k *socket, turn uint32) bool {
	return k.awaitedFrom != 0 && k.awaitedFrom <= turn && !s.ledger.accepted[inputID{k.slot, turn}]
}

// checkStrictSeal demands that a turn had someone to wait for, and waited for everyone.
func (s *sim) checkStrictSeal(turn uint32) {
	for _, k := range s.sockets {
		if s.holdsUp(k, turn) {
			s.fail("strict waits", "turn %d goes out without the input of %v", turn, k)
		}
	}
	if !slices.ContainsFunc(s.sockets, func(k *socket) bool { return k.awaitedFrom != 0 }) {
		s.fail("strict waits", "turn %d goes out with nobody to wait for", turn)
	}
}

func (s *sim) checkStalled(k *socket) {
	if !k.sawStart {
		s.reach("removed unready")
		return
	}
	// In the pass that removes a player, the turn that they held up may be sealed already.
	guilty := s.holdsUp(k, s.sealed) || s.holdsUp(k, s.sealed+1)
	if waited := s.now - s.pacing.sealedAt; !guilty || waited.Milliseconds() < int64(s.config.Lockstep.StallTimeoutMS) {
		s.fail("removal", "%v is called stalled after %v; it held the turn up: %v", k, waited, guilty)
	}
}
