package world

import (
	"math/rand/v2"
	"testing"

	"github.com/douki/douki/wire"
)

func TestAnIndexAgreesWithAMapWhenSlotsShareTheirLowBits(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	s, want := newIndex[wire.Slot, player](), map[wire.Slot]*player{}
	for step := range 20_000 {
		slot := wire.Slot(1 + random.IntN(8) + random.IntN(8)<<20)
		switch {
		case random.IntN(2) == 0:
			if got := s.find(slot); got != want[slot] {
				t.Fatalf("step %d: slot %d gave %p, want %p", step, slot, got, want[slot])
			}
		case want[slot] == nil:
			want[slot] = &player{entity: entity{Entity: Entity{Slot: slot}}}
			s.add(slot, want[slot])
		default:
			delete(want, slot)
			s.remove(slot)
		}
	}
	if len(s.recent) > 128 {
		t.Errorf("a table of %d for at most 64 seats", len(s.recent))
	}
}
