package walls

import "math"

const (
	// fullSteer is the length of a direction that asks for a body's whole speed.
	fullSteer = 1000
	maxSpeed  = 1 << 24
)

// Body is a circle in a Space. Its fields may be changed between steps.
type Body struct {
	Circle
	// Layer is from 0 to 31. Two bodies pass through each other if either ignores the other's layer, or has no radius.
	Layer int32
	// Speed is in units a second.
	Speed int32
	// Fixed is for a body that pushes others and is never pushed, such as a tower. It can still walk.
	Fixed bool

	id        uint32
	gone      bool   // It has been removed.
	fraction  vector // How far it is from At, in fine units.
	velocity  vector // How far it walked in the last step, in fine units.
	dash      Point  // What is left of one.
	dashSteps int32
	order     Order
	leg       [1]Point // Holds a straight path, which a chaser may get on every step.
	target    *Body    // That of its chase, as of the last step.
	walk
	*stride // Only during a step.
}

// Order is what a body was last told to do.
type Order struct {
	Kind OrderKind
	// Goal is where it is going, where it last saw its target, or the direction in which it steers.
	Goal   Point
	Target uint32
	Within int32
}

// OrderKind tells orders apart.
type OrderKind int32

// A body is Idle again once it has arrived or given up, except that it goes on Chasing for as long as its target exists.
const (
	Idle OrderKind = iota
	Steering
	Going
	Chasing
)

// ID is the number that it was added under.
func (b *Body) ID() uint32 { return b.id }

// Order gives its order.
func (b *Body) Order() Order { return b.order }

// DashLeft gives how far its dash has yet to go, and in how many steps.
func (b *Body) DashLeft() (by Point, steps int32) { return b.dash, b.dashSteps }

// Path gives the points that it has yet to pass. Do not change the list, which lasts until the next step.
func (b *Body) Path() []Point { return b.path }

// Stop ends its order.
func (b *Body) Stop() { b.order, b.walk = Order{}, walk{} }

// Steer holds a direction, in which a length of 1,000 or more is its whole Speed.
func (b *Body) Steer(dx, dy int32) {
	b.order, b.walk = Order{Kind: Steering, Goal: Point{X: dx, Y: dy}}, walk{}
}

// GoTo walks round walls and other bodies, until its centre is within a distance of a goal. Repeating an order costs nothing.
func (b *Body) GoTo(goal Point, within int32) {
	switch order := (Order{Kind: Going, Goal: goal, Within: within}); {
	case b.order == order:
	case b.order == Order{Goal: goal, Within: within} && b.resting:
		b.order, b.lost = order, true // It keeps its place in a crowd that has arrived.
	default:
		b.begin(order)
	}
}

// Chase follows another body, and rests whenever the gap between the two is within a distance.
func (b *Body) Chase(target uint32, within int32) {
	if b.order.Kind != Chasing || b.order.Target != target {
		b.begin(Order{Kind: Chasing, Target: target})
	}
	b.order.Within = within
}

func (b *Body) begin(order Order) { b.order, b.walk = order, walk{lost: true, record: noRecord} }

// Dash moves it by so much over some steps, sliding along walls: a dash, or a knock-back. Its order waits meanwhile.
func (b *Body) Dash(by Point, steps int32) { b.dash, b.dashSteps = by, max(steps, 1) }

func (b *Body) walks() bool { return b.order.Kind >= Going }

func (b *Body) collides(other *Body) bool {
	return b.Ignores>>(other.Layer&(layers-1))&1 == 0 && other.Ignores>>(b.Layer&(layers-1))&1 == 0
}

// exact is its place in fine units.
func (b *Body) exact() vector { return vectorOf(b.At).times(fine).plus(b.fraction) }

// moveTo slides it to a place in fine units. Walls know only whole ones, and the rest stays as its fraction.
func (b *Body) moveTo(p *probe, place vector) {
	at := vectorOf(b.At)
	goal := vector{(place.x + fine/2) >> 8, (place.y + fine/2) >> 8}
	reached := p.move(at, goal)
	if p.radius == 0 {
		reached = p.free(reached)
	}
	// A slanted wall turns a slight push into a whole unit sideways, and a crowd would never settle.
	if reached != goal && reached.times(fine).minus(place).length() >= at.times(fine).minus(place).length() && p.fits(at) {
		reached = at
	}
	b.At = reached.point()
	b.fraction = box{vector{-fine / 2, -fine / 2}, vector{fine/2 - 1, fine/2 - 1}}.clamp(place.minus(reached.times(fine)))
}

const noRecord = math.MaxInt32 * fine
