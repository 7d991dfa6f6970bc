package walls

import (
	"cmp"
	"slices"
)

// DefaultBudget is a few milliseconds of path searches.
const DefaultBudget = 200_000

// Space is bodies on a Map. They slide along its walls, push each other apart, and walk where they are told.
// All that a step depends on is in Save, besides the walls, the bounds, the rate and the Budget.
type Space struct {
	// Budget is the Work that path searches may take in a step. Bodies take turns, and wait for a later step once it is spent.
	Budget int

	walls  *Map
	rate   int64
	bodies []*Body // By id.
	steps  int64
	debt   int64  // What searches took beyond the budget.
	served uint32 // The last body that got a search.

	events []Event
	// probe is the last that was made, for circles like probed. A body is usually like the one before it.
	probe  probe
	probed Circle
}

// Event says that a body's walk has ended.
type Event struct {
	Body uint32
	Kind EventKind
}

// EventKind tells events apart.
type EventKind int32

const (
	// Arrived is for a body that is at its goal, or as near as those that came before it allow.
	// One that chases arrives each time that it catches up.
	Arrived EventKind = iota
	// Unreachable is for a body that has come as near as the walls allow, has been held up for ten seconds, or whose target is gone.
	Unreachable
)

// NewSpace returns a Space with no bodies.
func NewSpace(m *Map, stepsPerSecond int) *Space {
	return &Space{Budget: DefaultBudget, walls: m, rate: int64(max(stepsPerSecond, 1))}
}

// Map gives its walls, with the doors as they are now.
func (s *Space) Map() *Map { return s.walls }

// SetDoor opens or closes a door, and reports whether there is one of that name. Bodies then look for new paths.
func (s *Space) SetDoor(door string, open bool) bool {
	changed, exists := s.walls.WithDoor(door, open)
	if changed != s.walls {
		for _, b := range s.bodies {
			if b.walks() {
				b.lost, b.record = true, noRecord
			}
		}
	}
	s.walls = changed
	return exists
}

func (s *Space) find(id uint32) (int, bool) {
	return slices.BinarySearchFunc(s.bodies, id, func(b *Body, id uint32) int { return cmp.Compare(b.id, id) })
}

// Add puts a copy of a body in, in place of any with that id.
func (s *Space) Add(id uint32, body Body) *Body {
	s.Remove(id)
	i, _ := s.find(id)
	body.id, body.gone, body.target, body.path = id, false, nil, slices.Clone(body.path)
	s.bodies = slices.Insert(s.bodies, i, &body)
	return &body
}

// Remove takes a body out, if it is there.
func (s *Space) Remove(id uint32) {
	if i, found := s.find(id); found {
		s.bodies[i].gone = true
		s.bodies = slices.Delete(s.bodies, i, i+1)
	}
}

// Body finds one by its id, or gives nil.
func (s *Space) Body(id uint32) *Body {
	if i, found := s.find(id); found {
		return s.bodies[i]
	}
	return nil
}

// Bodies lists them by id. Add and Remove change the list.
func (s *Space) Bodies() []*Body { return s.bodies }

// Step moves every body once. None ends in a wall. The next step overwrites the events.
func (s *Space) Step() []Event {
	s.steps, s.events, s.probe = s.steps+1, s.events[:0], s.walls.probe(s.probed)
	crowd := gather(s.bodies)
	defer crowds.Put(crowd)
	for _, b := range s.bodies {
		s.watch(b)
	}
	s.plan()
	for _, b := range s.bodies {
		s.aim(b)
		crowd.join(b)
	}
	crowd.pair()
	for _, pair := range crowd.pairs {
		s.notice(pair.a, pair.b)
		s.notice(pair.b, pair.a)
	}
	for _, b := range s.bodies {
		s.advance(b)
	}
	crowd.separate()
	for _, b := range s.bodies {
		before := b.exact()
		b.moveTo(s.probeOf(b), b.place)
		b.velocity = box{}.grown(b.pace).clamp(b.exact().minus(before))
	}
	return s.events
}

// probeOf lasts until the next call, within a step.
func (s *Space) probeOf(b *Body) *probe {
	if c := &s.probed; c.Radius != b.Radius || c.Z != b.Z || c.Ignores != b.Ignores {
		s.probe, s.probed = s.walls.probe(b.Circle), b.Circle
	}
	return &s.probe
}

// plan finds paths for the bodies that need one, beginning after the last that got one.
func (s *Space) plan() {
	s.debt = max(0, s.debt-int64(s.Budget))
	first, found := s.find(s.served)
	if found {
		first++
	}
	for _, bodies := range [...][]*Body{s.bodies[first:], s.bodies[:first]} {
		for _, b := range bodies {
			if b.lost && !b.resting && s.debt < int64(s.Budget) {
				b.lost, s.served = false, b.id
				s.debt += int64(s.search(b))
			}
		}
	}
}

// search gives a body a path, and returns the work that it took.
func (s *Space) search(b *Body) int {
	goal := b.order.Goal
	if s.probeOf(b).isStraight(vectorOf(b.At), vectorOf(goal)) { // As a chaser's usually is.
		b.leg[0], b.path, b.beyond, b.short = goal, b.leg[:], 0, false
		return straightWork
	}
	path := s.walls.detour(b.Circle, goal)
	b.follow(path.Points)
	b.short = vectorOf(path.Points[len(path.Points)-1]).distance(vectorOf(goal)) > b.nearEnough()
	return path.Work
}

// Touching lists the pairs of bodies that collide and are at most a unit apart. Each has the lower id first, and they are in order.
// In a heap of dozens on one spot, some pairs are left out.
func (s *Space) Touching() (pairs [][2]uint32) {
	crowd := gather(s.bodies)
	defer crowds.Put(crowd)
	for _, b := range s.bodies {
		b.place, b.sight = b.exact(), (b.radius()+1)*fine
		crowd.join(b)
	}
	crowd.pair()
	for _, pair := range crowd.pairs {
		if a, b := pair.a, pair.b; a.place.minus(b.place).shorter((a.radius()+b.radius()+1)*fine + 1) {
			pairs = append(pairs, [2]uint32{min(a.id, b.id), max(a.id, b.id)})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	return pairs
}

func (c *Circle) heeds(b *Body) bool { return c.Ignores>>(b.Layer&(layers-1))&1 == 0 }

// Overlap lists, by id, the bodies that a circle overlaps or touches. Its radius may be any size.
func (s *Space) Overlap(c Circle) (found []*Body) {
	for _, b := range s.bodies {
		if c.heeds(b) && vectorOf(c.At).distance(vectorOf(b.At)) <= (int64(c.Radius)+b.radius())*fine {
			found = append(found, b)
		}
	}
	return found
}

// Hit is what a sweep met first.
type Hit struct {
	Body *Body // Nil if it was a wall.
	Wall int   // Its index in Walls, or −1.
	At   Point // Where the circle's centre has come to.
}

// Sweep gives the first wall or body that a circle meets on its straight way to a place. It passes through the body with the id skip.
func (s *Space) Sweep(c Circle, to Point, skip uint32) (Hit, bool) {
	from, hit := vectorOf(c.At), Hit{Wall: -1, At: to}
	if contact, blocked := s.walls.Sweep(c, to); blocked {
		hit.Wall, hit.At = contact.Wall, contact.At
	}
	step := vectorOf(to).minus(from).stride()
	way, least := segmentOf(from, from.plus(step)), from.distance(vectorOf(hit.At))+1
	for _, b := range s.bodies {
		at, reach := vectorOf(b.At), c.radius()+b.radius()
		if b.id == skip || !c.heeds(b) || !way.box.grown(reach).holds(at) || !way.cuts(at, reach) {
			continue
		}
		ahead, _ := scale(way.along.dot(at.minus(from)), fine, way.length)
		aside, _ := scale(way.side(at), fine, way.length)
		if distance := max(0, ahead-root(max(0, reach*fine*reach*fine-aside*aside))); distance < least {
			hit, least = Hit{b, -1, from.plus(way.along.inward(distance, way.length*fine)).point()}, distance
		}
	}
	return hit, hit.Body != nil || hit.Wall >= 0
}
