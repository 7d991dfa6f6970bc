package client

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// maxPendingDraws bounds the draws kept to send again; past it, a Draw goes out once only.
const maxPendingDraws = 64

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
	paused bool
	receipts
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
	case *wire.Pause:
		p.paused = m.GetPaused()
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

// sent notes a message that a connection has taken, and may yet lose.
func (p *pending) sent(message proto.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.receipts.sent(message)
}

// ping gives the client's own, if one is wanted or due.
func (p *pending) ping(wanted bool) *wire.Ping {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.receipts.ping(wanted)
}

// lost gives the events that the last connection lost, if the server has heard so many.
func (p *pending) lost(heard uint32) []Lost {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.restart(heard)
}

// observe forgets what an event has settled, and reports whether it is the game's to see.
func (p *pending) observe(event Event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *wire.Welcome:
		p.slot, p.move = e.Slot, unproven{}
	case *wire.Lobby:
		if i := slices.IndexFunc(e.Players, func(who *wire.LobbyPlayer) bool { return who.Slot == p.slot }); i >= 0 {
			p.shown = &wire.LobbyPlayer{Pick: bytes.Clone(e.Players[i].Pick), Ready: e.Players[i].Ready}
		}
	case *wire.Travel:
		p.started, p.ready, p.pick, p.result, p.steer, p.follow, p.draws, p.receipts = false, false, nil, nil, nil, nil, nil, receipts{}
	case *wire.Start:
		p.started = true
	case *wire.Drawn:
		p.answered(e)
	case *wire.Turn:
		for _, drawn := range e.Draws {
			p.answered(drawn)
		}
	case *wire.Pong:
		if e.Id == keepAliveID {
			p.pong()
			return false
		}
	case *wire.Correction:
		p.move = unproven{}
	case *wire.Refusal:
		p.refused(e)
	}
	return true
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
		p.move = unproven{}
	case op == wire.OpSetState:
		p.state = unproven{}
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
	if p.paused {
		all = append(all, &wire.Pause{Paused: true})
	}
	for _, r := range []unproven{p.move, p.state} {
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
