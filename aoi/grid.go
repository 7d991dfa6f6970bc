// Package aoi is a nine grid: an entity sees those in its own cell and in the eight around it.
// The grid covers every int32 position, and its memory follows the entities, not the area.
package aoi

// Entity is a value at a position in a Grid.
type Entity[T any] struct {
	Value T

	at             Point
	cell           Cell
	index          int // In Grid.entities, or -1 once removed.
	previous, next *Entity[T]
}

// Position is where the entity is.
func (e *Entity[T]) Position() Point { return e.at }

// Cell is the cell that the entity counts as being in. With a margin, it may lie a little outside.
func (e *Entity[T]) Cell() Cell { return e.cell }

// Grid keeps track of which entities see each other. The same calls always give the same events
// and results, in the same order. It is not safe for concurrent use, and must not be changed from
// inside an event or a loop over a query.
type Grid[T any] struct {
	// OnEnter and OnLeave, if set, are called once for each pair that begins or ceases to see each
	// other. The first argument is the one that was added, moved or removed. Leaves come first.
	OnEnter, OnLeave func(subject, other *Entity[T])

	size, margin int64
	entities     []*Entity[T]
	table        table[T]
}

// New makes an empty grid. An entity changes cell only once it is margin past the border, so that
// one that walks along a border does not flicker in and out of sight. New panics unless cellSize
// is positive and margin is not negative.
func New[T any](cellSize, margin int32) *Grid[T] {
	if cellSize <= 0 || margin < 0 {
		panic("aoi: the cell size must be positive and the margin not negative")
	}
	g := &Grid[T]{size: int64(cellSize), margin: int64(margin)}
	g.table.fit(nil)
	return g
}

// Len is the number of entities.
func (g *Grid[T]) Len() int { return len(g.entities) }

// CellAt is the cell that holds a position.
func (g *Grid[T]) CellAt(at Point) Cell {
	return Cell{int32(floorDiv(int64(at.X), g.size)), int32(floorDiv(int64(at.Y), g.size))}
}

// Add puts a new entity on the grid.
func (g *Grid[T]) Add(value T, at Point) *Entity[T] {
	e := &Entity[T]{Value: value, at: at, cell: g.CellAt(at), index: len(g.entities)}
	g.entities = append(g.entities, e)
	g.table.link(e)
	g.table.fit(g.entities)
	g.announce(g.OnEnter, e, e.cell, nil)
	return e
}

// Move takes an entity any distance, and allocates nothing. It ignores one that was removed.
func (g *Grid[T]) Move(e *Entity[T], to Point) {
	if e.index < 0 {
		return
	}
	e.at = to
	before, after := e.cell, Cell{g.follow(e.cell.X, to.X), g.follow(e.cell.Y, to.Y)}
	if after == before {
		return
	}
	g.table.unlink(e)
	e.cell = after
	g.table.link(e)
	g.announce(g.OnLeave, e, before, &after)
	g.announce(g.OnEnter, e, after, &before)
}

// Remove takes an entity off the grid. It ignores one that was removed already.
func (g *Grid[T]) Remove(e *Entity[T]) {
	if e.index < 0 {
		return
	}
	last := len(g.entities) - 1
	g.entities[e.index] = g.entities[last]
	g.entities[e.index].index = e.index
	g.entities[last], e.index = nil, -1
	g.entities = g.entities[:last]
	if last < cap(g.entities)/4 {
		g.entities = append([]*Entity[T](nil), g.entities...)
	}
	g.table.unlink(e)
	g.table.fit(g.entities)
	g.announce(g.OnLeave, e, e.cell, nil)
}

// follow gives, along one axis, the cell of an entity that was in cell and is now at position.
func (g *Grid[T]) follow(cell, position int32) int32 {
	offset := int64(position) - int64(cell)*g.size
	if -g.margin <= offset && offset < g.size+g.margin {
		return cell
	}
	return int32(floorDiv(int64(position), g.size))
}

// announce pairs e with each other entity that is seen from centre, but not from except.
func (g *Grid[T]) announce(event func(subject, other *Entity[T]), e *Entity[T], centre Cell, except *Cell) {
	if event == nil {
		return
	}
	for other := range g.Around(centre) {
		if other != e && (except == nil || !except.Sees(other.cell)) {
			event(e, other)
		}
	}
}
