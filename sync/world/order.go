package world

import (
	"fmt"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// maxDashTicks is far longer than any dash, and keeps a mistake from rooting a player for good.
const maxDashTicks = 600

// GoTo walks an entity round walls and bodies at its top speed, until it is within a distance of a goal. The rules then hear Arrived.
// If there is no way, it goes as near as it can, and they hear Unreachable. Steer ends the walk. Repeating an order costs nothing.
func (s *Stage) GoTo(id wire.EntityID, goal aoi.Point, within int32) error {
	e, err := s.findSteered(id)
	if err == nil {
		s.world.bodies.give(e, walls.Order{Kind: walls.Going, Goal: goal, Within: max(within, 0)})
	}
	return err
}

// Chase is GoTo for a goal that moves. The entity rests whenever the gap between the two bodies is within a distance,
// and the rules hear Arrived each time that it catches up. When the target leaves the world, it stops and they hear Unreachable.
func (s *Stage) Chase(id, target wire.EntityID, within int32) error {
	e, err := s.findSteered(id)
	switch {
	case err != nil:
		return err
	case id == target || s.entities.find(target) == nil:
		return fmt.Errorf("entity %d is not another entity in the world", target)
	}
	// Rules repeat it on every tick.
	if order := (walls.Order{Kind: walls.Chasing, Target: uint32(target), Within: max(within, 0)}); order != e.order() {
		s.world.bodies.give(e, order)
	}
	return nil
}

// IsWalking reports whether an entity has a GoTo or a Chase that has not ended.
func (s *Stage) IsWalking(id wire.EntityID) bool {
	e := s.entities.find(id)
	return e != nil && e.order().Kind != walls.Idle
}

func (s *Stage) findSteered(id wire.EntityID) (*entity, error) {
	e, err := s.find(id)
	if err == nil && e.Slot != 0 && !s.world.config.ServerAuthority {
		return nil, fmt.Errorf("entity %d is a player with client authority; use Move", id)
	}
	return e, err
}

func (e *entity) order() walls.Order {
	if e.body == nil {
		return walls.Order{}
	} else if e.body.walker == nil || e.body.awaited.Kind != walls.Idle {
		return e.body.awaited
	}
	switch order := e.body.walker.Order(); order.Kind {
	case walls.Going:
		return order
	case walls.Chasing:
		order.Goal = aoi.Point{} // It is where the target was.
		return order
	}
	return walls.Order{}
}

// noteOrder follows whatever may have begun or ended a walk.
func (b *bodies) noteOrder(e *entity) {
	if walking := e.order().Kind != walls.Idle; walking != e.walking {
		e.walking = walking
		b.world.stage.backlog.note(e, stalePlace)
	}
}

func (b *bodies) give(e *entity, order walls.Order) {
	defer b.noteOrder(e)
	if e.body != nil {
		e.body.awaited = walls.Order{}
	}
	switch order.Kind {
	case walls.Going:
		b.walkerOf(e).GoTo(order.Goal, order.Within)
	case walls.Chasing:
		if target := b.world.stage.entities.find(wire.EntityID(order.Target)); target != nil {
			b.walkerOf(target)
			target.body.chased = true
		} else if b.isAway(order.Target) {
			e.needBody().awaited, b.awaiting = order, append(b.awaiting, e)
			return
		}
		b.walkerOf(e).Chase(order.Target, order.Within)
	default:
		if e.order().Kind != walls.Idle {
			e.body.walker.Stop()
		}
		return
	}
	e.motion.stop()
}

func (b *bodies) isAway(id uint32) bool {
	p := b.world.seats.find(wire.Slot(id/2 + 1))
	return p != nil && p.ID == wire.EntityID(id) && !p.inWorld()
}

func (b *bodies) takeUpChases() {
	b.awaiting = slices.DeleteFunc(b.awaiting, func(e *entity) bool {
		if order := e.body.awaited; order.Kind != walls.Idle && !b.isAway(order.Target) {
			b.give(e, order)
		}
		return e.body.awaited.Kind == walls.Idle
	})
}

// dash is what is left of one.
type dash struct {
	way   aoi.Point
	ticks int32
	// begun is set once it has taken a tick, and listed while the entity is in bodies.dashing.
	begun, listed bool
}

// Dash moves an entity by so much over some ticks, sliding along walls, whatever its speed: a dash, a roll or a knock-back.
// Its steering or its walk waits meanwhile. A player's client is told, and its predictor follows.
func (s *Stage) Dash(id wire.EntityID, dx, dy int32, ticks int) error {
	e, err := s.find(id)
	switch {
	case err != nil:
		return err
	case ticks < 1 || ticks > maxDashTicks:
		return fmt.Errorf("a dash of %d ticks is not from 1 to %d", ticks, maxDashTicks)
	}
	s.world.bodies.launch(e, aoi.Point{X: dx, Y: dy}, int32(ticks))
	return nil
}

func (b *bodies) launch(e *entity, way aoi.Point, ticks int32) {
	d := &e.needBody().dash
	if d.way, d.ticks = way, ticks; !d.listed {
		d.listed, b.dashing = true, append(b.dashing, e)
	}
}

// isDashing reports whether a dash has taken this tick.
func (e *entity) isDashing() bool { return e.body != nil && e.body.dash.begun }

func (b *bodies) advanceDashes() {
	w := b.world
	b.dashing = slices.DeleteFunc(b.dashing, func(e *entity) bool {
		d := &e.body.dash
		if d.ticks == 0 {
			*d = dash{}
			return true
		}
		dx, dy := d.way.X/d.ticks, d.way.Y/d.ticks
		d.way, d.ticks, d.begun = aoi.Point{X: d.way.X - dx, Y: d.way.Y - dy}, d.ticks-1, true
		w.stage.move(e, b.slide(e, int64(dx), int64(dy)))
		if p := w.seats.find(e.Slot); p != nil && w.config.ServerAuthority {
			p.post.dash = new(*d)
		}
		w.stage.overrule(e)
		return false
	})
}

// conduct is all that the rules have said of an entity's body. It is what is saved, and what a failed call gets back.
type conduct struct {
	own       *Body
	order     walls.Order
	dashWay   aoi.Point
	dashTicks int32
}

func (e *entity) conduct() conduct {
	if e.body == nil {
		return conduct{}
	}
	c := conduct{own: e.body.own, order: e.order()}
	if d := e.body.dash; d.ticks > 0 {
		c.dashWay, c.dashTicks = d.way, d.ticks
	}
	return c
}

func (b *bodies) resume(e *entity, c conduct) {
	if c == e.conduct() {
		return
	}
	if e.needBody().own = c.own; e.inWorld() {
		b.resize(e)
		b.give(e, c.order)
		b.launch(e, c.dashWay, c.dashTicks)
	}
}
