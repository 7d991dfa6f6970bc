package sim

import (
	"fmt"
	"maps"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// patience outlasts the longest wait that the protocol allows in these configs.
	patience = 70 * time.Second
	// calmTurns is how many turns must go out once the faults have stopped.
	calmTurns = 3
)

// storm plays under faults.
func (s *sim) storm() {
	s.stormy = true
	for ticks := s.stormTicks; ticks > 0 && !s.over; ticks-- {
		s.strike()
		for until := s.now + s.tick(); s.now < until && !s.over; {
			s.step()
		}
	}
	s.stormy = false
	s.checkHeap()
}

// calm heals everything, after which the match has to get going and bring everyone level.
func (s *sim) calm() {
	s.database.heal()
	for _, k := range s.sockets {
		k.heal(s.now)
	}
	for _, u := range s.users {
		u.returnAt = s.now
	}
	goal := s.sealed + calmTurns
	s.await(func() string {
		if s.over || s.room.View().Ended() && !s.room.View().HandsOver() {
			return ""
		}
		return s.unsettled(goal)
	})
}

// await steps until nothing is missing. The clock speeds up, so that a long timeout takes few steps.
func (s *sim) await(missing func() string) {
	began := s.now
	for steps := 0; missing() != ""; steps++ {
		if s.now-began > patience {
			s.fail("progress", "after %v without faults, %s", patience, missing())
		}
		if steps > 60 {
			s.now += 100 * time.Millisecond
		}
		s.step()
	}
}

func (s *sim) unsettled(goal uint32) string {
	players := s.connectedPlayers()
	switch {
	case s.room.View().Ended():
		return "the match has not been handed over"
	case s.history.start == nil || len(players) == 0:
		return "nobody is playing"
	case s.config.Lockstep != nil && s.history.last() < goal:
		return "too few turns have gone out"
	case s.config.Lockstep != nil && !maps.Equal(s.history.present, players):
		return "the turns do not say who is connected"
	case s.room.View().Report().Spectators > s.spectators():
		return "a place is kept for a spectator who is not there"
	}
	for _, k := range s.sockets {
		switch {
		case !k.welcomed:
		case s.config.Lockstep == nil && !maps.Equal(k.roster, players):
			return fmt.Sprint(k, " has a wrong roster")
		case k.nextTurn <= s.horizon(k):
			return fmt.Sprint(k, " is behind")
		case len(k.owedRefusals)+len(k.owedDraws) > 0:
			return fmt.Sprint(k, " is owed an answer")
		}
	}
	return ""
}

// finale ends the match in one of the ways that its config allows.
func (s *sim) finale() {
	switch way := s.IntN(6); {
	case s.over:
	case way < 3 && s.config.Lockstep != nil:
		s.ballots.open, s.ballots.split = true, way == 0
		for _, k := range s.sockets {
			k.voted = false // An early one may have been refused.
		}
	case way == 3 && !s.config.Durable:
		s.do(s.room.Shutdown)
	case way == 4:
		s.do(func() { s.room.End(wire.EndError, "the game failed") })
	default:
		for _, u := range s.users {
			if !u.spectator {
				s.hangUp(u)
				u.finished = true
			}
		}
	}
	s.stumble()
	s.await(func() string {
		if s.over {
			return ""
		}
		return "the match has not stopped"
	})
}

// stumble sometimes spoils the very end, when a durable match's secret is at stake.
func (s *sim) stumble() {
	if !s.config.Durable || s.over || !s.oneIn(3) {
		return
	}
	s.database.awayUntil = s.now + s.upTo(4*time.Second)
	for steps := s.IntN(40); steps > 0 && !s.over; steps-- {
		s.now += 100 * time.Millisecond
		s.step()
	}
	if !s.over && s.ballots.open && s.oneIn(2) {
		s.crash()
	}
}

func (s *sim) step() {
	s.now += s.passLength
	for _, u := range s.users {
		s.live(u)
	}
	s.pass()
}
