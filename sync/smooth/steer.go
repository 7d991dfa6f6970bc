package smooth

import (
	"slices"
	"time"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	// maxUnanswered is how many of its own messages a predictor remembers. Past it, the oldest is forgotten.
	maxUnanswered = 256
	// fullSteer is the length of a Steer that asks for max_speed.
	fullSteer = 1000
	// firstRoundTrip is assumed until a Steer has been answered.
	firstRoundTrip = 500 * time.Millisecond
	// answerGrace is how much later than usual, besides a tick, an answer may be.
	answerGrace = 200 * time.Millisecond
)

// SteerConfig describes a world under server authority. The numbers come from Welcome and its label.
type SteerConfig struct {
	Entity   wire.EntityID
	TickRate int // At least 1.
	MaxSpeed int32
	Bounds   [4]int32
	Easing   Easing
}

// SteerPredictor moves the player's own entity at once under server authority: it starts from the
// server's last position, and adds the steering that this position does not yet include.
type SteerPredictor struct {
	config    SteerConfig
	steers    []sentSteer // The last one that was answered, and then all since.
	placed    bool
	known     Point         // The server's last position,
	knownAt   time.Duration // and the moment of our own steering that it has reached.
	roundTrip time.Duration
	drift     drift

	body body
	dash dash
	yaw  uint16
}

// dash takes the place of steering, between two moments of our own.
type dash struct {
	start, end time.Duration
	velocity   Point
	// told is set if it is the server's word, and not the game's guess.
	told bool
}

type sentSteer struct {
	seq     uint32
	at      time.Duration
	heading Point // At most 1 long.
}

// NewSteerPredictor returns a predictor whose entity is at rest.
func NewSteerPredictor(config SteerConfig) *SteerPredictor {
	checkTickRate(config.TickRate)
	return &SteerPredictor{
		config:    config,
		steers:    []sentSteer{{}},
		roundTrip: firstRoundTrip,
		drift:     drift{Easing: config.Easing},
		body:      body{bounds: config.Bounds},
	}
}

// SetWalls makes the prediction slide along the walls of the match's map, as the server does.
func (p *SteerPredictor) SetWalls(m *walls.Map) { p.body.setWalls(m) }

// Face sets the facing that the next Steer carries, in a world of three dimensions.
func (p *SteerPredictor) Face(yaw uint16) { p.yaw = yaw }

// Steer changes direction now, and returns the message to send.
func (p *SteerPredictor) Steer(dx, dy int32, now time.Duration) *wire.Steer {
	direction := pointAt(dx, dy)
	heading := direction.times(1 / max(direction.length(), fullSteer))
	seq := p.steers[len(p.steers)-1].seq + 1
	if len(p.steers) == maxUnanswered {
		p.steers = slices.Delete(p.steers, 0, 1)
	}
	p.steers = append(p.steers, sentSteer{seq, now, heading})
	return &wire.Steer{Seq: seq, Dx: dx, Dy: dy, Yaw: uint32(p.yaw)}
}

// Dash starts at once a dash that the game has asked its rules for. The server's own dash replaces it, and if none comes, the entity eases back.
func (p *SteerPredictor) Dash(dx, dy int32, ticks int, now time.Duration) {
	p.dash = p.dashOf(dx, dy, int64(ticks), now, false)
}

func (p *SteerPredictor) dashOf(dx, dy int32, ticks int64, start time.Duration, told bool) dash {
	return dash{start, start + p.ticks(ticks), pointAt(dx, dy).times(float64(p.config.TickRate) / float64(max(ticks, 1))), told}
}

// Receive takes each World message, unpacked, as it comes in. It learns from them the entity's speed, radius and dashes, and which doors are open.
func (p *SteerPredictor) Receive(update *wire.World, now time.Duration) {
	before := p.predict(now)
	p.knownAt = p.answer(update.Seq, p.ticks(int64(update.Tick)-int64(update.SeqTick)), now)
	if update.Speed != nil {
		p.config.MaxSpeed = *update.Speed
	}
	p.body.receive(update)
	if update.DashTicks != nil {
		start := p.knownAt
		if update.Seq == 0 {
			start = now // With no Steer yet, nothing ties the server's ticks to our clock.
		}
		// A dash that is under way keeps its timing, or the link's jitter would carry it past its end.
		ticks := int64(*update.DashTicks)
		if kept := p.dash.end - p.ticks(ticks); (kept - start).Abs() < answerGrace {
			start = kept
		}
		p.dash = p.dashOf(update.GetDashX(), update.GetDashY(), ticks, start, true)
	} else if p.dash.told {
		p.dash = dash{}
	}
	if e := entered(update, p.config.Entity); e != nil {
		p.known, p.body.z, p.placed = pointAt(e.X, e.Y), e.Z, true
		p.drift.clear()
		return
	}
	for _, moved := range update.Moved {
		if wire.EntityID(moved.Id) == p.config.Entity {
			p.known, p.body.z = pointAt(moved.X, moved.Y), moved.Z
		}
	}
	after := p.predict(now)
	if p.dash.told {
		p.drift.excuse(before, after)
	}
	p.drift.absorb(before, after, now)
	if slices.Contains(update.Jumped, uint32(p.config.Entity)) {
		p.drift.clear()
	}
}

// Correct takes a Correction, which answers a Steer that changed nothing in view, such as a stop.
func (p *SteerPredictor) Correct(correction *wire.Correction, now time.Duration) {
	before := p.predict(now)
	p.known, p.knownAt = pointAt(correction.X, correction.Y), p.answer(correction.Seq, 0, now)
	p.drift.absorb(before, p.predict(now), now)
}

// At returns where to draw the entity, and false until it has entered the world.
func (p *SteerPredictor) At(now time.Duration) (Point, bool) {
	place := p.predict(now)
	return p.body.slide(place, place.plus(p.drift.at(now))), p.placed
}

// answer forgets the steering before seq, which the server had held for so long before its last
// tick, and returns the moment that this tick has reached.
func (p *SteerPredictor) answer(seq uint32, held, now time.Duration) time.Duration {
	reached := now
	if i := slices.IndexFunc(p.steers, func(s sentSteer) bool { return s.seq == seq }); i >= 0 {
		p.steers = slices.Delete(p.steers, 0, i)
		if i > 0 {
			p.roundTrip = max(0, now-p.steers[0].at-held)
		}
		if seq != 0 { // With no Steer yet, nothing ties the server's ticks to our clock.
			reached = p.steers[0].at + held + p.ticks(1)
		}
	}
	if len(p.steers) > 1 {
		// However long the server held the answered steer, all of the next is still to come.
		return min(reached, p.steers[1].at)
	}
	return reached
}

func (p *SteerPredictor) predict(now time.Duration) Point {
	// An entity that stands still causes no World. So steering whose answer is overdue has not moved it.
	from := max(p.knownAt, now-p.roundTrip-p.ticks(1)-answerGrace)
	if p.dash.told && p.steers[0].seq == 0 {
		from = p.dash.start
	}
	if from > now {
		// On a quick link the server, which moves a whole tick at a time, gets ahead of us.
		// The way back mirrors the way on, so one who pushes against a wall stays there.
		return p.known.times(2).minus(p.travel(p.known, p.steers[0].heading, from, 2*from-now))
	}
	place := p.known
	if p.dash.told {
		place = p.travel(place, Point{}, p.dash.start, min(from, p.dash.end)) // It goes on, however late its news is.
	}
	for i, steer := range p.steers {
		until := now
		if i+1 < len(p.steers) {
			until = min(now, p.steers[i+1].at)
		}
		place = p.travel(place, steer.heading, max(from, steer.at), until)
	}
	return place
}

// travel meets walls a tick's step at a time, as the server does.
func (p *SteerPredictor) travel(place, heading Point, from, until time.Duration) Point {
	for from < until {
		velocity, next := heading.times(float64(p.config.MaxSpeed)), until
		if from < p.dash.start {
			next = min(next, p.dash.start)
		} else if from < p.dash.end {
			velocity, next = p.dash.velocity, min(next, p.dash.end)
		}
		if p.body.walls != nil {
			next = min(next, from+p.ticks(1))
		}
		place, from = p.body.slide(place, place.plus(velocity.times((next-from).Seconds()))), next
	}
	return place
}

func (p *SteerPredictor) ticks(count int64) time.Duration {
	return time.Duration(count) * time.Second / time.Duration(p.config.TickRate)
}

func entered(update *wire.World, id wire.EntityID) *wire.Entity {
	for _, e := range update.Entered {
		if wire.EntityID(e.Id) == id {
			return e
		}
	}
	return nil
}
