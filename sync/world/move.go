package world

import (
	"math"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	// maxSavedTravel is how much unused time a player may spend at once.
	maxSavedTravel = time.Second
	// A Move may cut a corner that is this near to both its ends, or a quarter of a second away, if the way round is not much longer.
	minCornerReach = 64
	maxDetour      = 1.5
	// maxRounding is how far a client's own arithmetic may put a body into a wall.
	maxRounding = 2
	maxSlides   = 4
)

// Move takes a player's position, under client authority. One that is out of bounds, too far, through a wall or
// against the rules is answered with a Correction rather than a Refusal.
func (w *World) Move(slot wire.Slot, message *wire.Move, now time.Duration) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case w.config.ServerAuthority:
		return wire.Refuse(wire.NotAllowed, "this world has server authority; send Steer, not Move")
	}
	p.seq = message.Seq
	wanted, z, stands := p.epochs.update(message, now)
	if !stands {
		w.dispatch.correct(p)
		return nil
	}
	pose, speed := p.pose, w.config.speedOf(&p.entity)
	if w.config.ThreeD {
		pose = Pose{z, uint16(message.Yaw)}
	}
	p.allowance.refill(speed, now)
	cost, affordable := p.allowance.price(speed, p.At, wanted)
	to, fits := wanted, true
	if affordable && p.radius() > 0 {
		to, fits = w.bodies.admitMove(p, wanted, pose.Z)
	}
	rooted := speed == 0 && p.ownSpeed != nil && to != p.At
	possible := affordable && fits && !rooted && to == w.config.clamp(int64(to.X), int64(to.Y)) && w.config.isWalkable(p.At, to, max(p.pose.Z, pose.Z), speed) &&
		(pose.Z >= p.pose.Z || !w.config.Walls.Contains(to, pose.Z))
	if allow := w.rules.AllowPose; !possible || pose != p.pose && allow != nil && !allow(p.Entity, pose) || !w.tryMove(&p.entity, to) {
		if !possible && !rooted && w.config.Walls.Contains(p.At, p.pose.Z) { // Among adjoining walls, no Move could lead out.
			w.bodies.rescue(&p.entity)
			p.epochs.agree(p)
		}
		p.link.refusedMoves++
		w.dispatch.correct(p)
		return nil
	}
	p.allowance.spent += cost
	w.stage.setPose(&p.entity, pose)
	if p.epochs.agree(p); !to.Within(wanted, maxRounding) {
		w.dispatch.correct(p)
	}
	return nil
}

// admitMove gives the nearest place to a Move's where a player's body fits, and whether it could squeeze through to there.
// A way that even a point cannot go straight is left to isWalkable.
func (b *bodies) admitMove(p *player, wanted aoi.Point, z int32) (aoi.Point, bool) {
	m := b.space.Map()
	if m.Contains(wanted, z) {
		return wanted, false
	}
	to := m.Free(walls.Circle{At: wanted, Radius: p.radius(), Z: z})
	// It may have gone round a corner, so each of a few slides may take it further.
	circle := walls.Circle{At: p.At, Radius: p.radius(), Z: max(z, p.pose.Z)}
	for try := 0; try < maxSlides && circle.At != to; try++ {
		circle.At = m.Move(circle, to)
	}
	return to, circle.At.Within(to, maxRounding) || !m.Clear(walls.Circle{At: p.At, Z: circle.Z}, to)
}

// isWalkable allows for a client that went round a corner between two of its Moves.
func (c *Config) isWalkable(from, to aoi.Point, z, speed int32) bool {
	if c.Walls == nil {
		return true
	}
	contact, blocked := c.Walls.Cast(from, to, z, z)
	if !blocked {
		return true
	}
	isFree := func(a, b aoi.Point) bool {
		_, blocked := c.Walls.Cast(a, b, z, z)
		return !blocked && a.Within(b, max(int64(speed)/4, minCornerReach))
	}
	for _, corner := range contact.Side {
		for _, aside := range [...]aoi.Point{{X: -1, Y: -1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: 1, Y: 1}} {
			via := aoi.Point{X: corner.X + aside.X, Y: corner.Y + aside.Y}
			if distance(from, via)+distance(via, to) <= maxDetour*distance(from, to)+2 && isFree(from, via) && isFree(via, to) {
				return true
			}
		}
	}
	return false
}

func distance(a, b aoi.Point) float64 {
	return math.Hypot(float64(a.X)-float64(b.X), float64(a.Y)-float64(b.Y))
}

// tryMove moves an entity unless the rules object, or move it elsewhere while they are asked.
func (w *World) tryMove(e *entity, to aoi.Point) bool {
	if allow, from := w.rules.AllowMove, e.At; allow != nil {
		if !allow(e.Entity, to) || e.At != from {
			return false
		}
		to = w.bodies.place(e, to) // They may have closed a door there.
	}
	w.stage.move(e, to)
	return true
}

func (d *dispatch) correct(p *player) {
	correction := &wire.Correction{Seq: p.seq, X: p.At.X, Y: p.At.Y, Z: p.pose.Z}
	if p.epochs.current > 0 {
		correction.Epoch = new(p.epochs.current)
	}
	d.sendTo(p.Slot, wire.OpCorrection, wire.PayloadOf(correction))
}

// clamp gives the nearest point within bounds.
func (c *Config) clamp(x, y int64) aoi.Point {
	bounds := &c.Bounds
	return aoi.Point{
		X: int32(min(max(x, int64(bounds[0])), int64(bounds[2]))),
		Y: int32(min(max(y, int64(bounds[1])), int64(bounds[3]))),
	}
}

// allowance is a token bucket of distance. It counts billionths of a unit, so that speed times
// nanoseconds is exact, and rounds each cost up, so that small moves gain nothing.
type allowance struct {
	spent int64
	asOf  time.Duration
}

func (a *allowance) refill(speed int32, now time.Duration) {
	if now > a.asOf {
		a.spent = max(0, a.spent-int64(speed)*int64(min(now-a.asOf, maxSavedTravel)))
		a.asOf = now
	}
}

func (a *allowance) price(speed int32, from, to aoi.Point) (cost int64, affordable bool) {
	if speed == 0 {
		return 0, true
	}
	if !from.Within(to, int64(speed)) {
		return 0, false
	}
	dx, dy := int64(to.X)-int64(from.X), int64(to.Y)-int64(from.Y)
	capacity := int64(speed) * int64(maxSavedTravel)
	cost = min(capacity, int64(math.Ceil(math.Sqrt(float64(dx*dx+dy*dy))*float64(time.Second))))
	return cost, a.spent+cost <= capacity
}
