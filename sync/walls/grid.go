package walls

// grid files numbered things by the square cells that they touch, so that a query costs little however large the map is.
type grid struct {
	low           vector
	shift         int // A cell's side is 1<<shift.
	columns, rows int64
	starts        []int32 // Where each cell's things begin in items.
	items         []item
}

// item has its thing's box, so that a query passes most things over without fetching them from memory.
type item struct {
	number    int32
	low, high Point
}

func (i *item) overlaps(b *box) bool {
	return int64(i.low.X) <= b.high.x && b.low.x <= int64(i.high.X) && int64(i.low.Y) <= b.high.y && b.low.y <= int64(i.high.Y)
}

// swath is all within a margin of a line, or of the box that has the line as its diagonal.
type swath struct {
	from, to vector
	margin   int64
	isBox    bool
}

func square(middle vector, reach int64) swath { return swath{middle, middle, reach, true} }

// newGrid has about a cell for each thing, and some to spare, so that a map with few walls has open cells.
func newGrid(area box, things []swath) grid {
	g, size := grid{low: area.low}, area.high.minus(area.low)
	for ; ; g.shift++ {
		if g.columns, g.rows = size.x>>g.shift+1, size.y>>g.shift+1; g.columns*g.rows <= int64(2*len(things)+min(32*len(things), 1024)+1) {
			break
		}
	}
	file := func(in func(cell int64, thing int)) {
		for i := len(things) - 1; i >= 0; i-- {
			for row, last := g.rowsOf(things[i]); row <= last; row++ {
				for cell, end := g.cellsOf(things[i], row); cell < end; cell++ {
					in(cell, i)
				}
			}
		}
	}
	g.starts = make([]int32, g.columns*g.rows+1)
	file(func(cell int64, _ int) { g.starts[cell]++ })
	for cell := range len(g.starts) - 1 {
		g.starts[cell+1] += g.starts[cell]
	}
	g.items = make([]item, g.starts[len(g.starts)-1])
	file(func(cell int64, thing int) {
		g.starts[cell]--
		around := boxOf(things[thing].from, things[thing].to)
		g.items[g.starts[cell]] = item{int32(thing), around.low.point(), around.high.point()}
	})
	return g
}

func (g *grid) rowsOf(s swath) (first, last int64) {
	return max((min(s.from.y, s.to.y)-s.margin-g.low.y)>>g.shift, 0), min((max(s.from.y, s.to.y)+s.margin-g.low.y)>>g.shift, g.rows-1)
}

func (g *grid) cellsOf(s swath, row int64) (first, end int64) {
	left, right := min(s.from.x, s.to.x), max(s.from.x, s.to.x)
	if step := s.to.minus(s.from); !s.isBox && step.y != 0 && right-left > 1<<g.shift {
		// The floats only rule out cells that are over a unit too far, so no result depends on their rounding.
		slope, top := float64(step.x)/float64(step.y), g.low.y+row<<g.shift-s.from.y
		a, b := slope*float64(top-s.margin), slope*float64(top+1<<g.shift+s.margin)
		left, right = max(left, s.from.x+int64(min(a, b))-2), min(right, s.from.x+int64(max(a, b))+2)
	}
	first = min(max((left-s.margin-g.low.x)>>g.shift, 0), g.columns)
	end = max(min((right+s.margin-g.low.x)>>g.shift+1, g.columns), first)
	return row*g.columns + first, row*g.columns + end
}

// inRow lists the things in one row's cells of a swath. One that is in several cells comes several times.
func (g *grid) inRow(s swath, row int64) []item {
	first, end := g.cellsOf(s, row)
	return g.items[g.starts[first]:g.starts[end]]
}

// at lists the things in a point's cell.
func (g *grid) at(p vector) []item {
	column, row := (p.x-g.low.x)>>g.shift, (p.y-g.low.y)>>g.shift
	if column < 0 || column >= g.columns || row < 0 || row >= g.rows {
		return nil
	}
	cell := row*g.columns + column
	return g.items[g.starts[cell]:g.starts[cell+1]]
}

// gather appends the things in all of a swath's cells.
func (g *grid) gather(s swath, to []int32) []int32 {
	for row, last := g.rowsOf(s); row <= last; row++ {
		for _, thing := range g.inRow(s, row) {
			to = append(to, thing.number)
		}
	}
	return to
}
