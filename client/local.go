package client

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

const (
	defaultLocalTickRate = 10
	maxLocalTickRate     = 60
	// maxLocalFrame is the most that one frame moves a local match on, so that a suspended game finds it paused.
	maxLocalFrame = 250 * time.Millisecond
)

// LocalOptions describes a match with no server.
type LocalOptions struct {
	// TickRate is the turns a second, up to 60; 10 if zero.
	TickRate int
	Seed     uint32
	// Players become Start's, with slots from 1 in this order. The first is the runner's. If empty, that one plays alone.
	Players []*wire.Player
	// Others, if set, gives the other slots' inputs for a turn: a bot's, or those of a second pad.
	Others func(turn uint32) []*wire.SlotInput
}

// Local is a lockstep match with no server, for practice, tutorials and tests. Give it to [NewRunner] in place of a
// [Match]. Its turns follow the time that the runner is given, and the player's Result ends it.
type Local struct {
	others   func(turn uint32) []*wire.SlotInput
	welcome  *wire.Welcome
	interval time.Duration
	secret   []byte

	events []Event
	next   *wire.Turn
	inputs []*wire.Input
	pings  []uint32
	draws  uint32
	over   bool

	running     bool
	now, waited time.Duration
}

// NewLocal starts one.
func NewLocal(options LocalOptions) *Local {
	rate := min(cmp.Or(max(options.TickRate, 0), defaultLocalTickRate), maxLocalTickRate)
	l := &Local{others: options.Others, interval: time.Second / time.Duration(rate), secret: make([]byte, 32), next: &wire.Turn{Turn: 1}}
	_, _ = rand.Read(l.secret) // It never returns an error.
	start := &wire.Start{Seed: options.Seed, Commitment: rng.Commitment(l.secret)}
	for i := range max(len(options.Players), 1) {
		who := &wire.Player{}
		if i < len(options.Players) {
			proto.Merge(who, options.Players[i])
		}
		who.Slot, start.Players = uint32(i+1), append(start.Players, who)
	}
	settings := config.Match{TickRate: rate, Lockstep: &config.Lockstep{Mode: config.Optimistic, LeadTurns: 8, LateTurns: 5}}
	l.welcome = &wire.Welcome{Key: "local", Slot: 1, Label: settings.Label("local", config.Status{Phase: config.Running})}
	l.events = []Event{l.welcome, start}
	return l
}

// Welcome gives the runner's slot, and a label with the tick rate.
func (l *Local) Welcome() *wire.Welcome { return l.welcome }

// Poll gives the next event, or nil if none is waiting.
func (l *Local) Poll() (event Event) {
	if len(l.events) > 0 {
		event, l.events = l.events[0], l.events[1:]
	}
	return event
}

// Send takes an Input, a Draw, a Ping or a Result. It ignores other messages, which need other players to mean anything.
func (l *Local) Send(message proto.Message) error {
	if l.over {
		return ErrClosed
	}
	switch m := message.(type) {
	case *wire.Input:
		l.inputs = append(l.inputs, proto.CloneOf(m))
	case *wire.Ping:
		l.pings = append(l.pings, m.Id)
	case *wire.Draw:
		if m.Bound == 0 {
			return wire.Refuse(wire.Malformed, "bound is 0; a draw needs a bound of at least 1")
		}
		l.draws++
		l.next.Draws = append(l.next.Draws, &wire.Drawn{Index: l.draws, Slot: 1, Id: m.Id, Bound: m.Bound, Value: rng.Drawn(l.secret, l.draws, m.Bound)})
	case *wire.Result:
		l.over = true
		l.events = append(l.events, &wire.End{Reason: wire.EndFinished, Result: slices.Clone(m.Data), Secret: l.secret}, Status{State: Closed})
	}
	return nil
}

// advance is how a runner lends its clock.
func (l *Local) advance(now time.Duration) {
	elapsed := now - l.now
	if !l.running {
		elapsed = 0
	}
	if l.running, l.now = true, now; l.over {
		return
	}
	for l.waited += min(max(elapsed, 0), maxLocalFrame); l.waited >= l.interval; l.waited -= l.interval {
		l.seal()
	}
	for _, id := range l.pings {
		l.events = append(l.events, &wire.Pong{Id: id, Turn: l.next.Turn - 1, HeldMs: uint32(elapsed.Milliseconds()) + 1})
	}
	l.pings = nil
}

func (l *Local) seal() {
	turn, own := l.next, &wire.SlotInput{Slot: 1}
	l.inputs = slices.DeleteFunc(l.inputs, func(input *wire.Input) bool {
		if input.Turn == turn.Turn || input.Turn < turn.Turn && !input.Exact {
			own.Ops = append(own.Ops, input.Ops...)
		}
		return input.Turn <= turn.Turn
	})
	turn.Inputs = []*wire.SlotInput{own}
	if l.others != nil {
		turn.Inputs = append(turn.Inputs, l.others(turn.Turn)...)
	}
	turn.Inputs = slices.DeleteFunc(turn.Inputs, func(input *wire.SlotInput) bool { return len(input.GetOps()) == 0 })
	slices.SortStableFunc(turn.Inputs, bySlot)
	l.events, l.next = append(l.events, turn), &wire.Turn{Turn: turn.Turn + 1}
}

func bySlot(a, b *wire.SlotInput) int { return cmp.Compare(a.Slot, b.Slot) }
