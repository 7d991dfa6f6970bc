package world

import (
	"math"

	"github.com/douki/douki/aoi"
)

// Ray is a straight line of fire.
type Ray struct {
	From, To aoi.Point
	// The heights of its ends matter in a world of three dimensions. An entity is then hit at its z plus the match's eye_height.
	FromZ, ToZ int32
	// Tick is the one to put the entities back to, within rewind_ms or, in a command, its sender's delay. 0 is the present.
	Tick uint32
	// Radius gives each entity's size. One with a negative radius, such as the shooter, is passed through. If nil, only walls are hit.
	// It must not change the world.
	Radius func(Entity) int32
	// MaxRadius is the largest that Radius gives. The match's hit_radius is assumed if that is more.
	MaxRadius int32
}

// Impact is the first thing that a Ray meets.
type Impact struct {
	At aoi.Point
	// Entity stands where it was at the ray's tick. Its ID is 0 if the ray met a wall.
	Entity Entity
}

// Cast follows a ray against the walls and the entities, hidden ones included. It reports false if it meets nothing.
// No entity is put back across a teleport.
func (s *Stage) Cast(ray Ray) (first Impact, met bool) {
	w, length := s.world, distance(ray.From, ray.To)
	nearest := length
	if contact, blocked := w.config.Walls.Cast(ray.From, ray.To, ray.FromZ, ray.ToZ); blocked {
		first, met, nearest = Impact{At: contact.At}, true, distance(ray.From, contact.At)
	}
	if ray.Radius == nil || length == 0 {
		return first, met
	}
	tick := w.history.reachable(ray.Tick, w.links.rewindOf(w.links.sender), w.tickedAt)
	try := func(e *entity) {
		then := footprint{at: e.At, pose: e.pose}
		if ray.Tick != 0 {
			then = w.history.rewind(e, tick)
		}
		target := e.Entity
		target.At = then.at
		share, enters := ray.enters(then.at, float64(w.config.eyeOf(then.pose)), float64(ray.Radius(target)))
		if far := share * length; enters && (far < nearest || far == nearest && (!met || e.ID < first.Entity.ID)) {
			first, met, nearest = Impact{ray.at(share), target}, true, far
		}
	}
	reach := int64(length/2) + 2 + int64(max(ray.MaxRadius, w.config.HitRadius)) + w.history.spread()
	for spot := range s.grid.Within(ray.at(0.5), reach) {
		try(spot.Value)
	}
	for _, e := range s.dirty { // They may have gone any distance since the last tick.
		if e.inWorld() {
			try(e)
		}
	}
	return first, met
}

func (r Ray) at(share float64) aoi.Point {
	between := func(from, to int32) int32 {
		return int32(math.Round(float64(from) + share*(float64(to)-float64(from))))
	}
	return aoi.Point{X: between(r.From.X, r.To.X), Y: between(r.From.Y, r.To.Y)}
}

// enters gives the share of the ray's length at which it first touches a sphere.
func (r Ray) enters(centre aoi.Point, z, radius float64) (share float64, enters bool) {
	dx, dy, dz := float64(r.To.X)-float64(r.From.X), float64(r.To.Y)-float64(r.From.Y), float64(r.ToZ)-float64(r.FromZ)
	cx, cy, cz := float64(centre.X)-float64(r.From.X), float64(centre.Y)-float64(r.From.Y), z-float64(r.FromZ)
	a, b, c := dx*dx+dy*dy+dz*dz, dx*cx+dy*cy+dz*cz, cx*cx+cy*cy+cz*cz-radius*radius
	if c <= 0 || b < 0 || b*b < a*c {
		return 0, c <= 0 && radius >= 0
	}
	share = (b - math.Sqrt(b*b-a*c)) / a
	return share, share <= 1 && radius >= 0
}
