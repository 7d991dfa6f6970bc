package load

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/link"
	"github.com/douki/douki/wire"
)

// socketPingAfter is the least quiet after which Douki's clients ask whether Nakama's socket still lives beneath another path.
const socketPingAfter = 4 * time.Second

// bot is one player. One goroutine reads Nakama's socket, and another is its clock.
type bot struct {
	quietTicks atomic.Int32 // Since Nakama's socket last brought something.

	crowd  *Crowd
	socket *socket
	// Each is closed when the bot gets that far.
	seated, started, dropped chan struct{}

	mu      sync.Mutex
	link    *link.Link // Set by the reader alone.
	ticket  *wire.Ticket
	config  config.Match
	slot    wire.Slot
	period  time.Duration
	turns   turnPlayer
	chores  *chores // Nil unless it does a runner's.
	world   worldPlayer
	orders  commander
	out     []byte
	failure error

	sent, returned, refused int
	refusal                 string
}

func (c *Crowd) newBot(ctx context.Context, user *client.Client) (*bot, error) {
	s, err := c.dial(ctx, user)
	if err != nil {
		return nil, err
	}
	b := &bot{crowd: c, socket: s, seated: make(chan struct{}), started: make(chan struct{}), dropped: make(chan struct{})}
	c.running.Go(b.listen)
	return b, nil
}

func (b *bot) join(ctx context.Context, match string) error {
	plan, request := &b.crowd.plan, &rtapi.Envelope{Cid: "1"}
	if plan.RelayRate > 0 {
		request.Message = &rtapi.Envelope_MatchCreate{MatchCreate: &rtapi.MatchCreate{Name: match}}
	} else {
		b.socket.aim(match)
		metadata := map[string]string{
			"udp": strconv.FormatBool(plan.UDP), "webtransport": strconv.FormatBool(plan.OpenSession != nil), "websocket": strconv.FormatBool(plan.WebSocket),
			"packed": "true", "batch": "true", "deltas": "true", "probes": strconv.FormatBool(plan.WebSocket),
		}
		if plan.Command != "" {
			metadata["commands"] = newToken()
		}
		request.Message = &rtapi.Envelope_MatchJoin{MatchJoin: &rtapi.MatchJoin{Id: &rtapi.MatchJoin_MatchId{MatchId: match}, Metadata: metadata}}
	}
	err := b.socket.Write(request)
	if err == nil {
		err = b.await(ctx, b.seated)
	}
	if err == nil && plan.Joined != nil {
		plan.Joined()
	}
	return err
}

func (b *bot) await(ctx context.Context, stage chan struct{}) error {
	select {
	case <-stage:
		return nil
	case <-b.dropped:
		return b.failure
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func reached(stage chan struct{}) bool {
	select {
	case <-stage:
		return true
	default:
		return false
	}
}

// keepTime acts once a tick. Each bot has a phase of its own, as the clocks of real clients do.
func (b *bot) keepTime() {
	time.Sleep(rand.N(b.period))
	ticker := time.NewTicker(b.period)
	defer ticker.Stop()
	cycle := b.crowd.plan.IdleTicks + 1
	pingTicks := int32(socketPingAfter / b.period)
	for tick := rand.N(cycle); !reached(b.crowd.closed) && !reached(b.dropped); tick++ {
		b.act(tick%cycle == 0)
		if b.quietTicks.Add(1)%pingTicks == 0 && b.doubtsNakama() {
			_ = b.socket.Write(&rtapi.Envelope{Cid: "2", Message: &rtapi.Envelope_Ping{Ping: new(rtapi.Ping)}}) // The reader learns of a broken socket.
		}
		<-ticker.C
	}
}

func (b *bot) doubtsNakama() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.link != nil && !b.link.VouchesForNakama()
}

func (b *bot) act(due bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	speak := due && b.crowd.active.Load()
	if b.crowd.plan.RelayRate > 0 {
		b.relayInput(speak)
	}
	if b.config.Lockstep != nil {
		b.playTurn(speak)
	}
	if b.chores != nil {
		b.chores.tick(b.turns.seen, b.send)
	}
	if b.config.World != nil && speak {
		b.walk()
		b.command()
	}
}

func (b *bot) send(op wire.Op, message proto.Message) {
	var err error
	if b.out, err = (proto.MarshalOptions{}).MarshalAppend(b.out[:0], message); err != nil {
		b.drop(err)
	} else if b.link == nil {
		b.socket.send(op, b.out)
	} else if err = b.link.Send(op, b.out); err != nil {
		b.drop(err)
	}
}

func (b *bot) countInput() {
	b.sent++
	b.crowd.tally.Load().inputs.Add(1)
}

func (b *bot) drop(cause error) {
	if b.failure != nil {
		return
	}
	b.failure = cause
	close(b.dropped)
	if c := b.crowd; c.drops.Add(1) == int64(len(c.bots)) {
		close(c.deserted)
	}
}

func (b *bot) waiting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failure == nil && b.returned+b.refused < b.sent
}

func (b *bot) addTo(o *Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	o.Sent += b.sent
	o.Lost += b.sent - b.returned
	o.Refused += b.refused
	o.Cause = cmp.Or(o.Cause, b.refusal)
	if b.failure != nil {
		o.Dropped++
		o.Cause = b.failure.Error()
	}
	if b.link != nil && b.link.OnUDP() {
		o.OnUDP++
	} else if b.link != nil && b.link.OnSocket() {
		o.OnWebSocket++
	}
}
