package world

import (
	"math"
	"math/bits"
	"slices"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	// fullSteer is the length of a direction that means the top speed.
	fullSteer = 1000
	// finePerUnit is the precision of a velocity. It is a multiple of fullSteer, so that any
	// direction up to that length is exact.
	finePerUnit = 1_000_000
)

// Steer takes a player's direction, under server authority. It applies from the next tick.
func (w *World) Steer(slot wire.Slot, message *wire.Steer) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case !w.config.ServerAuthority:
		return wire.Refuse(wire.NotAllowed, "this world has client authority; send Move, not Steer")
	}
	before := p.motion.velocity
	if p.walking && (message.Dx != 0 || message.Dy != 0) {
		w.bodies.give(&p.entity, walls.Order{})
	}
	p.link.heardAt, p.link.held = w.tickedAt, [2]int32{}
	w.stage.setPose(&p.entity, Pose{p.pose.Z, uint16(message.Yaw)})
	if w.stage.steer(&p.entity, message.Dx, message.Dy); p.link.paused {
		w.links.interrupt(p)
	}
	p.seq, p.seqTick = message.Seq, w.tick+1
	p.turned = p.turned || p.motion.velocity != before
	return nil
}

// motion is a held velocity, and the part of a unit that it has covered but not yet moved.
type motion struct {
	direction [2]int32
	velocity  [2]int64 // In fine units a second.
	carry     [2]int64 // In fine units, times the tick rate.
	listed    bool     // It is in Stage.steered.
}

func (m *motion) stop()        { m.direction, m.velocity = [2]int32{}, [2]int64{} }
func (m *motion) moving() bool { return m.velocity != [2]int64{} }

// step gives one tick's whole units along an axis. Division rounds towards zero, which treats
// opposite directions alike.
func (m *motion) step(axis, tickRate int) int64 {
	unit := int64(tickRate) * finePerUnit
	covered := m.carry[axis] + m.velocity[axis]
	m.carry[axis] = covered % unit
	return covered / unit
}

func (w *World) advanceSteered() {
	// The rules may add to the list meanwhile; those start on the next tick.
	for _, e := range w.stage.steered {
		if !e.motion.moving() || e.isDashing() {
			continue
		}
		if to := w.bodies.slide(e, e.motion.step(0, w.config.TickRate), e.motion.step(1, w.config.TickRate)); to != e.At {
			w.tryMove(e, to)
		}
	}
	w.stage.steered = slices.DeleteFunc(w.stage.steered, func(e *entity) bool {
		e.motion.listed = e.motion.moving()
		return !e.motion.listed
	})
}

func (c *Config) speedOf(e *entity) int32 {
	if e.ownSpeed != nil {
		return *e.ownSpeed
	}
	return c.MaxSpeed
}

// velocityOf scales a direction, cut to fullSteer, by a speed.
func velocityOf(dx, dy, speed int32) [2]int64 {
	x, y := magnitude(int64(dx)), magnitude(int64(dy))
	length := uint64(fullSteer)
	if x*x+y*y > fullSteer*fullSteer {
		// Lengthen the direction first, so that rounding its length loses under a billionth.
		shift := max(0, 31-bits.Len64(max(x, y)))
		x, y = x<<shift, y<<shift
		length = ceilSqrt(x*x + y*y)
	}
	scale := func(part uint64, sign int32) int64 {
		high, low := bits.Mul64(part, uint64(speed)*finePerUnit)
		fine, _ := bits.Div64(high, low, length)
		if sign < 0 {
			return -int64(fine)
		}
		return int64(fine)
	}
	return [2]int64{scale(x, dx), scale(y, dy)}
}

// ceilSqrt is exact for n up to 2⁶³: the float is only a first guess, and never too high.
func ceilSqrt(n uint64) uint64 {
	root := uint64(math.Sqrt(float64(n)))
	for root*root < n {
		root++
	}
	return root
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }
