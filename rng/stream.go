package rng

import (
	"fmt"
	"math"
)

// Stream is the keyed generator. Each turn and entity has a sequence of its own, so one draw more
// or less for one entity changes nothing for any other.
//
// The fields are its whole state: to save it, copy it or serialise it like any other struct.
// Methods panic on arguments that leave nothing to choose from.
type Stream struct {
	Seed   uint32 // The match's seed.
	ID     uint32 // The game's own number for what the stream is for: loot, damage, spawns.
	Turn   uint32
	Entity uint32
	N      uint32 // How many words have been drawn for this turn and entity.
}

// NewStream returns a stream at turn 0 and entity 0.
func NewStream(seed, stream uint32) *Stream {
	return &Stream{Seed: seed, ID: stream}
}

// At returns the start of the sequence for a turn and an entity, and leaves s as it is.
func (s *Stream) At(turn, entity uint32) *Stream {
	return &Stream{Seed: s.Seed, ID: s.ID, Turn: turn, Entity: entity}
}

// Uint32 returns the first word of Philox for counter (Turn, Entity, N, 0) and key (Seed, ID),
// and adds one to N.
func (s *Stream) Uint32() uint32 {
	block := Philox([4]uint32{s.Turn, s.Entity, s.N, 0}, [2]uint32{s.Seed, s.ID})
	s.N++
	return block[0]
}

// Below returns a number in [0, bound), each as likely as any other.
func (s *Stream) Below(bound uint32) uint32 {
	if bound == 0 {
		panic("rng: the bound is 0; it must be at least 1")
	}
	// Without the lowest 2³² mod bound words, the rest divide evenly among the results.
	surplus := -bound % bound
	for {
		if word := s.Uint32(); word >= surplus {
			return word % bound
		}
	}
}

// Between returns a number from low to high, both included.
func (s *Stream) Between(low, high int32) int32 {
	if low > high {
		panic(fmt.Sprintf("rng: the range %d to %d is empty; give the lower end first", low, high))
	}
	span := uint32(high - low)
	if span == math.MaxUint32 {
		return low + int32(s.Uint32())
	}
	return low + int32(s.Below(span+1))
}

// Chance is true, on average, `times` times in `outOf`.
func (s *Stream) Chance(times, outOf uint32) bool {
	return s.Below(outOf) < times
}

// Weighted returns an index of weights, each as likely as its share of their sum.
// The sum must be from 1 to 2³²−1.
func (s *Stream) Weighted(weights []uint32) int {
	var sum uint64
	for _, weight := range weights {
		sum += uint64(weight)
	}
	if sum == 0 || sum > math.MaxUint32 {
		panic(fmt.Sprintf("rng: the weights add up to %d; the sum must be from 1 to 4294967295", sum))
	}
	index := 0
	for rest := s.Below(uint32(sum)); rest >= weights[index]; index++ {
		rest -= weights[index]
	}
	return index
}

// Shuffle puts n items in a random order, by calling swap with pairs of their indexes.
func (s *Stream) Shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, int(s.Below(uint32(i+1))))
	}
}
