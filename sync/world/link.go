package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// A player who holds a direction is probed after the first of these without a word, and stopped after the second.
	quietTime, silentTime = 1500 * time.Millisecond, 4 * time.Second
	// Probes are this far apart while there is a question, and the second while there is none.
	leastProbeInterval, probeInterval = time.Second, 5 * time.Second
	// bufferMargin is how far a client on an even link draws behind the latest World, besides a tick.
	bufferMargin = 60 * time.Millisecond
	maxLinger    = 10 * time.Minute
)

// probing is what the world knows of the way to a client that answers probes.
type probing struct {
	probes          bool
	probe           uint32 // The last one, until it comes back.
	sentAt, heardAt time.Duration
	trips           [4]time.Duration
	tripCount       int
	// held is the direction that silence or a pause has interrupted.
	held   [2]int32
	paused bool
	// refusedMoves are since the last Read.
	refusedMoves int
}

// roundTrip is the longest of the last few, since a client's buffer grows with the jitter.
func (l *probing) roundTrip() time.Duration { return slices.Max(l.trips[:]) }

func (c *Config) tick() time.Duration   { return time.Second / time.Duration(c.TickRate) }
func (c *Config) buffer() time.Duration { return c.tick() + bufferMargin }

// Links measures the players' delay, stops those who have gone silent, and keeps the bodies of those who have gone.
type Links struct {
	world *World
	// sender is the player whose command the rules are handling.
	sender    *player
	lingering []*player
}

// Links gives the world's.
func (w *World) Links() *Links { return &w.links }

func (s *Links) check(now time.Duration) {
	w, c := s.world, &s.world.config
	s.lingering = slices.DeleteFunc(s.lingering, func(p *player) bool {
		if p.lingersUntil != 0 && w.tick > p.lingersUntil {
			s.dismiss(p)
		}
		return p.lingersUntil == 0
	})
	measures := !c.FixedRewind && (c.HasRules || w.config.judgesHits()) || c.LineOfSight
	for i := 0; (measures || c.ServerAuthority) && i < len(w.present); i++ {
		p := w.present[i]
		if !p.link.probes || p.link.paused { // A game that is asleep would answer late, and so gain a longer rewind.
			continue
		}
		l, runs := &p.link, p.seqTick != 0 && p.motion.moving()
		if runs && now-l.heardAt > silentTime {
			s.interrupt(p)
		}
		asks := (runs || l.held != [2]int32{}) && now-l.heardAt > quietTime || measures && l.tripCount < len(l.trips)
		if waited := now - l.sentAt; asks && waited >= leastProbeInterval || measures && waited >= probeInterval {
			l.probe, l.sentAt = w.tick, now
			w.dispatch.sendTo(p.Slot, wire.OpServerProbe, wire.PayloadOf(&wire.Probe{Id: l.probe}))
		}
	}
}

// Probe takes one that a client has sent back.
func (s *Links) Probe(slot wire.Slot, probe *wire.Probe, arrived time.Duration) {
	w := s.world
	p := w.seats.find(slot)
	if p == nil || !p.link.probes {
		return
	}
	l := &p.link
	if l.heardAt = arrived; l.probe != 0 && probe.Id == l.probe {
		l.trips[l.tripCount%len(l.trips)], l.probe = max(0, arrived-l.sentAt), 0
		l.tripCount++
		w.visibility.roundTrips[slot] = l.roundTrip()
	}
	s.goOn(p)
}

// SetPaused stops a player's steering, or lets it go on.
func (s *Links) SetPaused(slot wire.Slot, paused bool) {
	p := s.world.seats.find(slot)
	if p == nil || !p.isConnected() || p.link.paused == paused {
		return
	}
	p.link.paused, p.link.probe, p.link.heardAt = paused, 0, s.world.tickedAt
	if paused && p.seqTick != 0 && p.motion.moving() {
		s.interrupt(p)
	}
	s.goOn(p)
}

func (s *Links) interrupt(p *player) {
	p.link.held = p.motion.direction
	s.world.stage.steer(&p.entity, 0, 0)
}

// goOn ends an interruption, since the client believes that its last Steer still holds.
func (s *Links) goOn(p *player) {
	l := &p.link
	if l.paused {
		return
	}
	if l.held != [2]int32{} && !p.motion.moving() {
		s.world.stage.steer(&p.entity, l.held[0], l.held[1])
	}
	l.held = [2]int32{}
}

// Read gives how many of a player's moves were refused since the last call, and their latest round trip, or 0.
func (s *Links) Read(slot wire.Slot) (refusedMoves int, roundTrip time.Duration) {
	p := s.world.seats.find(slot)
	if p == nil {
		return 0, 0
	}
	l := &p.link
	if refusedMoves, l.refusedMoves = l.refusedMoves, 0; l.tripCount > 0 {
		roundTrip = max(1, l.trips[(l.tripCount-1)%len(l.trips)])
	}
	return refusedMoves, roundTrip
}

// rewindOf is how far back a player's screen can be. It takes nil, for the match's limit.
func (s *Links) rewindOf(p *player) time.Duration {
	c := &s.world.config
	if p == nil || c.FixedRewind || c.MovesPerTick > 0 { // A move that is held back is drawn further in the past.
		return c.Rewind
	}
	return min(c.Rewind, p.link.roundTrip()+c.buffer())
}

// ActFor names the player whose command the rules are handling, or 0. A ray that they cast goes no further back than that player's shots.
func (s *Links) ActFor(slot wire.Slot) { s.sender = s.world.seats.find(slot) }

// SetLinger keeps a player's entity in the world for so long after their socket has gone or they have quit, where it stands
// and can be hit. It holds until it is set again, and can still be set in Left. The default is 0, and the most is ten minutes.
func (s *Stage) SetLinger(slot wire.Slot, d time.Duration) error {
	p, err := s.findSeat(slot)
	switch {
	case err != nil:
		return err
	case d < 0 || d > maxLinger:
		return fmt.Errorf("a linger of %v is not from 0 to %v", d, maxLinger)
	}
	s.unlessUndone(func() {
		if p.linger = d; p.lingersUntil != 0 {
			s.world.links.leave(p)
		}
	})
	return nil
}

// leave takes a player's entity out of the world, now or when it has lingered.
func (s *Links) leave(p *player) {
	w := s.world
	if p.linger == 0 {
		s.dismiss(p)
		return
	}
	if !slices.Contains(s.lingering, p) {
		s.lingering = append(s.lingering, p)
	}
	if p.lingersUntil == 0 {
		p.goneSince = w.tick
	}
	p.lingersUntil = p.goneSince + uint32((p.linger+w.config.tick()-1)/w.config.tick())
}

func (s *Links) dismiss(p *player) {
	if p.lingersUntil = 0; p.inWorld() {
		s.world.stage.remove(&p.entity)
		s.world.sights.resight(p)
	}
}

// Lingers reports whether the entity of a player who has gone is still in the world.
func (s *Links) Lingers(slot wire.Slot) bool {
	p := s.world.seats.find(slot)
	return p != nil && p.lingersUntil != 0
}

// isConnected is false of one whose entity only lingers.
func (p *player) isConnected() bool { return p.inWorld() && p.lingersUntil == 0 }
