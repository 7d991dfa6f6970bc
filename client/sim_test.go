package client

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	ms            = time.Millisecond
	frameInterval = time.Second / 60
)

// sim runs runners against the real room, over seeded links and in simulated time.
type sim struct {
	t          *testing.T
	random     *rand.Rand
	room       *room.Room
	now        time.Duration
	nextTick   time.Duration
	stateBytes int
	players    []*player
}

func newSim(t *testing.T, seed uint64, settings string) *sim {
	t.Helper()
	match, err := parser.BuiltinPresets().Parse([]byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	identity := room.Identity{Key: fmt.Sprintf("%032x", seed), Config: match, Seed: uint32(seed), Secret: make([]byte, 32)}
	return &sim{t: t, random: rand.New(rand.NewPCG(seed, 0)), room: room.New(identity, room.Host{MaxLogBytes: 64 << 20})}
}

func (s *sim) limitLog(bytes int) { s.room = room.New(s.room.Identity, room.Host{MaxLogBytes: bytes}) }

// network is one player's link: a round trip, and how much each direction may add to it.
type network struct{ roundTrip, jitter time.Duration }

type packet struct {
	op  wire.Op
	raw []byte
	at  time.Duration
}

// player is a runner with its link, and a record of all that it did.
type player struct {
	*Runner
	network
	sim       *sim
	name      string
	game      *toy.Game
	client    *room.Client // Nil while offline.
	stream    stream
	up, down  []packet
	waiting   []Event
	nextFrame time.Duration
	frameGap  time.Duration
	onFrame   func()
	heard     []uint32 // The turns given to Confirmed.

	sent      map[wire.Op]int
	sentAt    []time.Duration
	refusals  map[string]int
	events    []Event
	checksums map[uint32]uint32
	applied   map[uint32][][]byte // Own ops, by turn.
	queued    int
	slots     []uint32 // All that it has held.
}

func (s *sim) join(link network, options RunnerOptions) *player {
	p := &player{
		sim: s, network: link, name: fmt.Sprint("player", len(s.players)), nextFrame: s.now, frameGap: frameInterval,
		sent: map[wire.Op]int{}, refusals: map[string]int{}, checksums: map[uint32]uint32{}, applied: map[uint32][][]byte{},
	}
	p.stream = stream{nextTurn: 1, emit: func(e Event) { p.waiting = append(p.waiting, e) }}
	if options.From != nil {
		p.stream.nextTurn = options.From.Turn + 1
	}
	p.stream.ack = func(turn uint32) { _ = p.Send(&wire.Ack{Turn: turn}) }
	s.players = append(s.players, p)
	p.connect()
	options.Confirmed = p.confirmed
	var err error
	p.Runner, err = NewRunner(p, func(start *wire.Start) smooth.Game {
		p.game = toy.New(start, s.stateBytes)
		return p.game
	}, options)
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

func (p *player) confirmed(turn *wire.Turn, state []byte) {
	p.heard = append(p.heard, turn.Turn)
	p.checksums[turn.Turn] = toy.Checksum(state[:min(len(state), 64)])
	delete(p.applied, turn.Turn)
	for _, in := range turn.Inputs {
		if slices.Contains(p.slots, in.Slot) {
			p.applied[turn.Turn] = append(p.applied[turn.Turn], in.Ops...)
		}
	}
}

func (p *player) connect() {
	var refusal *wire.Refusal
	metadata := map[string]string{"acks": "true", "from_turn": fmt.Sprint(p.stream.nextTurn)}
	if p.client, refusal = p.sim.room.Admit(p.name, p.name, metadata); refusal != nil {
		p.sim.t.Fatal(refusal)
	}
	p.client.Socket = p
	p.sim.room.Enter(p.client)
	p.sim.route()
	welcome := new(wire.Welcome)
	if err := proto.Unmarshal(p.down[0].raw, welcome); err != nil {
		p.sim.t.Fatal(err)
	}
	p.stream.welcomed(welcome)
	p.slots = append(p.slots, welcome.Slot)
	if p.Runner != nil {
		p.waiting = append(p.waiting, Status{State: Connected})
	}
}

// disconnect loses whatever is on its way, in both directions.
func (p *player) disconnect() {
	p.sim.room.Leave(p.client)
	p.client, p.up, p.down = nil, nil, nil
	p.waiting = append(p.waiting, Status{State: Reconnecting})
}

// takeOver comes back on a new socket while the server still believes in the old one.
func (p *player) takeOver(silence time.Duration) {
	p.client.Socket = &player{sim: p.sim}
	p.client, p.up, p.down = nil, nil, nil
	p.waiting = append(p.waiting, Status{State: Reconnecting})
	p.sim.run(silence)
	p.connect()
}

func (p *player) Welcome() *wire.Welcome { return p.stream.welcome }

func (p *player) Poll() (event Event) {
	if len(p.waiting) > 0 {
		event, p.waiting = p.waiting[0], p.waiting[1:]
	}
	if refusal, ok := event.(*wire.Refusal); ok {
		p.refusals[refusal.Code]++
	}
	return event
}

func (p *player) Send(message proto.Message) error {
	if p.client == nil {
		return ErrDisconnected
	}
	op, _ := wire.ClientOp(message)
	p.sent[op]++
	p.sentAt = append(p.sentAt, p.sim.now)
	p.up = p.transmit(p.up, op, wire.Protobuf.Marshal(message))
	return nil
}

// transmit delays a packet, which like TCP's cannot overtake another.
func (p *player) transmit(line []packet, op wire.Op, raw []byte) []packet {
	at := p.sim.now + p.roundTrip/2 + time.Duration(p.sim.random.Int64N(int64(p.jitter)+1))
	if len(line) > 0 {
		at = max(at, line[len(line)-1].at)
	}
	return append(line, packet{op, raw, at})
}

// act queues an op that is unlike any other.
func (p *player) act() {
	if err := p.Queue(fmt.Append(nil, p.queued)); err != nil {
		p.sim.t.Fatal(err)
	}
	p.queued++
}

// actEvery makes the player act in one frame out of so many, at random.
func (p *player) actEvery(frames int) {
	p.onFrame = func() {
		if p.sim.random.IntN(frames) == 0 {
			p.act()
		}
	}
}

func (p *player) frame() {
	for ; len(p.down) > 0 && p.down[0].at <= p.sim.now; p.down = p.down[1:] {
		if err := p.stream.receive(p.down[0].op, p.down[0].raw); err != nil && !errors.Is(err, errOver) {
			p.sim.t.Fatalf("%s: %v", p.name, err)
		}
	}
	if p.onFrame != nil {
		p.onFrame()
	}
	events, err := p.Update(p.sim.now)
	if err != nil {
		p.sim.t.Fatalf("%s: %v", p.name, err)
	}
	p.events = append(p.events, events...)
}

func (s *sim) run(length time.Duration) {
	for end := s.now + length; s.now < end; s.now += ms {
		s.room.SetTime(s.now)
		if s.now >= s.nextTick {
			s.nextTick += time.Second / time.Duration(room.LoopRate(s.room.Config))
			s.tick()
		}
		for _, p := range s.players {
			if s.now >= p.nextFrame {
				p.nextFrame += p.frameGap
				p.frame()
			}
		}
	}
}

func (s *sim) tick() {
	for _, p := range s.players {
		for ; len(p.up) > 0 && p.up[0].at <= s.now; p.up = p.up[1:] {
			s.room.Receive(p.client, room.Message{Op: p.up[0].op, Data: p.up[0].raw, Waited: s.now - p.up[0].at})
		}
	}
	s.room.Tick()
	s.route()
}

func (s *sim) route() {
	out := s.room.Drain()
	for _, message := range out.Messages {
		for _, to := range message.To {
			p := to.Socket.(*player)
			p.down = p.transmit(p.down, message.Op, message.Data)
		}
	}
	for _, record := range slices.Clone(out.Records) {
		s.room.Saved(record)
	}
}

// settle lets everything that is under way arrive.
func (s *sim) settle() {
	for _, p := range s.players {
		p.onFrame = nil
	}
	s.run(3 * time.Second)
}

func eventsOf[E Event](events []Event) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// checkAgreement holds every state that any two players confirmed equal, and every op accounted for once.
func (s *sim) checkAgreement() {
	s.t.Helper()
	for _, p := range s.players {
		if behind := p.Progress().Behind; behind > p.terms.LevelTurns {
			s.t.Errorf("%s is %d turns behind", p.name, behind)
		}
		for turn, checksum := range p.checksums {
			if want, played := s.players[0].checksums[turn]; played && checksum != want {
				s.t.Fatalf("%s differs at turn %d", p.name, turn)
			}
		}
		fates := map[string]int{}
		for _, ops := range p.applied {
			for _, op := range ops {
				fates[string(op)]++
			}
		}
		for _, dropped := range eventsOf[*Dropped](p.events) {
			for _, op := range dropped.Ops {
				fates[string(op)]++
			}
		}
		for op := range p.queued {
			if count := fates[fmt.Sprint(op)]; count != 1 {
				s.t.Fatalf("%s: op %d was applied or dropped %d times", p.name, op, count)
			}
		}
	}
}
