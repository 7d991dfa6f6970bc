package toy

import (
	"encoding/binary"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// Chase is client/js/test/chase.ts in Go: two hunters chase a prey that wanders.
type Chase struct {
	random *rng.Stream
	state  struct {
		Bodies [3]fixed.Vec // The prey, and then the hunters by slot.
		Score  uint32
	}
}

// NewChase begins one.
func NewChase(start *wire.Start) *Chase { return &Chase{random: rng.NewStream(start.Seed, 0)} }

// Step plays a turn.
func (c *Chase) Step(turn *wire.Turn) {
	random, bodies := c.random.At(turn.Turn, 0), &c.state.Bodies
	for _, drawn := range turn.Draws {
		c.state.Score += drawn.Value
	}
	for _, in := range turn.Inputs {
		for _, op := range in.Ops {
			c.stride(in.Slot, int32(op[0]))
		}
	}
	c.stride(0, int32(random.Below(256)))
	for _, slot := range []uint32{1, 2} {
		if bodies[slot] = bodies[slot].Toward(bodies[0], fixed.Half); bodies[slot].Within(bodies[0], fixed.One) {
			c.state.Score += slot
			bodies[0] = fixed.Vec{X: fixed.Int(random.Between(-20, 20)), Y: fixed.Int(random.Between(-20, 20))}
		}
	}
}

func (c *Chase) stride(body uint32, heading int32) {
	c.state.Bodies[body] = c.state.Bodies[body].Add(fixed.Vec{X: fixed.One}.Rotate(fixed.Ratio(heading, 40)))
}

// Save gives the state.
func (c *Chase) Save() []byte {
	saved, _ := binary.Append(nil, binary.LittleEndian, c.state) // Its size is fixed, so it always encodes.
	return saved
}

// Load goes back to a state.
func (c *Chase) Load(saved []byte) error {
	_, err := binary.Decode(saved, binary.LittleEndian, &c.state)
	return err
}
