package world

import (
	"math"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
)

const (
	// A viewer's round trip counts as at least the first, which covers a client that cannot be measured.
	// It counts as at most the second, since a client can pretend to be far away.
	usualRoundTrip, mostRoundTrip = 100 * time.Millisecond, 300 * time.Millisecond
	// peekSlack makes up for looking only sideways, while a player may come at a corner from any angle.
	peekSlack = 1.25
	// These bound the rays that one pair of entities can cost.
	leastPeekStep = 1.0 / 16
	maxCorners    = 2
)

// outlook is one end of a line of sight, with how far to either side it may be by the time that it is drawn.
type outlook struct {
	at      aoi.Point
	z       int32
	reach   float64
	corners int // How many it has gone round.
}

// viewpointOf allows for a player's client, which draws them ahead of the server and the others behind it.
func (s *scenery) viewpointOf(e *entity, roundTrip time.Duration) outlook {
	ahead := min(max(roundTrip, usualRoundTrip), mostRoundTrip) + s.config.buffer() + s.config.tick()
	return outlook{at: e.At, z: s.config.eyeOf(e.pose), reach: peekSlack * s.travel(e, ahead)}
}

// outlineOf allows for an entity's size, and for the step that it takes before it is next looked at.
func (s *scenery) outlineOf(e *entity) outlook {
	size := e.radius()
	if size == 0 {
		size = s.config.HitRadius
	}
	o := outlook{at: e.At, z: s.config.eyeOf(e.pose), reach: float64(size)}
	if e.Slot != 0 || e.motion.moving() || e.isDashing() || e.order().Kind != walls.Idle {
		o.reach += s.travel(e, s.config.tick())
	}
	return o
}

// spotAt is a little nearer than the point, which may be on the face of a wall, as a bullet's impact is.
func (l *lens) spotAt(at aoi.Point) outlook {
	c := l.scenery.config
	return outlook{at: offsetBetween(at, l.eye.At).from(at, 2/max(2, distance(at, l.eye.At))), z: c.EyeHeight, reach: float64(c.HitRadius)}
}

func (s *scenery) travel(e *entity, during time.Duration) float64 {
	speed := float64(s.config.MaxSpeed)
	if e.ownSpeed != nil {
		speed = float64(*e.ownSpeed)
	} else if speed == 0 { // It is unchecked.
		speed = float64(s.config.CellSize) / 2
	}
	way := speed * during.Seconds()
	if e.isDashing() {
		way += distance(aoi.Point{}, e.body.dash.way)
	}
	return way
}

// mayMeet reports whether a line between two outlooks is clear, or would be after a step to one side or round a corner.
func mayMeet(m *walls.Map, a, b outlook, bounds [4]int32) bool {
	contact, blocked := m.Cast(a.at, b.at, a.z, b.z)
	if !blocked {
		return true
	}
	line := offsetBetween(a.at, b.at)
	across, length := offset{-line.y, line.x}, math.Sqrt(line.dot(line))
	one, other := across.dot(offsetBetween(a.at, contact.Side[0]))/length, across.dot(offsetBetween(a.at, contact.Side[1]))/length
	for _, side := range [...]float64{1, -1} {
		// No step gets past a whole wall that reaches further to this side than either can. The 2 is for rounding.
		if max(side*one, side*other) > max(a.reach, b.reach)+2 && min(side*one, side*other) < -2 && m.Walls()[contact.Wall].Height == 0 {
			continue
		}
		step := func(o outlook) offset {
			return offsetBetween(o.at, m.Slide(o.at, across.from(o.at, side*o.reach/length), o.z, bounds))
		}
		p := peek{walls: m, a: a, b: b, stepA: step(a), stepB: step(b)}
		if p.clears(contact) {
			return true
		}
		// Between two walls, the target's step can close the gap that the viewer's opens.
		if p.stepB = (offset{}); p.metAnother && p.clears(contact) {
			return true
		}
	}
	// One who hugs a wall has no room to step aside, and goes round its end instead.
	for i, corner := range contact.Side {
		if far := distance(a.at, corner); far < a.reach && a.corners < maxCorners {
			along := offsetBetween(contact.Side[1-i], corner)
			off := offset{-along.y, along.x}
			past := along.plus(off, math.Copysign(1, off.dot(offsetBetween(corner, a.at)))).from(corner, 2/math.Sqrt(along.dot(along)))
			if mayMeet(m, outlook{m.Slide(a.at, past, a.z, bounds), a.z, a.reach - far, a.corners + 1}, b, bounds) {
				return true
			}
		}
	}
	return false
}

// peek is a line of sight whose two ends step aside together, from a share of 0 to 1.
type peek struct {
	walls        *walls.Map
	a, b         outlook
	stepA, stepB offset
	metAnother   bool // Wall, besides the first.
}

func (p *peek) ends(share float64) (a, b aoi.Point) {
	return p.stepA.from(p.a.at, share), p.stepB.from(p.b.at, share)
}

// clears skips all the lines that one wall blocks, so that a long wall costs no further ray and a slit is not missed.
func (p *peek) clears(blocker walls.Contact) bool {
	for share := 0.0; share < 1 && !p.crosses(blocker, 1); {
		low, high := min(share+leastPeekStep, 1), 1.0
		if !p.crosses(blocker, low) {
			high = low
		}
		for high-low > leastPeekStep/2 {
			if middle := (low + high) / 2; p.crosses(blocker, middle) {
				low = middle
			} else {
				high = middle
			}
		}
		share = high
		a, b := p.ends(share)
		if contact, blocked := p.walls.Cast(a, b, p.a.z, p.b.z); blocked {
			blocker, p.metAnother = contact, true
		} else if p.reaches(p.a, a) && p.reaches(p.b, b) { // Rounding can put an end inside a wall, which then stops no ray.
			return true
		}
	}
	return false
}

func (p *peek) reaches(o outlook, to aoi.Point) bool {
	return p.walls.Clear(walls.Circle{At: o.at, Z: o.z}, to)
}

// crosses looks at the whole of a simple wall. A larger one may have a gap, and only the side that was met counts.
func (p *peek) crosses(blocker walls.Contact, share float64) bool {
	a, b := p.ends(share)
	straddles := func(from, to, one, other aoi.Point) bool {
		line := offsetBetween(from, to)
		return line.cross(offsetBetween(from, one))*line.cross(offsetBetween(from, other)) <= 0
	}
	meets := func(from, to aoi.Point) bool { return straddles(a, b, from, to) && straddles(from, to, a, b) }
	if meets(blocker.Side[0], blocker.Side[1]) {
		return true
	}
	c := p.walls.Walls()[blocker.Wall].Points
	corner := func(i int) aoi.Point { return aoi.Point{X: c[i%len(c)][0], Y: c[i%len(c)][1]} }
	for i := 0; len(c) <= 4 && i < len(c); i++ {
		if meets(corner(i), corner(i+1)) {
			return true
		}
	}
	return false
}

// sees reports whether the walls let a lens show something.
func (l *lens) sees(target outlook) bool {
	return mayMeet(l.scenery.walls, l.viewpoint, target, l.scenery.config.Bounds)
}

func (l *lens) seesDoor(door int) bool {
	s := l.scenery
	if !s.config.LineOfSight {
		return true
	}
	for _, leaf := range s.leaves[door] {
		if l.eye != nil && l.eye.At.Within(leaf.at, 3*(l.cells+1)*int64(s.config.CellSize)/2+int64(leaf.radius)) {
			open, _ := s.walls.WithDoor(s.walls.Doors()[door], true)
			if mayMeet(open, l.viewpoint, outlook{at: leaf.at, z: l.viewpoint.z, reach: leaf.radius}, s.config.Bounds) {
				return true
			}
		}
	}
	return false
}
