package walls

import (
	"math/bits"
	"sync"
)

const (
	// maxPairs bounds the neighbours that one body finds, so that a thousand on one spot cost no more than a thousand apart.
	maxPairs = 24
	// maxSize bounds by how much a giant may find more.
	maxSize = 32
	// passes is how often a step goes through the overlaps.
	passes = 3
)

// crowd finds which bodies are near each other. It keeps only memory from one step to the next.
type crowd struct {
	strides []stride
	pairs   []pair
	// bodies are those that have joined, cell by cell, and starts is where each cell's begin. The grid wraps round, so it needs no bounds.
	bodies, joined []member
	starts         []int32
	side           int64
	shift          int
	// common is the longest sight that is not unusual.
	common int64
}

// crowds are shared by the spaces, so that many small ones take turns with memory that is in the cache.
var crowds = sync.Pool{New: func() any { return new(crowd) }}

// gather lends each body an empty stride, until the crowd is put back.
func gather(bodies []*Body) *crowd {
	c := crowds.Get().(*crowd)
	c.strides = append(c.strides[:0], make([]stride, len(bodies))...)
	for i, b := range bodies {
		b.stride = &c.strides[i]
	}
	return c
}

// member has what the search reads of a body, so that it need not wait for the rest.
type member struct {
	body  *Body
	place vector
	sight int64
}

type pair struct{ a, b *Body }

// pair lists the bodies that collide and whose sights overlap.
func (c *crowd) pair() {
	c.file()
	c.pairs = c.pairs[:0]
	for i := range c.bodies {
		c.search(int32(i))
	}
}

// join adds a body for the next call of pair, with its place and sight as they are now.
func (c *crowd) join(b *Body) {
	if b.Radius > 0 {
		c.joined = append(c.joined, member{b, b.place, b.sight})
	}
}

func (c *crowd) file() {
	count, mean := int64(len(c.joined)), int64(0)
	for i := range c.joined {
		mean += c.joined[i].sight
	}
	mean /= max(count, 1)
	for c.side = 4; c.side*c.side < 2*count; {
		c.side *= 2
	}
	c.shift, c.common = bits.Len64(uint64(max(mean, 1)-1)), 0
	c.starts, c.bodies = append(c.starts[:0], make([]int32, c.side*c.side+1)...), append(c.bodies[:0], c.joined...)
	start := func(m member) *int32 {
		return &c.starts[m.place.y>>c.shift&(c.side-1)*c.side+m.place.x>>c.shift&(c.side-1)]
	}
	for _, m := range c.joined {
		if *start(m)++; m.sight <= 2*mean {
			c.common = max(c.common, m.sight)
		}
	}
	for cell := range c.side * c.side {
		c.starts[cell+1] += c.starts[cell]
	}
	for _, m := range c.joined {
		*start(m)--
		c.bodies[*start(m)] = m
	}
	c.joined = c.joined[:0]
}

// search pairs a body with those before it. One with an unusual sight instead finds all that see less.
func (c *crowd) search(i int32) {
	a, limit := c.bodies[i], i
	rank := max(a.sight, c.common)
	size := int(min(rank/c.common, maxSize))
	full := len(c.pairs) + maxPairs*size*size
	if rank > c.common {
		limit = int32(len(c.bodies))
	}
	near := box{a.place, a.place}.grown(a.sight + rank)
	left, top := near.low.x>>c.shift, near.low.y>>c.shift
	for y := range min(near.high.y>>c.shift-top+1, c.side) {
		row := c.starts[(top+y)&(c.side-1)*c.side:]
		for x, rest := left&(c.side-1), min(near.high.x>>c.shift-left+1, c.side); rest > 0; x, rest = 0, rest-(c.side-x) {
			for j := row[x]; j < min(row[min(x+rest, c.side)], limit); j++ {
				b := &c.bodies[j]
				if b.place.minus(a.place).shorter(a.sight+b.sight) && (b.sight < rank || b.sight == rank && j < i) && a.body.collides(b.body) {
					if c.pairs = append(c.pairs, pair{a.body, b.body}); len(c.pairs) == full {
						return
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
