package walls

import (
	"math"
	"slices"

	"github.com/douki/douki/internal/prefetch"
)

const (
	// lineWork is the work of testing a line, where looking at a node is 1.
	lineWork     = 16
	straightWork = 3 * lineWork
	// haste, in sixteenths, overrates the distance that is left. A search then looks at far fewer nodes, for a slightly longer path.
	haste = 19
)

// Path is a way round the walls.
type Path struct {
	// Points are where to head for, one after another. There is at least one.
	Points []Point
	// Reaches is false if the goal cannot be reached. The last point is then the nearest place that can.
	Reaches bool
	// Work is what the search cost. It is the same on every machine.
	Work int
}

// Prepare readies the Map for the paths of circles like this one, as the first of them otherwise does.
func (m *Map) Prepare(c Circle) {
	p := m.walker(c)
	p.graph()
}

// walker keeps a point a unit away from walls, as sliding does.
func (m *Map) walker(c Circle) probe {
	p := m.probe(c)
	p.radius = max(p.radius, 1)
	return p
}

// Path finds a short way for a circle, through no gap that is too narrow and no door that is closed.
func (m *Map) Path(c Circle, goal Point) Path {
	if p := m.probe(c); p.isStraight(vectorOf(c.At), vectorOf(goal)) {
		return Path{[]Point{goal}, true, straightWork}
	}
	return m.detour(c, goal)
}

// isStraight reports whether the path to a goal is one line.
func (p *probe) isStraight(at, goal vector) bool {
	if p.radius == 0 && !p.isBare() {
		wide := *p
		wide.radius = 1 // As in walker.
		return wide.isStraight(at, goal)
	}
	return p.bounds.holds(goal) && p.walksStraight(at, goal)
}

// detour is Path for a way that is not straight.
func (m *Map) detour(c Circle, goal Point) Path {
	p, at, wanted := m.walker(c), vectorOf(c.At), vectorOf(goal)
	from, to := p.free(at), p.free(wanted)
	points, work := []vector{to}, straightWork
	if !p.clear(from, to) {
		g := p.graph()
		s, _ := g.searches.Get().(*search)
		if s == nil {
			s = &search{graph: g, visits: make([]visit, len(g.nodes))}
		}
		s.probe, s.work, s.regions = p, work, m.regions.get(g, func() []int32 { return g.regions(m.open) })
		points, work = s.run(from, to, wanted), s.work
		g.searches.Put(s)
	}
	path := Path{Points: make([]Point, 0, len(points)+1), Work: work}
	if from != at && from != points[0] {
		path.Points = append(path.Points, from.point())
	}
	for _, point := range points {
		path.Points = append(path.Points, point.point())
	}
	path.Reaches = points[len(points)-1] == wanted
	return path
}

// search is A* on a graph.
type search struct {
	graph   *graph
	probe   probe
	regions []int32
	work    int

	round  int64
	visits []visit // By node.
	queue  queue
	near   []int32
}

type visit struct {
	round  int64 // The rest is stale unless this is the search's.
	cost   int64 // It is −1 once the node is done.
	parent int32
}

func (s *search) clear(from, to vector) bool {
	s.work += lineWork
	return s.probe.clear(from, to)
}

// around lists the nodes in a square. The next call overwrites the list.
func (s *search) around(at vector, reach int64) []int32 {
	s.near = s.graph.grid.gather(square(s.graph.area.clamp(at), reach), s.near[:0])
	s.work += len(s.near)
	for _, n := range s.near {
		prefetch.Value(&s.graph.nodes[n])
	}
	return s.near
}

func (s *search) region(n int32) int32 { return s.regions[s.graph.nodes[n].room] }

// anchor gives a nearby node that a place has a clear line to, or −1.
func (s *search) anchor(at vector) int32 {
	for _, reach := range [2]int64{s.graph.reach / (2 * hubsPerReach), s.graph.reach} {
		s.queue = s.queue[:0]
		for _, n := range s.around(at, reach) {
			s.queue.push(s.graph.nodes[n].at.minus(at).extent(), n)
		}
		for len(s.queue) > 0 {
			if n := s.queue.pop(); s.clear(at, s.graph.nodes[n].at) {
				return n
			}
		}
	}
	return -1
}

// run gives a path's points. It knows beforehand whether it will get there, so it never floods the map in vain.
func (s *search) run(from, to, wanted vector) []vector {
	first, last := s.anchor(from), s.anchor(to)
	if first < 0 {
		return []vector{s.approach(from, wanted)}
	}
	if last < 0 || s.region(last) != s.region(first) {
		if to, last = s.nearest(from, first, wanted); s.clear(from, to) {
			return []vector{to}
		}
	}
	var nodes []int32
	for n := s.explore(from, to, first, last); n >= 0; n = s.visits[n].parent {
		nodes = append(nodes, n)
	}
	// Hubs only carried a long line, and most can go. So can a corner that the path does not wrap round.
	var points []vector
	for i, n := range slices.Backward(nodes) {
		node, after := &s.graph.nodes[n], to
		if i > 0 {
			after = s.graph.nodes[nodes[i-1]].at
		}
		if s.graph.wraps(node, from, after) || !s.clear(from, after) {
			points, from = append(points, node.at), node.at
		}
	}
	return append(points, to)
}

// explore gives the last node of the path.
func (s *search) explore(from, to vector, first, last int32) int32 {
	g := s.graph
	near, slack := g.reach/hubsPerReach, g.nodes[last].at.distance(to)
	// No path is shorter than the straight line, nor than the difference between its ends' distances from a landmark.
	estimate := func(n int32) int64 {
		least := g.nodes[n].at.distance(to)
		for i, mark := range g.nodes[last].marks {
			least = max(least, g.nodes[n].marks[i]-mark-slack, mark-g.nodes[n].marks[i]-slack)
		}
		return least * haste / 16
	}
	s.round++
	s.queue = s.queue[:0]
	// Most lines from the start never come up, so they are queued untested, as negative numbers.
	s.queue.push(from.distance(g.nodes[first].at)+estimate(first), ^first)
	for _, n := range s.around(from, near) {
		if node := &g.nodes[n]; g.grazes(node, from) {
			s.queue.push(from.distance(node.at)+estimate(n), ^n)
		}
	}
	for end := g.area.clamp(to); ; {
		n := s.queue.pop()
		if n < 0 {
			n = ^n
			if v := &s.visits[n]; v.round == s.round && v.cost < 0 || !s.clear(from, g.nodes[n].at) {
				continue
			}
			s.visits[n] = visit{s.round, from.distance(g.nodes[n].at), -1}
		}
		node, cost := &g.nodes[n], s.visits[n].cost
		if cost < 0 {
			continue
		}
		if n == last || node.at.minus(end).shorter(near) && g.grazes(node, to) && s.clear(node.at, to) {
			return n
		}
		s.visits[n].cost = -1
		s.work += len(g.links[n])
		for _, l := range g.links[n] { // On a large map they have left the cache.
			prefetch.Value(&s.visits[l.to])
			prefetch.Value(&g.nodes[l.to])
		}
		for _, l := range g.links[n] {
			if v := &s.visits[l.to]; (v.round != s.round || cost+l.cost < v.cost) && (l.gate < 0 || g.gates[l.gate].isOpen(s.probe.open)) {
				*v = visit{s.round, cost + l.cost, n}
				s.queue.push(v.cost+estimate(l.to), l.to)
			}
		}
	}
}

// nearest gives the place nearest to a goal that can be reached from a start, and its anchor.
func (s *search) nearest(from vector, first int32, goal vector) (vector, int32) {
	g, least := s.graph, int64(math.MaxInt64)
	var nodes []int32
	// Every place has a node within slack, so the best place has one that is at most so much further than the nearest node.
	slack := 2 * g.reach / hubsPerReach
	for reach := g.reach; ; reach *= 2 {
		nodes = nodes[:0]
		for _, n := range s.around(goal, reach) {
			if s.region(n) == s.region(first) {
				nodes, least = append(nodes, n), min(least, g.nodes[n].at.distance(goal))
			}
		}
		if least <= (reach-slack)*fine {
			break
		}
	}
	best, anchor := from, first
	try := func(start vector) {
		if place := s.approach(start, goal); place.distance(goal) < best.distance(goal) {
			if n := s.anchor(place); n >= 0 && s.region(n) == s.region(first) {
				best, anchor = place, n
			}
		}
	}
	try(from)
	for _, n := range nodes {
		if g.nodes[n].at.distance(goal) <= least+slack*fine {
			try(g.nodes[n].at)
		}
	}
	return best, anchor
}

// approach slides towards a goal for as long as that brings it nearer.
func (s *search) approach(at, goal vector) vector {
	for range maxLegs {
		s.work += 8 * lineWork
		next := s.probe.slide(at, goal.minus(at).stride())
		if next.distance(goal) >= at.distance(goal) {
			break
		}
		at = next
	}
	return at
}
