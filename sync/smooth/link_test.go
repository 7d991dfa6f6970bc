package smooth_test

import (
	"math/rand/v2"
	"time"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

const (
	ms        = time.Millisecond
	frameTime = 16 * ms
	topSpeed  = 600
)

// lane is one direction of a link: it delays what it carries, and keeps it in order.
type lane struct {
	due     []time.Duration
	deliver []func()
}

func (l *lane) run(now time.Duration) {
	for len(l.due) > 0 && l.due[0] <= now {
		l.deliver[0]()
		l.due, l.deliver = l.due[1:], l.deliver[1:]
	}
}

// scene is the real world core and one player's screen, a seeded link apart.
type scene struct {
	now, delay, jitter time.Duration
	random             *rand.Rand
	up, down           lane
	tickRate           int
	server             *world.World
	unpacker           wire.Unpacker

	buffer  *smooth.Buffer
	view    smooth.Interpolator
	steered *smooth.SteerPredictor
	moved   *smooth.MovePredictor
}

func newScene(seed uint64, tickRate int, serverAuthority bool, rules *world.Rules) *scene {
	return newWalledScene(seed, tickRate, serverAuthority, rules, nil)
}

func newWalledScene(seed uint64, tickRate int, serverAuthority bool, rules *world.Rules, m *walls.Map) *scene {
	s := &scene{delay: 100 * ms, jitter: 40 * ms, random: rand.New(rand.NewPCG(seed, 0)), tickRate: tickRate}
	bounds := [4]int32{-1000, -1000, 1_000_000, 1000}
	s.server = world.New(world.Config{
		TickRate: tickRate, ServerAuthority: serverAuthority, CellSize: 1000, Bounds: bounds,
		Spawns: [][2]int32{{0, 0}}, MaxSpeed: topSpeed, Walls: m,
	}, s, rules)
	entity := s.server.Reserve(1)
	s.server.Join(1, world.Terms{}, 0)
	s.buffer = smooth.NewBuffer(tickRate)
	s.moved = smooth.NewMovePredictor(entity, smooth.DefaultEasing())
	s.steered = smooth.NewSteerPredictor(smooth.SteerConfig{
		Entity: entity, TickRate: tickRate, MaxSpeed: topSpeed, Bounds: bounds, Easing: smooth.DefaultEasing(),
	})
	s.steered.SetWalls(m)
	s.moved.SetWalls(m)
	s.play(time.Second, func() {})
	return s
}

func (s *scene) carry(l *lane, deliver func()) {
	jitter := time.Duration(s.random.Int64N(int64(2*s.jitter)+1)) - s.jitter
	l.due, l.deliver = append(l.due, s.now+s.delay+jitter), append(l.deliver, deliver)
}

func (s *scene) Send(op wire.Op, _ []wire.Slot, payload wire.Payload) {
	data := payload.Encode(wire.Protobuf)
	s.carry(&s.down, func() {
		if op == wire.OpCorrection {
			var correction wire.Correction
			mustSucceed(wire.Protobuf.Unmarshal(data, &correction))
			s.steered.Correct(&correction, s.now)
			s.moved.Correct(&correction, s.now)
			return
		}
		var update wire.World
		mustSucceed(wire.Protobuf.Unmarshal(data, &update))
		mustSucceed(update.Unpack(&s.unpacker))
		s.buffer.Arrived(update.Tick, s.now)
		s.view.Receive(&update)
		s.steered.Receive(&update, s.now)
		s.moved.Receive(&update)
	})
}

// play runs both ends for a while, and calls draw on every frame.
func (s *scene) play(duration time.Duration, draw func()) {
	for end := s.now + duration; s.now < end; s.now += ms {
		s.up.run(s.now)
		if s.now*time.Duration(s.tickRate) >= time.Duration(s.server.LastTick())*time.Second {
			s.server.Tick(s.now)
		}
		s.down.run(s.now)
		if s.now%frameTime == 0 {
			draw()
		}
	}
}

// film plays, and returns the x of every frame.
func (s *scene) film(duration time.Duration, x func() float64) (frames []float64) {
	s.play(duration, func() { frames = append(frames, x()) })
	return frames
}

func (s *scene) steer(dx int32) {
	message := s.steered.Steer(dx, 0, s.now)
	s.carry(&s.up, func() { _ = s.server.Steer(1, message) })
}

func (s *scene) interpolated() float64 { return s.view.At(s.buffer.Tick(s.now))[0].X }

func (s *scene) predicted() float64 {
	place, _ := s.steered.At(s.now)
	return place.X
}

func (s *scene) truth() float64 {
	x, _, _ := s.server.Place(1)
	return float64(x)
}

// speeds gives the speed between each two frames, as a share of the top speed.
func speeds(frames []float64) (shares []float64) {
	for i := 1; i < len(frames); i++ {
		shares = append(shares, (frames[i]-frames[i-1])/frameTime.Seconds()/topSpeed)
	}
	return shares
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}
