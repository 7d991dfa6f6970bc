package world

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	// Two bodies begin to touch within the first gap, and go on within the second, so that a jostling crowd is not news on every tick.
	touchGap, partGap = 2, 8
	touchCellSize     = 128
	// areaCells is how many cells the longer side of a map has in the index of its areas.
	areaCells = 64
)

// senses tells the rules who has entered or left an area, and who has touched. It follows each entity's whole way
// through a tick, so that nothing fast skips a thin area or a small body.
type senses struct {
	world        *World
	areas, touch bool // Whether the rules listen.
	changed      []*entity

	index    map[aoi.Cell][]int // Of the objects, in order.
	cellSize int32
	outlines map[int]*walls.Map // Each object's, once needed.

	grid     *aoi.Grid[*entity]
	touching map[[2]wire.EntityID]bool
}

// sensed is an entity as the senses last knew it.
type sensed struct {
	from    aoi.Point
	inside  []int
	spot    *aoi.Entity[*entity]
	changed bool
}

func (s *senses) init(w *World) {
	s.world, s.touch = w, w.rules.Touched != nil
	s.grid, s.outlines, s.index = aoi.New[*entity](touchCellSize, 0), map[int]*walls.Map{}, map[aoi.Cell][]int{}
	if w.rules.EnteredArea == nil && w.rules.LeftArea == nil {
		return
	}
	boxes, all := map[int][2]aoi.Point{}, [2]aoi.Point{}
	for i, o := range w.config.Map.Objects {
		if o.Area {
			boxes[i] = boxAround(o.Points)
			all = boxAround([][2]int32{{all[0].X, all[0].Y}, {all[1].X, all[1].Y}, {boxes[i][0].X, boxes[i][0].Y}, {boxes[i][1].X, boxes[i][1].Y}})
		}
	}
	s.areas, s.cellSize = len(boxes) > 0, max(w.config.CellSize/4, max(all[1].X-all[0].X, all[1].Y-all[0].Y)/areaCells, 1)
	for _, i := range slices.Sorted(maps.Keys(boxes)) {
		s.eachCell(boxes[i], func(cell aoi.Cell) { s.index[cell] = append(s.index[cell], i) })
	}
}

func boxAround(points [][2]int32) [2]aoi.Point {
	low := aoi.Point{X: points[0][0], Y: points[0][1]}
	high := low
	for _, p := range points {
		low, high = aoi.Point{X: min(low.X, p[0]), Y: min(low.Y, p[1])}, aoi.Point{X: max(high.X, p[0]), Y: max(high.Y, p[1])}
	}
	return [2]aoi.Point{low, high}
}

func (s *senses) eachCell(box [2]aoi.Point, visit func(aoi.Cell)) {
	for y := int64(box[0].Y / s.cellSize); y <= int64(box[1].Y/s.cellSize); y++ {
		for x := int64(box[0].X / s.cellSize); x <= int64(box[1].X/s.cellSize); x++ {
			visit(aoi.Cell{X: int32(x), Y: int32(y)})
		}
	}
}

// concern reports whether even a point needs following.
func (s *senses) concern(e *entity) bool { return s.areas || s.touch && e.Slot != 0 }

// note is for an entity with a body that has come, gone, moved or changed size.
func (s *senses) note(e *entity) {
	if (s.areas || s.touch) && !e.body.changed {
		e.body.changed, s.changed = true, append(s.changed, e)
	}
}

// look gives what there is to tell since the last look. The rules may change the world, so they hear of it afterwards.
func (s *senses) look() (news []func()) {
	if len(s.changed) == 0 {
		return nil
	}
	for _, e := range s.changed {
		if !e.inWorld() || !e.body.from.Within(e.At, int64(s.world.config.CellSize)) {
			e.body.from = e.At // Clients draw it as a jump too.
		}
		if s.areas {
			news = s.cross(e, news)
		}
		if s.touch {
			s.track(e)
		}
	}
	if s.touch {
		news = s.meet(news)
	}
	for _, e := range s.changed {
		e.body.from, e.body.changed = e.At, false
	}
	s.changed = emptied(s.changed)
	return news
}

func (s *senses) report() {
	for _, tell := range s.look() {
		tell()
	}
}

func (s *senses) cross(e *entity, news []func()) []func() {
	var room [8]int
	near, from := append(room[:0], e.body.inside...), e.body.from
	if e.inWorld() {
		s.eachCell(boxAround([][2]int32{{from.X, from.Y}, {e.At.X, e.At.Y}}), func(cell aoi.Cell) { near = append(near, s.index[cell]...) })
	}
	slices.Sort(near)
	var left, passed, entered []int
	for _, i := range slices.Compact(near) {
		was, is := slices.Contains(e.body.inside, i), e.inWorld() && s.outline(i).Contains(e.At, 0)
		switch {
		case was && !is:
			left = append(left, i)
		case is && !was:
			entered = append(entered, i)
		case !is && !s.outline(i).Clear(walls.Circle{At: from}, e.At):
			passed = append(passed, i)
		}
	}
	tell := func(hook func(Entity, Object), i int) {
		if hook != nil {
			news = append(news, func() { hook(e.Entity, s.world.config.Map.Objects[i]) })
		}
	}
	rules := &s.world.rules
	for _, i := range left {
		e.body.inside = slices.DeleteFunc(e.body.inside, func(other int) bool { return other == i })
		tell(rules.LeftArea, i)
	}
	for _, i := range passed {
		tell(rules.EnteredArea, i)
		tell(rules.LeftArea, i)
	}
	for _, i := range entered {
		e.body.inside = append(e.body.inside, i)
		tell(rules.EnteredArea, i)
	}
	return news
}

func (s *senses) outline(object int) *walls.Map {
	if s.outlines[object] == nil {
		s.outlines[object], _ = walls.New([]walls.Wall{{Points: s.world.config.Map.Objects[object].Points}}) // One out of range encloses nothing.
	}
	return s.outlines[object]
}

// track keeps the grid to those that can touch: the players, and all that have a radius.
func (s *senses) track(e *entity) {
	switch b, belongs := e.body, e.inWorld() && (e.Slot != 0 || e.body.Radius > 0); {
	case belongs && b.spot == nil:
		b.spot = s.grid.Add(e, e.At)
	case belongs:
		s.grid.Move(b.spot, e.At)
	case b.spot != nil:
		s.grid.Remove(b.spot)
		b.spot = nil
	}
}

func (s *senses) meet(news []func()) []func() {
	reach := func(e *entity) int32 {
		return int32(min(float64(e.body.Radius)+partGap+distance(e.body.from, e.At), math.MaxInt32))
	}
	touching := make(map[[2]wire.EntityID]bool, len(s.touching))
	var met [][2]*entity
	for first, second := range s.grid.Overlaps(reach) {
		a, b := first.Value, second.Value
		if a.ID > b.ID {
			a, b = b, a
		}
		pair, size := [2]wire.EntityID{a.ID, b.ID}, int64(a.body.Radius+b.body.Radius)
		begins := size > 0 && !s.touching[pair] && closestApproach(a, b) <= float64(size+touchGap)
		if begins {
			met = append(met, [2]*entity{a, b})
		}
		if (begins || s.touching[pair]) && a.At.Within(b.At, size+partGap) {
			touching[pair] = true
		}
	}
	s.touching = touching
	// An arrow that passes two in one tick meets the nearer first.
	gapBefore := func(pair [2]*entity) float64 { return distance(pair[0].body.from, pair[1].body.from) }
	slices.SortFunc(met, func(p, q [2]*entity) int {
		return cmp.Or(cmp.Compare(gapBefore(p), gapBefore(q)), cmp.Compare(p[0].ID, q[0].ID), cmp.Compare(p[1].ID, q[1].ID))
	})
	for _, pair := range met {
		news = append(news, func() {
			if a, b := pair[0], pair[1]; a.inWorld() && b.inWorld() { // A coin that two reach at once goes to one.
				s.world.rules.Touched(a.Entity, b.Entity)
			}
		})
	}
	return news
}

// closestApproach takes both to have moved evenly through the tick.
func closestApproach(a, b *entity) float64 {
	start, end := offsetBetween(a.body.from, b.body.from), offsetBetween(a.At, b.At)
	way, share := end.plus(start, -1), 0.0
	if length := way.dot(way); length > 0 {
		share = min(max(-start.dot(way)/length, 0), 1)
	}
	nearest := start.plus(way, share)
	return math.Sqrt(nearest.dot(nearest))
}

type offset struct{ x, y float64 }

func offsetBetween(from, to aoi.Point) offset {
	return offset{float64(to.X) - float64(from.X), float64(to.Y) - float64(from.Y)}
}

func (v offset) plus(w offset, times float64) offset { return offset{v.x + w.x*times, v.y + w.y*times} }
func (v offset) dot(w offset) float64                { return v.x*w.x + v.y*w.y }
func (v offset) cross(w offset) float64              { return v.x*w.y - v.y*w.x }

// from gives the point that is some multiple of the offset away from another.
func (v offset) from(p aoi.Point, times float64) aoi.Point {
	along := func(start int32, step float64) int32 {
		return int32(min(max(int64(start)+int64(math.RoundToEven(step*times)), math.MinInt32), math.MaxInt32))
	}
	return aoi.Point{X: along(p.X, v.x), Y: along(p.Y, v.y)}
}
