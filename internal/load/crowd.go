package load

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/client"
)

const (
	// startTimeout is how long a match may take to seat its bots and start.
	startTimeout = time.Minute
	// drainTimeout is how long an input may take to come back before it counts as lost.
	drainTimeout = 5 * time.Second
	drainPoll    = 20 * time.Millisecond
)

// Crowd is the bots of one Plan, playing.
type Crowd struct {
	plan    Plan
	address string
	epoch   time.Time
	bots    []*bot // An entry is nil if Start failed before it.
	tally   atomic.Pointer[tally]
	active  atomic.Bool // Whether the bots have anything to say.
	closed  chan struct{}
	running sync.WaitGroup

	drops    atomic.Int64
	deserted chan struct{}
}

// Start returns once every bot is playing. The caller must Close the crowd.
func Start(ctx context.Context, users *Users, plan Plan) (*Crowd, error) {
	members, err := users.SignIn(ctx, plan.Matches*plan.Players, nil)
	if err != nil {
		return nil, err
	}
	c := &Crowd{
		plan: plan, address: users.server.Addresses[0], epoch: time.Now(), bots: make([]*bot, len(members)),
		closed: make(chan struct{}), deserted: make(chan struct{}),
	}
	c.tally.Store(new(tally))
	err = inParallel(ctx, plan.Matches, max(1, 2*parallelCalls/plan.Players), func(ctx context.Context, i int) error {
		first, end := i*plan.Players, (i+1)*plan.Players
		return c.fill(ctx, members[first:end], c.bots[first:end])
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	c.active.Store(true)
	return c, nil
}

func (c *Crowd) fill(ctx context.Context, members []*client.Client, bots []*bot) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("a match did not start within a minute"))
	defer cancel()
	match := rand.Text() // A relayed match is made by naming it.
	if c.plan.RelayRate == 0 {
		if match, err = c.plan.Open(ctx, members); err != nil {
			return err
		}
	}
	err = inParallel(ctx, len(bots), parallelCalls, func(ctx context.Context, i int) (err error) {
		if bots[i], err = c.newBot(ctx, members[i]); err != nil {
			return err
		}
		return bots[i].join(ctx, match)
	})
	for i := 0; err == nil && i < len(bots); i++ {
		err = bots[i].await(ctx, bots[i].started)
	}
	return err
}

func (c *Crowd) now() time.Duration { return time.Since(c.epoch) }

// Deserted is closed once every bot has been dropped.
func (c *Crowd) Deserted() <-chan struct{} { return c.deserted }

// Window returns what the bots have seen since it was last called.
func (c *Crowd) Window() Window {
	next := &tally{began: c.now()}
	return c.tally.Swap(next).window(next.began)
}

// Outcome is what became of the bots and of all their inputs.
type Outcome struct {
	Sent int `json:"inputs_sent"`
	// Lost inputs never came back to their sender, in a turn or as a position. They include the Refused.
	Lost    int `json:"inputs_lost"`
	Refused int `json:"inputs_refused"`
	// Dropped bots lost their socket, their seat or their match.
	Dropped int `json:"clients_lost"`
	OnUDP   int `json:"clients_on_udp"`
	// OnWebSocket counts those on Douki's socket.
	OnWebSocket int `json:"clients_on_websocket"`
	// Cause is the reason for one of the drops, or else for one of the refusals.
	Cause string `json:"cause,omitempty"`
}

// Drain stops the bots' inputs, and waits for those under way.
func (c *Crowd) Drain(ctx context.Context) Outcome {
	c.active.Store(false)
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for _, b := range c.bots {
		for b.waiting() && ctx.Err() == nil {
			time.Sleep(drainPoll)
		}
	}
	return c.Outcome()
}

// Outcome counts as lost the inputs that are under way, unless Drain came first.
func (c *Crowd) Outcome() (o Outcome) {
	for _, b := range c.bots {
		b.addTo(&o)
	}
	return o
}

// Close takes every bot out of its match. Call it once.
func (c *Crowd) Close() {
	close(c.closed)
	for _, b := range c.bots {
		if b != nil {
			b.socket.Cut()
		}
	}
	c.running.Wait()
}
