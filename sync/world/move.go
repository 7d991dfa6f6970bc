package world

import (
	"math"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// maxSavedTravel is how much unused time a player may spend at once.
const maxSavedTravel = time.Second

// Move takes a player's position, under client authority. One that is out of bounds, too far or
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
	to := aoi.Point{X: message.X, Y: message.Y}
	p.allowance.refill(w.config.MaxSpeed, now)
	cost, affordable := p.allowance.price(w.config.MaxSpeed, p.At, to)
	if !affordable || to != w.clamp(int64(to.X), int64(to.Y)) || !w.tryMove(&p.entity, to) {
		w.correct(p)
		return nil
	}
	p.allowance.spent += cost
	return nil
}

// tryMove moves an entity unless the rules object, or move it elsewhere while they are asked.
func (w *World) tryMove(e *entity, to aoi.Point) bool {
	if allow, from := w.rules.AllowMove, e.At; allow != nil && (!allow(e.Entity, to) || e.At != from) {
		return false
	}
	w.stage.move(e, to)
	return true
}

func (w *World) correct(p *player) {
	w.sendTo(p.Slot, wire.OpCorrection, wire.PayloadOf(&wire.Correction{Seq: p.seq, X: p.At.X, Y: p.At.Y}))
}

// clamp gives the nearest point within bounds.
func (w *World) clamp(x, y int64) aoi.Point {
	bounds := &w.config.Bounds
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
