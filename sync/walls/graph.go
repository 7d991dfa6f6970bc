package walls

import (
	"math"
	"slices"
	"sync"
)

// A shortest path is straight except where it bends round a corner. So a graph's nodes are the points of an octagon round each
// corner that juts out, and its links are the clear lines that graze both their ends. To keep all work local, no link is longer
// than the graph's reach. Longer lines go by hubs: nodes in the open, spread so that every place is near one.
type graph struct {
	radius int64
	area   box
	reach  int64
	nodes  []node
	grid   grid
	links  [][]link // By node.
	gates  []gate
	rooms  int32
	// searches keeps their memory for the next.
	searches sync.Pool
}

type node struct {
	at     vector
	sector int // Which of its octagon's points it is, or hub.
	// room is the same for nodes that are joined with every door closed.
	room int32
	// marks is how far it is from each landmark.
	marks [landmarks]int64
}

type link struct {
	to   int32
	gate int32 // Its index, or −1.
	cost int64
}

// gate is a link that some doors block.
type gate struct {
	from, to int32
	doors    []int32
}

func (g *gate) isOpen(open []bool) bool {
	return !slices.ContainsFunc(g.doors, func(door int32) bool { return !open[door] })
}

const (
	sectors = 8
	hub     = -1
	// hubsPerReach and cornersPerHub trade the number of links for the number of nodes on a path.
	hubsPerReach  = 3
	cornersPerHub = 3
	landmarks     = 4
)

// compass has the directions in which an octagon's sides face. Its point n lies between sides n and n+1.
var compass = [sectors + 1]vector{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}}

// octagon gives a point of the smallest one that holds a circle.
func octagon(sector int, radius int64) vector {
	straight, slanted := compass[(sector+1)&^1], compass[sector|1]
	return straight.times(radius).plus(slanted.minus(straight).times(radius*27146/65536 + 1)) // tan 22.5°
}

// grazes reports whether the line from a node to a place passes its octagon without cutting it.
func (g *graph) grazes(n *node, place vector) bool {
	line := place.minus(n.at)
	return n.sector == hub || sign(line.dot(compass[n.sector]))*sign(line.dot(compass[n.sector+1])) <= 0 || line.shorter(g.radius+2)
}

// wraps reports whether a path bends round a node's corner, so that it could hardly do without the node.
func (g *graph) wraps(n *node, before, after vector) bool {
	in, out := n.at.minus(before), after.minus(n.at)
	return n.sector != hub && max(in.extent(), out.extent()) <= maxStride && g.grazes(n, before) && g.grazes(n, after) &&
		sign(in.cross(compass[n.sector].plus(compass[n.sector+1])))*sign(in.cross(out)) < 0
}

type graphKey struct {
	bounds  box
	radius  int64
	lower   int // How many of the walls' heights it passes over.
	ignores uint32
}

func (p *probe) graph() *graph {
	lower, _ := slices.BinarySearch(p.heights, p.z+1)
	own := *p
	return p.graphs.get(graphKey{p.bounds, p.radius, lower, p.ignores}, func() *graph { return newGraph(own) })
}

func newGraph(p probe) *graph {
	open, closed := p, p
	open.open, closed.open = slices.Repeat([]bool{true}, len(p.doors)), make([]bool, len(p.doors))
	around := p.area.grown(2*p.radius + 2)
	g := &graph{radius: p.radius, area: box{p.bounds.clamp(around.low), p.bounds.clamp(around.high)}}
	g.addCorners(&open, &closed)
	size := g.area.high.minus(g.area.low)
	spacing := max(root(size.x*size.y/int64(len(g.nodes)/cornersPerHub+16)), size.extent()/1024, 2*p.radius)
	g.reach = hubsPerReach * spacing
	g.addHubs(&open, &closed, spacing)
	places := make([]swath, len(g.nodes))
	for i, n := range g.nodes {
		places[i] = square(n.at, 0)
	}
	g.grid = newGrid(g.area, places)
	g.addLinks(&open, &closed)
	for landmark := range landmarks {
		g.addLandmark(landmark)
	}
	return g
}

func (g *graph) addCorners(open, closed *probe) {
	seen := map[node]bool{}
	var near []int32
	for i := range closed.edges {
		e := &closed.edges[i]
		if !closed.meets(e.solid) {
			continue
		}
		// The edges that leave a corner hide the sectors that they lean towards. At a seam in a flat wall, that is all of them.
		hidden := 0
		near = closed.near(square(e.from, 0), near[:0])
		for _, number := range near {
			other := &closed.edges[number]
			if !other.box.holds(e.from) || other.side(e.from) != 0 || other.solid != e.solid && !open.meets(other.solid) {
				continue
			}
			for _, way := range [2]vector{other.from.minus(e.from), other.to.minus(e.from)} {
				for sector := range sectors {
					if way != (vector{}) && way.dot(compass[sector]) >= 0 && way.dot(compass[sector+1]) >= 0 {
						hidden |= 1 << sector
					}
				}
			}
		}
		for sector := range sectors {
			if n := (node{at: e.from.plus(octagon(sector, g.radius)), sector: sector}); hidden>>sector&1 == 0 && !seen[n] && open.fits(n.at) {
				g.nodes, seen[n] = append(g.nodes, n), true
			}
		}
	}
}

// addHubs lays a lattice, and then adds to it wherever a place beside a wall sees no hub nearby.
func (g *graph) addHubs(open, closed *probe, spacing int64) {
	size, corners := g.area.high.minus(g.area.low), len(g.nodes)
	columns, rows := size.x/spacing+1, size.y/spacing+1
	cells := map[vector][]vector{}
	add := func(at vector) {
		cell := at.minus(g.area.low).over(spacing)
		g.nodes, cells[cell] = append(g.nodes, node{at: at, sector: hub}), append(cells[cell], at)
	}
	for row := range rows + 1 {
		for column := range columns + 1 {
			if at := g.area.low.plus(vector{size.x * column / columns, size.y * row / rows}); open.fits(at) {
				add(at)
			}
		}
	}
	cover := func(at vector) {
		for i := range int64(9) {
			for _, other := range cells[at.minus(g.area.low).over(spacing).plus(vector{i%3 - 1, i/3 - 1})] {
				if other.minus(at).shorter(spacing) && closed.clear(at, other) {
					return
				}
			}
		}
		add(at)
	}
	for i := range closed.edges {
		e := &closed.edges[i]
		step := e.to.minus(e.from)
		pieces := 2*step.extent()/spacing + 1
		for piece := range 2 * pieces {
			beside := e.from.plus(step.times(piece | 1).over(2 * pieces))
			if at := e.pushOut(beside, piece%2*2-1, g.radius); closed.meets(e.solid) && open.fits(at) {
				cover(at)
			}
		}
	}
	for i := range corners {
		cover(g.nodes[i].at)
	}
}

func (g *graph) addLinks(open, closed *probe) {
	g.links = make([][]link, len(g.nodes))
	rooms := newSets(len(g.nodes))
	var near, blockers []int32
	for i := range g.nodes {
		a, from := &g.nodes[i], int32(i)
		near = g.grid.gather(square(a.at, g.reach), near[:0])
		for _, to := range near {
			b := &g.nodes[to]
			if to <= from || !b.at.minus(a.at).shorter(g.reach) || !g.grazes(a, b.at) || !g.grazes(b, a.at) || !open.clear(a.at, b.at) {
				continue
			}
			gated := int32(-1)
			if len(closed.doors) == 0 || closed.clear(a.at, b.at) {
				rooms.join(from, to)
			} else {
				var doors []int32
				blockers = closed.blockers(a.at, b.at, blockers[:0])
				for _, number := range blockers {
					if door := closed.edges[number].door; door >= 0 {
						doors = append(doors, door)
					}
				}
				gated, g.gates = int32(len(g.gates)), append(g.gates, gate{from, to, slices.Compact(doors)})
			}
			g.join(from, to, gated)
		}
	}
	// A node in a nook may graze nothing. It still belongs to the room of those that it sees.
	for i := range g.nodes {
		a, from := g.nodes[i].at, int32(i)
		near = g.grid.gather(square(a, g.reach/hubsPerReach), near[:0])
		for _, to := range near {
			if b := g.nodes[to].at; rooms.find(from) != rooms.find(to) && closed.clear(a, b) {
				rooms.join(from, to)
				g.join(from, to, -1)
			}
		}
	}
	for i := range g.nodes {
		if first := rooms.find(int32(i)); first == int32(i) {
			g.nodes[i].room, g.rooms = g.rooms, g.rooms+1
		} else {
			g.nodes[i].room = g.nodes[first].room
		}
	}
}

func (g *graph) join(a, b, gate int32) {
	cost := g.nodes[a].at.distance(g.nodes[b].at)
	g.links[a], g.links[b] = append(g.links[a], link{b, gate, cost}), append(g.links[b], link{a, gate, cost})
}

// addLandmark measures from the node that lies furthest towards one corner of the map, in each part of it, with all doors open.
func (g *graph) addLandmark(landmark int) {
	var starts, next queue
	for i := range g.nodes {
		starts.push(-g.nodes[i].at.dot(compass[2*landmark+1]), int32(i))
		g.nodes[i].marks[landmark] = math.MaxInt64
	}
	done := make([]bool, len(g.nodes))
	reach := func(n int32, cost int64) {
		if mark := &g.nodes[n].marks[landmark]; !done[n] && cost < *mark {
			*mark = cost
			next.push(cost, n)
		}
	}
	for len(starts) > 0 {
		for reach(starts.pop(), 0); len(next) > 0; {
			if n := next.pop(); !done[n] {
				done[n] = true
				for _, l := range g.links[n] {
					reach(l.to, g.nodes[n].marks[landmark]+l.cost)
				}
			}
		}
	}
}

// regions gives each room a number, which is the same for rooms that open doors join.
func (g *graph) regions(open []bool) []int32 {
	regions := newSets(int(g.rooms))
	for i := range g.gates {
		if gate := &g.gates[i]; gate.isOpen(open) {
			regions.join(g.nodes[gate.from].room, g.nodes[gate.to].room)
		}
	}
	for room := range g.rooms {
		regions[room] = regions.find(room)
	}
	return regions
}

// sets is a union-find, in which a set goes by its least member.
type sets []int32

func newSets(count int) sets {
	s := make(sets, count)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

func (s sets) find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s sets) join(a, b int32) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}
