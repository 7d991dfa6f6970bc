package world

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// Body is the room that an entity takes up. The zero value is a point, which pushes nothing.
type Body struct {
	// Radius is at most 16,384. An entity that has one is never in a wall, and others are pushed out of its way.
	Radius int32
	// Fixed is for one that pushes and is never pushed, such as a tower. Players always are, so that their clients can predict them.
	Fixed bool
	// Sensor is for one that only touches, and neither pushes nor is pushed, such as a coin or an arrow.
	Sensor bool
}

const (
	// bodyLayer is the collision layer of all bodies. No wall has it.
	bodyLayer = 31
	// maxFetched is about how many walkers fit a core's own cache.
	maxFetched = 512
)

// body is what an entity needs beyond a point. It has none until something asks for one, so a plain world pays nothing.
type body struct {
	Body
	dash dash
	// walker stands for it among those that push and walk. It is nil unless it does, or is chased.
	walker *walls.Body
	// amongKind is its place in the grid that Nearest searches.
	amongKind *aoi.Entity[*entity]
	// awaited is a chase, from before a resume, of a player who has yet to come back.
	awaited walls.Order
	chased  bool
	own     *Body // Nil: that of its kind. A plain step needs nothing from here on.
	sensed
}

// bodies moves the entities that have a size, a goal or a dash.
type bodies struct {
	world *World
	// given are the kinds' bodies by the declaration and the config, and set those by the rules.
	given, set        map[uint32]Body
	space             *walls.Space
	walkers           []*entity // Those of the space's bodies, in the same order.
	dashing, awaiting []*entity
	byKind            map[uint32]*aoi.Grid[*entity]
	stepping          []stepper
	largest           int32 // Of any radius so far.
}

// stepper is a walker that may move in the step under way.
type stepper struct {
	entity *entity
	walker *walls.Body
	from   aoi.Point
}

func (b *bodies) init(w *World) {
	c := &w.config
	b.world, b.space = w, walls.NewSpace(c.Walls.Within(c.Bounds), c.TickRate)
	b.set, b.byKind = map[uint32]Body{}, map[uint32]*aoi.Grid[*entity]{}
	b.declare()
}

func (b *bodies) declare() {
	c := &b.world.config
	b.given = map[uint32]Body{}
	if c.Schema != nil {
		for _, kind := range c.Schema.Kinds {
			b.given[kind.Kind] = Body{Radius: int32(min(kind.Radius, walls.MaxRadius))}
		}
	}
	if c.PlayerRadius > 0 {
		b.given[0] = Body{Radius: c.PlayerRadius}
	}
	for kind := range b.given {
		b.prepare(kind)
	}
}

func (b *bodies) ofKind(kind uint32) Body {
	if body, set := b.set[kind]; set {
		return body
	}
	return b.given[kind]
}

// prepare keeps the cost of a map's first search out of the ticks. Matches on one map share the result.
func (b *bodies) prepare(kind uint32) {
	c, body := &b.world.config, b.ofKind(kind)
	mayWalk := !body.Fixed
	if kind == 0 {
		mayWalk = c.ServerAuthority && c.HasRules
	}
	if mayWalk && body.Radius > 0 && !body.Sensor {
		b.space.Map().Prepare(walls.Circle{Radius: body.Radius})
	}
}

func (e *entity) needBody() *body {
	if e.body == nil {
		e.body = &body{sensed: sensed{from: e.At}}
	}
	return e.body
}

func (e *entity) radius() int32 {
	if e.body == nil {
		return 0
	}
	return e.body.Radius
}

func (e *entity) circle() walls.Circle {
	return walls.Circle{At: e.At, Radius: e.radius(), Z: e.pose.Z}
}

// admit is for an entity that has come into the world.
func (b *bodies) admit(e *entity) {
	if grid := b.byKind[e.Kind]; grid != nil {
		e.needBody().amongKind = grid.Add(e, e.At)
	}
	if b.concern(e) {
		e.needBody().from = e.At
		b.resize(e)
	}
}

// concern reports whether an entity needs a body.
func (b *bodies) concern(e *entity) bool {
	return e.body != nil || b.ofKind(e.Kind) != (Body{}) || b.world.senses.concern(e)
}

// dismiss is for one with a body that has left it.
func (b *bodies) dismiss(e *entity) {
	if e.body.amongKind != nil {
		b.byKind[e.Kind].Remove(e.body.amongKind)
	}
	if i, found := b.findWalker(e); found {
		b.walkers = slices.Delete(b.walkers, i, i+1)
		b.space.Remove(uint32(e.ID))
	}
	e.body.walker, e.body.amongKind, e.body.dash.ticks, e.body.awaited = nil, nil, 0, walls.Order{}
	b.noteOrder(e)
	b.world.senses.note(e)
}

// moved is for one with a body, too.
func (b *bodies) moved(e *entity) {
	if e.body.amongKind != nil {
		b.byKind[e.Kind].Move(e.body.amongKind, e.At)
	}
	b.world.senses.note(e)
}

// resize gives an entity in the world the body that it should have now.
func (b *bodies) resize(e *entity) {
	before := e.needBody().Radius
	e.body.Body = *cmp.Or(e.body.own, new(b.ofKind(e.Kind)))
	b.largest = max(b.largest, e.body.Radius)
	b.world.stage.backlog.note(e, staleState)
	if e.body.Radius > 0 && !e.body.Sensor || e.body.chased {
		b.walkerOf(e)
	}
	if p := b.world.seats.find(e.Slot); p != nil && e.body.Radius != before {
		p.post.radius = new(e.body.Radius)
	}
	b.world.senses.note(e)
	b.free(e)
}

func (b *bodies) walkerOf(e *entity) *walls.Body {
	if e.needBody().walker == nil {
		e.body.walker = b.space.Add(uint32(e.ID), walls.Body{Circle: e.circle(), Layer: bodyLayer})
		i, _ := b.findWalker(e)
		b.walkers = slices.Insert(b.walkers, i, e)
	}
	return e.body.walker
}

func (b *bodies) findWalker(e *entity) (int, bool) {
	return slices.BinarySearchFunc(b.walkers, e, func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
}

// fetch asks for all that a tick needs of the walkers at once, since the node's other matches have had the cache meanwhile.
func (b *bodies) fetch() {
	walkers := b.walkers[:min(len(b.walkers), maxFetched)]
	for i, e := range walkers {
		prefetch.Until(e, &e.ownedBytes)
		prefetch.Value(b.space.Bodies()[i])
	}
	for _, e := range walkers {
		prefetch.Line(e.body)
		prefetch.Line(e.spot)
	}
}

// place gives the nearest position to a point that an entity can have. A point may stay in a wall, as a torch does.
func (b *bodies) place(e *entity, at aoi.Point) aoi.Point {
	circle := e.circle()
	if circle.At = b.world.config.clamp(int64(at.X), int64(at.Y)); circle.Radius == 0 {
		return circle.At
	}
	return b.space.Map().Free(circle)
}

// free takes an entity out of a wall that has come over it.
func (b *bodies) free(e *entity) {
	if s, to := &b.world.stage, b.place(e, e.At); to != e.At {
		s.keep(e)
		s.move(e, to)
		s.overrule(e)
	}
}

// bringBack puts a player in the world. A new map may have walls where they were, but a spawn point is as it was meant.
func (b *bodies) bringBack(p *player, spawn aoi.Point) {
	if p.At != spawn && b.world.config.Walls.Contains(p.At, p.pose.Z) {
		b.rescue(&p.entity)
	}
	b.world.stage.add(&p.entity)
}

// rescue is free for a point too.
func (b *bodies) rescue(e *entity) { b.world.stage.move(e, b.space.Map().Free(e.circle())) }

// slide gives where an entity ends up that takes a step.
func (b *bodies) slide(e *entity, dx, dy int64) aoi.Point {
	goal := b.world.config.clamp(int64(e.At.X)+dx, int64(e.At.Y)+dy)
	if e.radius() == 0 && b.world.config.Walls == nil {
		return goal
	}
	return b.space.Map().Move(e.circle(), goal)
}

// step lets the bodies walk and push each other, and tells the rules whose walk has ended.
func (b *bodies) step() {
	w := b.world
	if b.takeUpChases(); len(b.walkers) == 0 {
		return
	}
	b.fetch()
	for i, walker := range b.space.Bodies() {
		e := b.walkers[i]
		walker.Circle, walker.Speed, walker.Fixed = e.circle(), w.config.speedOf(e), e.body.Fixed || e.Slot != 0
		if e.body.Sensor {
			walker.Ignores = 1 << bodyLayer
		}
		if e.isDashing() {
			walker.Speed = 0
		}
		if walker.Order().Kind != walls.Idle || walker.Radius > 0 && !walker.Fixed {
			b.stepping = append(b.stepping, stepper{e, walker, e.At})
		}
	}
	events := b.space.Step()
	for _, s := range b.stepping {
		// AllowMove may meanwhile have moved it or removed it.
		if e := s.entity; s.walker.At != s.from && e.At == s.from && e.body.walker == s.walker {
			w.tryMove(e, s.walker.At)
		}
	}
	b.stepping = emptied(b.stepping)
	for _, event := range events {
		tell := w.rules.Arrived
		if event.Kind == walls.Unreachable {
			tell = w.rules.Unreachable
		}
		if e := w.stage.entities.find(wire.EntityID(event.Body)); e != nil {
			if b.noteOrder(e); tell != nil {
				tell(e.Entity)
			}
		}
	}
}

// SetKindBody gives a body to every entity of a kind, now and later, in place of the radius that is declared. Kind 0 is the players.
func (s *Stage) SetKindBody(kind uint32, body Body) error {
	b := &s.world.bodies
	if err := body.check(); err != nil || body == b.ofKind(kind) {
		return err
	}
	old, wasSet := b.set[kind]
	s.ifUndone(func() {
		if b.set[kind] = old; !wasSet {
			delete(b.set, kind)
		}
		b.resizeKind(kind)
	})
	b.set[kind] = body
	b.resizeKind(kind)
	return nil
}

func (b *bodies) resizeKind(kind uint32) {
	b.prepare(kind)
	for _, id := range b.world.stage.OfKind(kind) {
		e, _ := b.world.stage.find(id)
		b.resize(e)
	}
}

// SetBody gives one entity a body of its own, in place of its kind's.
func (s *Stage) SetBody(id wire.EntityID, body Body) error {
	e, err := s.find(id)
	if err = cmp.Or(err, body.check()); err == nil {
		e.needBody().own = &body
		s.world.bodies.resize(e)
	}
	return err
}

// Body gives an entity's. One that is not in the world has the zero value.
func (s *Stage) Body(id wire.EntityID) Body {
	if e := s.entities.find(id); e != nil && e.body != nil {
		return e.body.Body
	}
	return Body{}
}

func (b Body) check() error {
	if b.Radius < 0 || b.Radius > walls.MaxRadius {
		return fmt.Errorf("a radius of %d is not from 0 to %d", b.Radius, walls.MaxRadius)
	}
	return nil
}

// Nearest finds the other entity of a kind that is nearest to one in a straight line, hidden or not. Of equals it gives the lower id.
func (s *Stage) Nearest(id wire.EntityID, kind uint32) (Entity, bool) {
	from := s.entities.find(id)
	if from == nil {
		return Entity{}, false
	}
	grid, reach := s.world.bodies.gridOf(kind), int64(s.world.config.CellSize)/2+1
	// What it chases is usually still the nearest, so one search of that reach does.
	if prey := s.entities.find(wire.EntityID(from.order().Target)); prey != nil && prey.Kind == kind {
		reach = min(4*reach, int64(math.Hypot(float64(prey.At.X)-float64(from.At.X), float64(prey.At.Y)-float64(from.At.Y)))+1)
	}
	for ; reach < 1<<34; reach *= 2 {
		var best *entity
		var least float64
		for spot := range grid.Within(from.At, reach) {
			dx, dy := float64(spot.Value.At.X)-float64(from.At.X), float64(spot.Value.At.Y)-float64(from.At.Y)
			if e, far := spot.Value, dx*dx+dy*dy; e != from && (best == nil || far < least || far == least && e.ID < best.ID) {
				best, least = e, far
			}
		}
		if best != nil {
			return best.Entity, true
		}
	}
	return Entity{}, false
}

// gridOf holds one kind alone, so that a monster's search for a player does not wade through the other monsters.
func (b *bodies) gridOf(kind uint32) *aoi.Grid[*entity] {
	grid := b.byKind[kind]
	if grid == nil {
		grid = aoi.New[*entity](b.world.config.CellSize, 0)
		for spot := range b.world.stage.grid.All() {
			if e := spot.Value; e.Kind == kind {
				e.needBody().amongKind = grid.Add(e, e.At)
			}
		}
		b.byKind[kind] = grid
	}
	return grid
}
