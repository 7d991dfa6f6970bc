package world

import (
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
)

// The bits that say which parts of a conduct are saved.
const (
	savedBody = 1 << iota
	savedGoal
	savedChase
	savedDash
	savedAll = 1<<iota - 1
)

// appendScene adds the open doors, and the bodies that the rules have given to kinds. Doors go by name, since a new map may number them anew.
func (b *bodies) appendScene(out []byte) []byte {
	m := b.world.config.Walls
	out = appendSigned(out, int64(len(m.Open())))
	for _, door := range m.Open() {
		out = protowire.AppendString(out, m.Doors()[door])
	}
	out = appendSigned(out, int64(len(b.set)))
	for _, kind := range slices.Sorted(maps.Keys(b.set)) {
		out = b.set[kind].appendTo(appendSigned(out, int64(kind)))
	}
	return out
}

func (l *loader) scene() {
	s := &l.world.stage
	l.each(func() { _ = s.SetDoor(string(l.bytes(len(l.rest))), true) }) // The map may have lost the door.
	l.each(func() { l.check(s.SetKindBody(uint32(l.number(0, math.MaxUint32)), l.shape())) })
}

func bitIf(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

func (b Body) appendTo(out []byte) []byte {
	return appendSigned(out, int64(b.Radius), bitIf(b.Fixed, 1)|bitIf(b.Sensor, 2))
}

func (l *loader) shape() Body {
	radius, bits := l.number(0, walls.MaxRadius), l.number(0, 3)
	return Body{int32(radius), bits&1 != 0, bits&2 != 0}
}

// appendTo leaves the path out. It is found again, on the map as it is then.
func (c conduct) appendTo(out []byte) []byte {
	going, chasing := c.order.Kind == walls.Going, c.order.Kind == walls.Chasing
	out = appendSigned(out, bitIf(c.own != nil, savedBody)|bitIf(going, savedGoal)|bitIf(chasing, savedChase)|bitIf(c.dashTicks > 0, savedDash))
	if c.own != nil {
		out = c.own.appendTo(out)
	}
	if going {
		out = appendSigned(out, int64(c.order.Goal.X), int64(c.order.Goal.Y), int64(c.order.Within))
	}
	if chasing {
		out = appendSigned(out, int64(c.order.Target), int64(c.order.Within))
	}
	if c.dashTicks > 0 {
		out = appendSigned(out, int64(c.dashWay.X), int64(c.dashWay.Y), int64(c.dashTicks))
	}
	return out
}

// conduct gives an entity its own body at once. The rest waits for Load's end, when every target is there.
func (l *loader) conduct(e *entity) {
	if l.version < 2 {
		return
	}
	var c conduct
	parts := l.number(0, savedAll)
	if parts&savedBody != 0 {
		c.own = new(l.shape())
		e.needBody().own = c.own
	}
	if parts&savedGoal != 0 {
		c.order = walls.Order{Kind: walls.Going, Goal: aoi.Point{X: l.int32(), Y: l.int32()}, Within: l.int32()}
	}
	if parts&savedChase != 0 {
		c.order = walls.Order{Kind: walls.Chasing, Target: uint32(l.number(1, math.MaxUint32)), Within: l.int32()}
	}
	if parts&savedDash != 0 {
		c.dashWay, c.dashTicks = aoi.Point{X: l.int32(), Y: l.int32()}, int32(l.number(1, maxDashTicks))
	}
	if parts&^savedBody != 0 {
		l.last = append(l.last, func() { l.world.bodies.resume(e, c) })
	}
}
