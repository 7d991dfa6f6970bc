package smooth

import (
	"math"
	"slices"
	"time"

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
}

// NewMovePredictor returns a predictor for the entity that Welcome names.
func NewMovePredictor(entity wire.EntityID, easing Easing) *MovePredictor {
	return &MovePredictor{entity: entity, drift: drift{Easing: easing}}
}

// Receive takes each World message, unpacked, to learn where the entity enters the world, and when it jumps.
func (p *MovePredictor) Receive(update *wire.World) {
	if place, entered := enteredAt(update, p.entity); entered {
		p.place, p.placed = place, true
		p.drift.clear()
	}
	if slices.Contains(update.Jumped, uint32(p.entity)) {
		p.drift.clear() // The Correction for a teleport came first, and is not to be eased.
	}
}

// Step moves the entity by so many units.
func (p *MovePredictor) Step(dx, dy float64) {
	p.place = p.place.plus(Point{dx, dy})
	p.walked = p.walked.plus(Point{dx, dy})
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
	return &wire.Move{Seq: p.seq, X: coordinate(p.place.X), Y: coordinate(p.place.Y)}
}

// Correct takes a Correction as it comes in.
func (p *MovePredictor) Correct(correction *wire.Correction, now time.Duration) {
	place := pointAt(correction.X, correction.Y)
	if seq := correction.Seq; seq != 0 && p.seq-seq < maxUnanswered {
		place = place.plus(p.walked.minus(p.sent[seq%maxUnanswered]))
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
