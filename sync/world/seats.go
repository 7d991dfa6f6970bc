package world

import "github.com/douki/douki/wire"

// seats finds a slot's player, which every message needs. Slots rise without limit as players
// come and go, so they are kept in a map; but in a large world the map's lookup misses the
// processor's cache, so a small table stands in front of it.
type seats struct {
	bySlot map[wire.Slot]*player
	recent []*player // By the slot's low bits. Its length is a power of two.
}

func newSeats() seats {
	return seats{bySlot: map[wire.Slot]*player{}, recent: make([]*player, 1)}
}

// find gives nil for a slot with no seat.
func (s *seats) find(slot wire.Slot) *player {
	recent := s.placeOf(slot)
	if *recent == nil || (*recent).Slot != slot {
		*recent = s.bySlot[slot]
	}
	return *recent
}

func (s *seats) add(p *player) {
	s.bySlot[p.Slot] = p
	if len(s.bySlot) > len(s.recent) {
		s.recent = make([]*player, 2*len(s.recent))
	}
}

func (s *seats) remove(slot wire.Slot) {
	delete(s.bySlot, slot)
	*s.placeOf(slot) = nil
}

func (s *seats) placeOf(slot wire.Slot) **player { return &s.recent[uint(slot)&uint(len(s.recent)-1)] }
