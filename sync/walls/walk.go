package walls

const (
	// checkEvery is how many steps pass between two looks at whether a body's path still holds.
	checkEvery = 8
	// giveUpSeconds is how long a body may get no nearer.
	giveUpSeconds = 10
	// leastGap is as near as a chaser must come. Two bodies that touch can be over a unit apart, once their places are rounded.
	leastGap = 2
)

// walk is how far a body has come with its order.
type walk struct {
	path []Point
	// beyond is the path's length after its first point.
	beyond int64
	// lost is set while it waits for a search. It keeps to its old path meanwhile.
	lost bool
	// short is set if its path ends too far from its goal, or it has given up.
	short bool
	// resting is set once it is as near as it can get, and caught while that is as near as it was told.
	resting, caught bool
	// record is the least that has been left to walk, and stalled the steps since.
	record, stalled int64
	// side is the way that it is going round others: 1, −1, or 0 when nobody is in its way.
	side int64
}

// stride is what a step works out for a body. No later step depends on it.
type stride struct {
	place   vector // In fine units, like all lengths here.
	heading vector // A direction, or zero if it is not walking.
	pace    int64  // How far it may go.
	ahead   int64  // How far off the point is that it heads for.
	sight   int64  // How far from its centre it notices others.
	// detours are the headings that clear all who are in its way, on each side.
	detours [2]vector
	// dodge is how far it leans to the side, where one is 45°.
	dodge   int64
	blocked bool
	// jammed is set after half a second without getting nearer.
	jammed bool
	// queued is set if it touches a body that has its goal, and got nearer to it.
	queued bool
}

func (w *walk) follow(path []Point) {
	w.path, w.beyond = path, 0
	for i := 1; i < len(path); i++ {
		w.beyond += vectorOf(path[i-1]).distance(vectorOf(path[i]))
	}
}

// watch keeps a chaser's goal near its target. The further off that is, the more it may move before a new search.
func (s *Space) watch(b *Body) {
	if b.order.Kind != Chasing {
		b.target = nil
		return
	}
	if last := b.target; last == nil || last.gone || last.id != b.order.Target {
		b.target = s.Body(b.order.Target)
	}
	if b.target == nil {
		b.Stop()
		s.events = append(s.events, Event{b.id, Unreachable})
		return
	}
	at, seen, now := vectorOf(b.At), vectorOf(b.order.Goal), vectorOf(b.target.At)
	if b.lost {
		b.order.Goal = b.target.At
	}
	if seen != now && (len(b.path) == 0 || now.minus(at).times(fine).within(8*seen.distance(now)-1)) {
		b.order.Goal, b.record, b.resting = b.target.At, noRecord, b.caught
		b.lost = b.lost || !s.retarget(b)
	}
}

// retarget saves a search, where only the last leg of a path need change: the goal is in reach of the last corner, and not of the one before.
// The path may then be at most half as long again as the straight line, since by now another way round may be far shorter.
func (s *Space) retarget(b *Body) bool {
	last := len(b.path) - 1
	if last < 1 {
		return false
	}
	at, corner, goal := vectorOf(b.At), vectorOf(b.path[last-1]), vectorOf(b.order.Goal)
	beyond := b.beyond - corner.distance(vectorOf(b.path[last])) + corner.distance(goal)
	if 2*(at.distance(vectorOf(b.path[0]))+beyond) > 3*at.distance(goal) {
		return false
	}
	p, before := s.probeOf(b), at
	if last > 1 {
		before = vectorOf(b.path[last-2])
	}
	if !p.bounds.holds(goal) || !p.clear(corner, goal) || p.clear(before, goal) {
		return false
	}
	b.path[last], b.beyond, b.short = b.order.Goal, beyond, false
	return true
}

// aim works out where a body would go if it were alone.
func (s *Space) aim(b *Body) {
	p := s.probeOf(b)
	pace := int64(min(max(b.Speed, 0), maxSpeed)) * fine / s.rate
	switch {
	case b.dashSteps > 0:
		step := vectorOf(b.dash).over(int64(b.dashSteps))
		b.At = p.move(vectorOf(b.At), vectorOf(b.At).plus(step)).point()
		b.dash, b.dashSteps, b.record = vectorOf(b.dash).minus(step).point(), b.dashSteps-1, noRecord
	case b.order.Kind == Steering:
		way := vectorOf(b.order.Goal)
		b.heading, b.pace = way.direction(), pace*min(way.length(), fullSteer)/fullSteer
	case b.walks():
		s.pursue(b, p, pace)
	}
	b.place, b.sight, b.jammed = b.exact(), p.radius*fine*5/4, b.stalled > s.rate/2
	if b.sight += min(b.pace, p.radius*fine); b.walks() {
		b.sight += p.radius * fine / 2
	}
}

// nearEnough is how far from its goal its centre may be when it arrives, in fine units.
func (b *Body) nearEnough() int64 {
	if b.target == nil {
		return int64(max(b.order.Within, 0)) * fine
	}
	return (int64(max(b.order.Within, leastGap)) + b.radius() + b.target.radius()) * fine
}

func (s *Space) pursue(b *Body, p *probe, pace int64) {
	goal := vectorOf(b.order.Goal)
	if b.target != nil {
		goal = vectorOf(b.target.At)
	}
	if at := vectorOf(b.At); goal.minus(at).times(fine).within(b.nearEnough()) && (b.caught || p.sees(at, goal)) {
		if !b.caught || b.target == nil {
			s.finish(b, Arrived)
		}
		return
	}
	if b.caught {
		b.walk = walk{lost: true, record: noRecord}
		b.follow(append(b.leg[:0], goal.point())) // The target has only just left, so there is no need to wait for the search.
	}
	if len(b.path) == 0 {
		return
	}
	s.review(b, p)
	for {
		next := vectorOf(b.path[0]).times(fine)
		if b.ahead = next.minus(b.exact()).length(); b.ahead > pace || b.resting {
			b.heading, b.pace = next.minus(b.exact()).direction(), pace
			break
		}
		if len(b.path) == 1 && b.At != b.path[0] {
			b.heading, b.pace = next.minus(b.exact()).direction(), b.ahead
			break
		}
		if b.moveTo(p, next); b.At != b.path[0] {
			b.lost = true
			break
		}
		if b.follow(b.path[1:]); len(b.path) == 0 {
			if !b.lost {
				s.finish(b, Unreachable)
			}
			return
		}
		pace -= b.ahead
	}
	if b.target != nil && len(b.path) == 1 {
		if way, touch := goal.times(fine).minus(b.exact()), (p.radius+b.target.radius())*fine; way.within(b.pace + touch) {
			b.pace = min(b.pace, max(fine, way.length()-touch))
		}
	}
	s.measure(b, pace)
}

// review cuts a corner that is already behind a body, and notices when it has been pushed off its path.
func (s *Space) review(b *Body, p *probe) {
	at, due := vectorOf(b.At), (s.steps+int64(b.id))%checkEvery == 0
	if len(b.path) > 1 && (due || vectorOf(b.path[0]).minus(at).shorter(4*p.radius)) && p.clear(at, vectorOf(b.path[1])) {
		b.follow(b.path[1:])
	} else if due && !b.lost {
		slim := *p
		slim.radius = p.radius * 3 / 4 // What only brushes a corner slides past it.
		b.lost = !slim.clear(at, vectorOf(b.path[0]))
	}
}

// measure counts the steps in which a body gets no nearer. After each second of those, one that is stuck tries the other side and a new path.
func (s *Space) measure(b *Body, pace int64) {
	left := b.ahead + b.beyond
	switch {
	case left < b.record-pace/2 || left > b.record+16*(b.radius()*fine+pace):
		b.record, b.stalled = left, 0
	case b.resting || pace == 0:
	case b.stalled >= giveUpSeconds*s.rate:
		s.finish(b, Unreachable)
	default:
		if b.stalled++; b.stalled%s.rate == 0 && b.velocity.length() < pace/4 {
			b.side, b.lost = -b.side, true
		}
	}
}

func (s *Space) finish(b *Body, kind EventKind) {
	s.events = append(s.events, Event{b.id, kind})
	b.walk = walk{resting: true, caught: kind == Arrived && b.target != nil, short: kind == Unreachable, record: b.record, stalled: b.stalled}
	b.heading, b.pace = vector{}, 0
	if b.order.Kind == Going {
		b.order.Kind = Idle
	}
	if kind == Unreachable {
		b.record = noRecord
	}
}

// shares reports whether two bodies have, or last had, one goal or target.
func (b *Body) shares(other *Body) bool {
	if b.order.Kind == Chasing || other.order.Kind == Chasing {
		return b.order.Kind == other.order.Kind && b.order.Target == other.order.Target
	}
	return b.order.Goal == other.order.Goal && (b.resting || b.walks()) && (other.resting || other.walks())
}

// holds reports whether a body stands its ground against another. One that has arrived does against those that come after it.
// Of two that jam, the one with the greater goal does, so that a whole crowd has the right of way and a doorway clears.
func (b *Body) holds(other *Body) bool {
	if b.Fixed || other.Fixed || other.resting || !other.walks() {
		return b.Fixed
	}
	if b.resting {
		return b.shares(other)
	}
	own, others := b.order.Goal, other.order.Goal
	return (b.jammed || other.jammed) && b.walks() && !b.shares(other) && (own.X > others.X || own.X == others.X && own.Y > others.Y)
}

// notice lets a walker react to a neighbour: it follows one that goes its way, dodges one that can yield, and goes round one that will not.
func (s *Space) notice(b, other *Body) {
	if !b.walks() || b.caught || other == b.target {
		return
	}
	apart, reach := other.place.minus(b.place), (b.radius()+other.radius())*fine
	distance := apart.length()
	if !b.queued && b.jammed && distance < reach+reach/4 && s.queues(b, other, reach) {
		b.queued, b.short = true, b.short || other.resting && other.short
	}
	ahead, aside := apart.dot(b.heading)/one, b.heading.cross(apart)/one
	if ahead <= 0 || max(aside, -aside) >= reach {
		return
	}
	if other.pace > 0 && other.walks() {
		b.stalled = min(b.stalled, max(other.stalled, s.rate)) // Waiting for traffic is no reason to give up.
	}
	gap := ahead - root(reach*reach-aside*aside)
	if distance < reach-reach/8 {
		b.pace /= 2 // Or the weight of a crowd would press its front into each other.
	}
	// All lean a little to one side, so that two crowds form lanes.
	along, lean := other.heading.dot(b.heading), (sign(reach/8-aside)|1)*one*(reach-max(aside, -aside))/reach
	switch {
	case gap >= b.ahead:
	case along > one*one/4 && 4*int64(other.Speed) > 3*int64(b.Speed) && !other.resting:
		if ahead > reach/2 {
			b.pace = min(b.pace, max(0, gap+other.velocity.dot(b.heading)/one+b.pace/4))
			if other.jammed {
				b.dodge += lean
			}
		}
	case (b.jammed || other.jammed) && !other.Fixed && along < -one*one/4 && !b.shares(other):
		b.dodge += one
	case other.holds(b):
		straight, across := apart.times(root(max(0, distance*distance-reach*reach))), apart.normal().times(reach)
		for i, tangent := range [2]vector{straight.plus(across).direction(), straight.minus(across).direction()} {
			if !b.blocked || tangent.dot(b.heading) < b.detours[i].dot(b.heading) {
				b.detours[i] = tangent
			}
		}
		b.blocked = true
	case ahead < b.ahead:
		b.dodge += lean
	}
}

// queues reports whether a neighbour keeps a body from getting nearer for good.
func (s *Space) queues(b, other *Body, reach int64) bool {
	end := b.order.Goal
	if len(b.path) > 0 {
		end = b.path[len(b.path)-1]
	}
	own, others := vectorOf(b.At).distance(vectorOf(end)), vectorOf(other.At).distance(vectorOf(end))
	return (b.shares(other) && (other.resting && others < own || own < reach) || other.Fixed && others < reach) && s.probeOf(b).sees(vectorOf(b.At), vectorOf(other.At))
}

// advance takes a body's own step, which may overlap others.
func (s *Space) advance(b *Body) {
	switch {
	case b.queued && b.target == nil && b.short:
		s.finish(b, Unreachable)
	case b.queued && b.target == nil:
		s.finish(b, Arrived)
	case b.queued:
		if b.short && !b.resting { // It keeps its path, to move up when those before it leave.
			s.events = append(s.events, Event{b.id, Unreachable})
		}
		b.resting, b.pace = true, 0
	case b.walks() && !b.caught && (len(b.path) > 0 || b.lost):
		b.resting = false
	}
	heading := b.heading
	if !b.blocked || b.pace == 0 {
		b.side = 0
	} else {
		// It keeps to one side until it is past, or it would dither between two who stand together.
		if b.side == 0 {
			b.side = sign(b.detours[0].dot(heading)-b.detours[1].dot(heading)) | 1
		}
		heading = b.detours[(1-b.side)/2]
	}
	if b.dodge != 0 {
		heading = heading.plus(heading.normal().times(min(max(b.dodge, -one), one)).over(one)).direction()
	}
	step := heading.times(b.pace).over(one)
	if b.pace > 0 && heading != b.heading {
		step = step.plus(b.velocity).over(2)
	}
	b.place = b.place.plus(step)
}
