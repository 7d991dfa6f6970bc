package client

import (
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// maxPendingDraws bounds the draws kept to send again; past it, a Draw goes out once only.
const maxPendingDraws = 64

// pending holds the messages that a lost connection must not swallow and that are safe to repeat.
type pending struct {
	mu      sync.Mutex
	slot    uint32
	started bool
	ready   bool
	result  *wire.Result
	steer   *wire.Steer
	draws   map[uint32]uint32 // Bounds, by id.
}

// keep reports whether the next connection will get the message, or has no use for it.
func (p *pending) keep(message proto.Message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m := message.(type) {
	case *wire.Ready:
		p.ready = true
	case *wire.Result:
		if p.result == nil {
			p.result = proto.CloneOf(m)
		}
	case *wire.Steer:
		p.steer = &wire.Steer{Seq: m.GetSeq(), Dx: m.GetDx(), Dy: m.GetDy()}
	case *wire.Draw:
		if len(p.draws) >= maxPendingDraws {
			return false
		}
		if p.draws == nil {
			p.draws = map[uint32]uint32{}
		}
		p.draws[m.GetId()] = m.GetBound()
	default:
		return false
	}
	return true
}

// observe forgets what an event has settled.
func (p *pending) observe(event Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *wire.Welcome:
		p.slot = e.Slot
	case *wire.Start:
		p.started = true
	case *wire.Drawn:
		p.answered(e)
	case *wire.Turn:
		for _, drawn := range e.Draws {
			p.answered(drawn)
		}
	case *wire.Refusal:
		p.refused(wire.Op(e.OpCode))
	}
}

func (p *pending) answered(drawn *wire.Drawn) {
	if drawn.Slot == p.slot {
		delete(p.draws, drawn.Id)
	}
}

// refused drops what the game was told had failed, so that it cannot take effect by surprise.
func (p *pending) refused(op wire.Op) {
	switch op {
	case wire.OpResult:
		p.result = nil
	case wire.OpSteer:
		p.steer = nil
	case wire.OpDraw:
		clear(p.draws) // A refusal does not say which.
	}
}

func (p *pending) messages() (all []proto.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ready && !p.started {
		all = append(all, new(wire.Ready))
	}
	if p.steer != nil {
		all = append(all, p.steer)
	}
	for _, id := range slices.Sorted(maps.Keys(p.draws)) {
		all = append(all, &wire.Draw{Id: id, Bound: p.draws[id]})
	}
	if p.result != nil {
		all = append(all, p.result)
	}
	return all
}
