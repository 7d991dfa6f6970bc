package smooth

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// MovePredictor holds the player's own position under client authority. After a Correction it goes
// on from the server's position, with the steps that were taken since the refused Move.
type MovePredictor struct {
	entity wire.EntityID
	placed bool
	place  Point
	walked Point                // The sum of all steps.
	sent   [maxUnanswered]Point // What walked was at each recent Move, by seq.
	seq    uint32
	drift  drift

	body  body
	epoch uint32 // That of the last Correction.
	yaw   uint16
	speed *int32
}

// NewMovePredictor returns a predictor for the entity that Welcome names.
func NewMovePredictor(entity wire.EntityID, easing Easing) *MovePredictor {
	return &MovePredictor{entity: entity, drift: drift{Easing: easing}, body: body{bounds: wholePlane}}
}

// SetWalls makes Step slide along the walls of the match's map.
func (p *MovePredictor) SetWalls(m *walls.Map) { p.body.setWalls(m) }

// SetBounds makes Step slide along the edges of the world.
func (p *MovePredictor) SetBounds(bounds [4]int32) {
	p.body.bounds = bounds
	p.body.setWalls(p.body.given)
}

// SetPose sets the height and the facing that Move reports, in a world of three dimensions.
func (p *MovePredictor) SetPose(z int32, yaw uint16) { p.body.z, p.yaw = z, yaw }

// Height is the last that SetPose, the entity's entering or a Correction gave.
func (p *MovePredictor) Height() int32 { return p.body.z }

// Speed gives the top speed that the server last named, in units a second. Until it has, that is the match's max_speed.
func (p *MovePredictor) Speed() (speed int32, named bool) {
	return *cmp.Or(p.speed, new(int32)), p.speed != nil
}

// Receive takes each World message, unpacked, to learn where the entity enters the world, when it jumps, its radius, and which doors are open.
func (p *MovePredictor) Receive(update *wire.World) {
	p.speed = cmp.Or(update.Speed, p.speed)
	p.body.receive(update)
	if e := entered(update, p.entity); e != nil {
		p.place, p.body.z, p.yaw, p.placed = pointAt(e.X, e.Y), e.Z, uint16(e.Yaw), true
		p.drift.clear()
	}
	if slices.Contains(update.Jumped, uint32(p.entity)) {
		p.drift.clear() // The Correction for a teleport came first, and is not to be eased.
	}
}

// Step moves the entity by so many units.
func (p *MovePredictor) Step(dx, dy float64) {
	to := p.place.plus(Point{dx, dy})
	p.place = p.body.slide(p.place, to)
	p.walked = p.walked.plus(Point{dx, dy}).plus(p.place.minus(to))
}

// Position returns where the entity is, for the game's own collisions.
func (p *MovePredictor) Position() Point {
	return p.place
}

// Move returns the message that reports the position, or nil until the entity has entered the world.
func (p *MovePredictor) Move() *wire.Move {
	if !p.placed {
		return nil
	}
	p.seq++
	p.sent[p.seq%maxUnanswered] = p.walked
	return &wire.Move{Seq: p.seq, X: coordinate(p.place.X), Y: coordinate(p.place.Y), Z: p.body.z, Yaw: uint32(p.yaw), Epoch: new(p.epoch)}
}

// Correct takes a Correction as it comes in.
func (p *MovePredictor) Correct(correction *wire.Correction, now time.Duration) {
	place := pointAt(correction.X, correction.Y)
	p.body.z, p.epoch = correction.Z, correction.GetEpoch()
	if seq := correction.Seq; seq != 0 && p.seq-seq < maxUnanswered {
		place = p.body.slide(place, place.plus(p.walked.minus(p.sent[seq%maxUnanswered])))
	}
	p.drift.absorb(p.place, place, now)
	p.place = place
}

// At returns where to draw the entity, and false until it has entered the world.
func (p *MovePredictor) At(now time.Duration) (Point, bool) {
	return p.place.plus(p.drift.at(now)), p.placed
}

func coordinate(value float64) int32 {
	return int32(clamp(math.Floor(value+0.5), math.MinInt32, math.MaxInt32))
}
