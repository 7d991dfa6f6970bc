package client

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

const (
	// maxPendingDraws bounds the draws kept to send again; past it, a Draw goes out once only.
	maxPendingDraws = 64
	// arrivalTime is how long after a message the server must still be heard from, for it to count as having arrived.
	arrivalTime = time.Second
)

// pending holds the messages that a lost connection or a full queue must not swallow, and that are safe to repeat.
type pending struct {
	mu      sync.Mutex
	slot    uint32
	started bool
	shown   *wire.LobbyPlayer // This player, as the lobby last had them.

	pick   *wire.Pick
	ready  bool
	result *wire.Result
	steer  *wire.Steer
	follow *wire.Follow
	draws  map[uint32]uint32 // Bounds, by id.
	// The rules may change a position or a state afterwards, so these are repeated only if they may have been lost.
	move, state recent
}

type recent struct {
	message proto.Message
	sentAt  time.Time
}

// keep reports whether the next connection will get the message, or has no use for it.
func (p *pending) keep(message proto.Message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m := message.(type) {
	case *wire.Pick:
		p.pick = &wire.Pick{Data: bytes.Clone(m.GetData())}
	case *wire.Ready:
		p.ready = true
	case *wire.Result:
		if p.result == nil {
			p.result = proto.CloneOf(m)
		}
	case *wire.Steer:
		p.steer = &wire.Steer{Seq: m.GetSeq(), Dx: m.GetDx(), Dy: m.GetDy(), Yaw: m.GetYaw()}
	case *wire.Follow:
		p.follow = &wire.Follow{Slot: m.GetSlot()}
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

// sent notes a Move or a SetState that a connection has taken, and may yet lose.
func (p *pending) sent(message proto.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m := message.(type) {
	case *wire.Move:
		p.move = recent{&wire.Move{Seq: m.GetSeq(), X: m.GetX(), Y: m.GetY(), Z: m.GetZ(), Yaw: m.GetYaw()}, time.Now()}
	case *wire.SetState:
		p.state = recent{&wire.SetState{State: bytes.Clone(m.GetState())}, time.Now()}
	}
}

// observe forgets what an event has settled.
func (p *pending) observe(event Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *wire.Welcome:
		p.slot, p.move = e.Slot, recent{}
	case *wire.Lobby:
		if i := slices.IndexFunc(e.Players, func(who *wire.LobbyPlayer) bool { return who.Slot == p.slot }); i >= 0 {
			p.shown = &wire.LobbyPlayer{Pick: bytes.Clone(e.Players[i].Pick), Ready: e.Players[i].Ready}
		}
	case *wire.Travel:
		p.started, p.ready, p.pick, p.result, p.steer, p.follow, p.draws, p.state = false, false, nil, nil, nil, nil, nil, recent{}
	case *wire.Start:
		p.started = true
	case *wire.Drawn:
		p.answered(e)
	case *wire.Turn:
		for _, drawn := range e.Draws {
			p.answered(drawn)
		}
	case *wire.World:
		p.move.expire()
		p.state.expire()
	case *wire.Correction:
		p.move = recent{}
	case *wire.Refusal:
		p.refused(e)
	}
}

func (r *recent) expire() {
	if r.message != nil && time.Since(r.sentAt) >= arrivalTime {
		r.message = nil
	}
}

func (p *pending) answered(drawn *wire.Drawn) {
	if drawn.Slot == p.slot {
		delete(p.draws, drawn.Id)
	}
}

// refused drops what the game was told had failed, so that it cannot take effect by surprise.
// The rate limit is no such failure for a player's last word.
func (p *pending) refused(refusal *wire.Refusal) {
	switch op := wire.Op(refusal.OpCode); {
	case op == wire.OpDraw:
		clear(p.draws) // A refusal does not say which.
	case refusal.Code == wire.RateLimited:
	case op == wire.OpPick:
		p.pick = nil
	case op == wire.OpReady:
		p.ready = false
	case op == wire.OpResult:
		p.result = nil
	case op == wire.OpSteer:
		p.steer = nil
	case op == wire.OpFollow:
		p.follow = nil
	case op == wire.OpMove:
		p.move = recent{}
	case op == wire.OpSetState:
		p.state = recent{}
	}
}

// unconfirmed is what to send again every second, since Nakama drops messages in silence when a match's queue is full.
func (p *pending) unconfirmed() (all []proto.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.started && p.pick != nil && !bytes.Equal(p.pick.Data, p.shown.GetPick()) {
		all = append(all, p.pick)
	}
	if !p.started && p.ready && !p.shown.GetReady() {
		all = append(all, new(wire.Ready))
	}
	if p.result != nil {
		all = append(all, p.result)
	}
	return all
}

// reconnected is what to send on a new connection.
func (p *pending) reconnected() (all []proto.Message) {
	p.mu.Lock()
	p.shown = nil
	for _, r := range []recent{p.move, p.state} {
		if r.message != nil {
			all = append(all, r.message)
		}
	}
	if p.steer != nil {
		all = append(all, p.steer)
	}
	if p.follow != nil {
		all = append(all, p.follow)
	}
	for _, id := range slices.Sorted(maps.Keys(p.draws)) {
		all = append(all, &wire.Draw{Id: id, Bound: p.draws[id]})
	}
	p.mu.Unlock()
	return append(all, p.unconfirmed()...)
}
