package walls

const (
	// maxPairs bounds the neighbours that one body finds, so that a thousand on one spot cost no more than a thousand apart.
	maxPairs = 24
	// passes is how often a step goes through the overlaps.
	passes = 3
)

// crowd finds which bodies are near each other. It keeps only memory from one step to the next.
type crowd struct {
	pairs []pair
	// cells has the first body of each cell, and next the one after each body: its index plus one, or 0.
	cells, next []int32
}

type pair struct{ a, b *Body }

// pair lists the bodies that collide and whose sights overlap. Its grid wraps round, so it needs no bounds.
func (c *crowd) pair(bodies []*Body) {
	var count, sights int64
	for _, b := range bodies {
		if b.Radius > 0 {
			count, sights = count+1, sights+b.sight
		}
	}
	if c.pairs = c.pairs[:0]; count < 2 {
		return
	}
	shift, side := 0, int64(4)
	for 1<<shift < 3*sights/(2*count) {
		shift++
	}
	for side*side < 2*count {
		side *= 2
	}
	c.cells, c.next = append(c.cells[:0], make([]int32, side*side)...), append(c.next[:0], make([]int32, len(bodies))...)
	for i, b := range bodies {
		if b.Radius > 0 {
			cell := &c.cells[b.place.y>>shift&(side-1)*side+b.place.x>>shift&(side-1)]
			c.next[i], *cell = *cell, int32(i+1)
		}
	}
	for i, a := range bodies {
		if a.Radius <= 0 {
			continue
		}
		// Of two bodies, the one that sees further finds the other.
		near, full := box{a.place, a.place}.grown(2*a.sight), len(c.pairs)+maxPairs
		left, top := near.low.x>>shift, near.low.y>>shift
		for y := top; y <= min(near.high.y>>shift, top+side-1); y++ {
			for x := left; x <= min(near.high.x>>shift, left+side-1); x++ {
				for j := int(c.cells[y&(side-1)*side+x&(side-1)]) - 1; j >= 0 && len(c.pairs) < full; j = int(c.next[j]) - 1 {
					b := bodies[j]
					if (b.sight < a.sight || b.sight == a.sight && j < i) && b.place.minus(a.place).shorter(a.sight+b.sight) && a.collides(b) {
						c.pairs = append(c.pairs, pair{a, b})
					}
				}
			}
		}
	}
}

// separate pushes overlapping bodies apart, the smaller one further. Each push sees those before it, so none overshoots.
func (c *crowd) separate() {
	for range passes {
		for _, pair := range c.pairs {
			a, b := pair.a, pair.b
			apart, reach := b.place.minus(a.place), (a.radius()+b.radius())*fine
			if !apart.shorter(reach) || a.Fixed && b.Fixed {
				continue
			}
			depth := reach - apart.length()
			if apart == (vector{}) {
				apart = octagon(int(a.id%sectors+b.id%sectors)%sectors, fine)
			}
			share := depth * b.radius() * fine / reach
			// One that only stands its ground gives way rather than let the other sink far into it.
			switch give := max(0, depth-reach/16) / 2; {
			case a.Fixed:
				share = 0
			case b.Fixed:
				share = depth
			case a.holds(b):
				share = give
			case b.holds(a):
				share = depth - give
			}
			length := apart.length()
			a.place, b.place = a.place.minus(apart.times(share).over(length)), b.place.plus(apart.times(depth-share).over(length))
		}
	}
}
