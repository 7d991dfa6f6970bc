// Package toy is the lockstep game of the demo and the tests. Its state depends on everything in
// every turn, so two copies agree only if they were given the same turns in the same order.
package toy

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/wire"
)

const digestBytes = 4

// Game is a digest of the seed and the turns, followed by a map that the turns scribble on.
type Game struct {
	// Faulty makes every step differ from a sound game's, as a bad build would.
	Faulty bool
	// FaultyTurn does that for one turn, however often it is played.
	FaultyTurn uint32
	// Steps counts the turns that have been played, also those played again.
	Steps int
	state []byte
}

// New begins a game whose saved state is size bytes long, or the least that it can be.
func New(start *wire.Start, size int) *Game {
	g := &Game{state: make([]byte, max(size, digestBytes+1))}
	binary.BigEndian.PutUint32(g.state, start.GetSeed())
	return g
}

// Step plays a turn.
func (g *Game) Step(turn *wire.Turn) {
	var digest fixed.Checksum
	digest.Bytes(g.state[:digestBytes])
	digest.Bytes(wire.Protobuf.Marshal(turn))
	if g.Steps++; g.Faulty || g.FaultyTurn > 0 && turn.Turn == g.FaultyTurn {
		digest.Bytes([]byte{1})
	}
	binary.BigEndian.PutUint32(g.state, digest.Sum())
	ground := g.state[digestBytes:]
	ground[digest.Sum()%uint32(len(ground))]++
}

// Save gives the state.
func (g *Game) Save() []byte { return bytes.Clone(g.state) }

// Load goes back to a state.
func (g *Game) Load(state []byte) error {
	if len(state) != len(g.state) {
		return fmt.Errorf("the state is %d bytes, not %d", len(state), len(g.state))
	}
	copy(g.state, state)
	return nil
}

// Corrupt changes the state as a bug would.
func (g *Game) Corrupt() { g.state[0]++ }

// Checksum is the one that a runner reports for a state.
func Checksum(state []byte) uint32 {
	var checksum fixed.Checksum
	checksum.Bytes(state)
	return checksum.Sum()
}
