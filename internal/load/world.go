package load

import (
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// maxUnanswered is how many moves a bot remembers. It stands still while that many are unanswered.
const maxUnanswered = 256

// worldPlayer is a bot's world half.
type worldPlayer struct {
	entity     uint32
	walker     *Walker // Nil until the bot has seen its own entity.
	seq        uint32
	unanswered []step
	unpacker   wire.Unpacker
	schedule   schedule
	message    wire.World
	move       wire.Move
	steer      wire.Steer
}

type step struct {
	seq    uint32
	to     aoi.Point
	sentAt time.Duration
}

func (b *bot) steers() bool { return b.config.World != nil && b.config.World.Authority == "server" }

func (b *bot) walk() {
	w := &b.world
	if w.walker == nil || len(w.unanswered) == maxUnanswered {
		return
	}
	from := w.walker.At()
	to := w.walker.Step()
	if to == from {
		return // The server would have nothing to answer.
	}
	w.seq++
	w.unanswered = append(w.unanswered, step{w.seq, to, b.crowd.now()})
	b.countInput()
	if every := uint32(b.crowd.plan.EventTicks); every > 0 && (w.seq+uint32(b.slot))%every == 0 {
		b.send(wire.OpClientEvent, &wire.ClientEvent{Data: []byte("an emote")})
	}
	if b.steers() {
		w.steer.Seq = w.seq
		w.steer.Dx, w.steer.Dy = w.walker.Direction()
		b.send(wire.OpSteer, &w.steer)
	} else {
		w.move.Seq, w.move.X, w.move.Y = w.seq, to.X, to.Y
		b.send(wire.OpMove, &w.move)
	}
}

func (b *bot) takeWorld(payload []byte) error {
	w, m := &b.world, &b.world.message
	if err := proto.Unmarshal(payload, m); err != nil {
		return err
	}
	if err := m.Unpack(&w.unpacker); err != nil {
		return err
	}
	t := b.crowd.tally.Load()
	b.showCommands(t)
	t.delivered.Add(int64(len(m.Moved) + len(m.Events)))
	if b.config.Lockstep == nil {
		t.lateness.add(w.schedule.lateness(b.crowd.now(), time.Duration(m.Tick)*b.period))
	}
	for _, e := range m.Entered {
		if e.Id == w.entity && b.config.World != nil {
			w.walker = NewWalker(b.config, aoi.Point{X: e.X, Y: e.Y}, rand.Uint64())
			w.walker.Walls = b.crowd.plan.Walls
		}
	}
	for _, e := range m.Moved {
		if e.Id == w.entity && w.walker != nil {
			b.takePosition(aoi.Point{X: e.X, Y: e.Y})
		}
	}
	if b.steers() {
		b.answer(func(s step) bool { return s.seq == m.Seq })
	}
	return nil
}

func (b *bot) takePosition(at aoi.Point) {
	if b.steers() {
		b.world.walker.Place(at)
	} else {
		b.answer(func(s step) bool { return s.to == at })
	}
}

// answer settles a step, and those before it, which it replaced within one tick.
func (b *bot) answer(matches func(step) bool) {
	w := &b.world
	count := slices.IndexFunc(w.unanswered, matches) + 1
	for _, s := range w.unanswered[:count] {
		if b.crowd.plan.Command == "" {
			b.crowd.tally.Load().latency.add(b.crowd.now() - s.sentAt)
		}
	}
	b.returned += count
	w.unanswered = slices.Delete(w.unanswered, 0, count)
}

func (b *bot) takeCorrection(c *wire.Correction) error {
	w, named := &b.world, func(s step) bool { return s.seq == c.Seq }
	if w.walker != nil {
		w.walker.Place(aoi.Point{X: c.X, Y: c.Y})
	}
	if b.steers() {
		b.answer(named)
		return nil
	}
	w.unanswered = slices.DeleteFunc(w.unanswered, named)
	b.refused++
	b.refusal = "a Move was corrected"
	return nil
}
