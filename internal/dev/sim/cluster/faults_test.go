package cluster

import (
	"time"

	"github.com/douki/douki/internal/dev/sim/twin"
)

// healTime is more than the nodes need to write again all that they hold.
const healTime = 15 * time.Second

// cause begins a fault, which lasts for about the length. A machine that is in trouble already is spared.
func (s *sim) cause(fault string, length time.Duration) {
	dice := s.dice("fault")
	m, u := pick(dice, s.machines...), pick(dice, s.uplinks...)
	p := m.current.Load()
	if p == nil || p.stopping.Load() || p.frozenUntil.left() > 0 {
		return
	}
	s.trace("FAULT: %s, at %s for %v", fault, m.name, length)
	s.reach(fault)
	restart := func() { time.Sleep(length); m.start() }
	lasts := func() { time.Sleep(length) }
	switch fault {
	case "cut":
		u.cut()
	case "stall":
		u.stall(length)
	case "deploy":
		if dice.oneIn(2) {
			u.cut() // This player misses End, and comes back to a match that is being handed over.
		}
		p.stopping.Store(true)
		lasts = func() { m.shutDown(); restart() }
	case "crash":
		m.crash()
		lasts = restart
	case "freeze":
		p.frozenUntil.extend(length)
	case "partition":
		pick(dice, &m.link.refusing, &m.link.hanging).extend(length)
	case "flaky link":
		m.link.flaky.extend(length)
	case "database away":
		for _, m := range s.machines {
			pick(dice, &m.link.refusing, &m.link.hanging).extend(length)
		}
	case "failover":
		s.failOver(dice)
		return
	case "disaster":
		s.disaster(dice)
		return
	default:
		s.t.Fatal("no such fault: ", fault)
	}
	s.troubles.Go(lasts)
}

// calm waits until every fault is over, and its traces too.
func (s *sim) calm() {
	s.troubles.Wait()
	time.Sleep(healTime)
}

// failOver takes the database back under healthy nodes, so nothing may be lost.
func (s *sim) failOver(dice *dice) {
	s.calm()
	replica, lag := s.database.Snapshot(), pick(dice, 300*time.Millisecond, time.Second, 10*time.Second)
	time.Sleep(lag)
	losses, before := s.losses.Load(), s.goBack(replica, lag < time.Second || dice.oneIn(2))
	time.Sleep(healTime)
	after, made := s.database.Snapshot(), map[string]bool{}
	for key, m := range before.Matches {
		if _, kept := replica.Matches[key]; !kept && m.Zone != "" && made[m.Zone] {
			// No node knows which of two zones with one name was first, so either may be given up.
			s.endings.excuse(replica, before)
			return
		} else if !kept {
			made[m.Zone] = true
		}
	}
	for key, m := range before.Matches {
		was, is := m.Version(), after.Matches[key].Version()
		if m.Revision > 0 && (is.Turn < was.Turn || is.Revision < was.Revision || was.Ended && !is.Ended) {
			s.fail("healed: match %s was at %+v before a failover, and is now at %+v", key, was, is)
		}
	}
	if s.losses.Load() > losses {
		s.fail("healed: a node says that a failover lost something")
	}
}

// disaster takes it back while nodes are in trouble. What only they held is gone, but the rest must still add up.
func (s *sim) disaster(dice *dice) {
	replica := s.database.Snapshot()
	for range 2 {
		time.Sleep(dice.upTo(3 * time.Second))
		s.cause(pick(dice, "crash", "crash", "freeze", "partition", "deploy", "flaky link"), dice.upTo(20*time.Second))
	}
	time.Sleep(dice.upTo(time.Second))
	s.endings.excuse(replica, s.goBack(replica, true))
}

func (s *sim) goBack(to twin.State, newServer bool) (before twin.State) {
	s.trace("FAULT: the database goes back")
	before = s.database.Snapshot()
	s.database.Restore(to, newServer)
	s.exchange.mu.Lock()
	defer s.exchange.mu.Unlock()
	clear(s.exchange.requests)
	clear(s.exchange.locks)
	return before
}
