// Package rng holds random numbers that every machine in a match agrees on.
//
// Use a [Stream] in a new game. [LCG] and [Frame] are there to match games that already use them.
// All three follow from the match's seed, so a player can work them out in advance: for what must
// be a surprise, have the server draw, and [Verify] its draws afterwards.
//
// The TypeScript and C# kits give the same numbers, bit for bit.
package rng

// LCG is the shared-seed generator. It is one sequence, so all machines must draw in the same
// order, and its low bits repeat quickly. To save it, copy it or store State.
type LCG struct {
	State uint32
}

// NewLCG returns the shared-seed generator for a seed.
func NewLCG(seed uint32) *LCG {
	return &LCG{State: seed}
}

// Uint32 advances the generator and returns its new state.
func (g *LCG) Uint32() uint32 {
	g.State = 1664525*g.State + 1013904223
	return g.State
}

// Float64 returns the next number in [0, 1).
func (g *LCG) Float64() float64 {
	return float64(g.Uint32()) / (1 << 32)
}

// Frame returns the frame-bound number in [0, 1). It is a ramp rather than noise: each frame's
// value is the last one's plus about 0.04, wrapped.
func Frame(seed, frame uint32) float64 {
	const period = 233280
	return float64(((uint64(seed)+uint64(frame))*9301+49297)%period) / period
}
