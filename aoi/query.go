package aoi

import (
	"iter"
	"slices"
)

// planeSpan is longer than any distance between two points.
const planeSpan = 1 << 33

// All yields every entity.
func (g *Grid[T]) All() iter.Seq[*Entity[T]] { return slices.Values(g.entities) }

// Around yields the entities that are seen from a cell. Around(e.Cell()) is the view of e, itself
// included; sight is mutual, so it is also everyone who sees e.
func (g *Grid[T]) Around(centre Cell) iter.Seq[*Entity[T]] {
	return func(yield func(*Entity[T]) bool) {
		x, y := int64(centre.X), int64(centre.Y)
		g.table.scan(spanOf(x-1, x+1), spanOf(y-1, y+1), yield)
	}
}

// Within yields the entities no farther than radius from a point, however many cells that spans.
func (g *Grid[T]) Within(centre Point, radius int64) iter.Seq[*Entity[T]] {
	return func(yield func(*Entity[T]) bool) {
		g.candidates(centre, radius, func(e *Entity[T]) bool {
			return !centre.Within(e.at, radius) || yield(e)
		})
	}
}

// Overlaps treats each entity as a circle, and yields once each pair that touches or overlaps,
// with the larger first. An entity whose radius is negative takes no part.
func (g *Grid[T]) Overlaps(radius func(T) int32) iter.Seq2[*Entity[T], *Entity[T]] {
	return func(yield func(larger, smaller *Entity[T]) bool) {
		// The larger of a pair finds the smaller, so one giant does not widen everyone's search.
		for _, a := range g.entities {
			ra := int64(radius(a.Value))
			for b := range g.Within(a.at, 2*ra) {
				rb := int64(radius(b.Value))
				smaller := rb < ra || rb == ra && b.index > a.index
				if smaller && rb >= 0 && a.at.Within(b.at, ra+rb) && !yield(a, b) {
					return
				}
			}
		}
	}
}

// candidates yields at least the entities within radius, from the cells that could hold them or,
// where those outnumber the entities, from the whole list.
func (g *Grid[T]) candidates(centre Point, radius int64, yield func(*Entity[T]) bool) {
	if radius < 0 {
		return
	}
	reach := min(radius, planeSpan) + g.margin
	covering := func(position int32) span {
		return spanOf(floorDiv(int64(position)-reach, g.size), floorDiv(int64(position)+reach, g.size))
	}
	columns, rows := covering(centre.X), covering(centre.Y)
	if columns.length() > int64(len(g.entities))/rows.length() {
		g.All()(yield)
		return
	}
	g.table.scan(columns, rows, yield)
}
