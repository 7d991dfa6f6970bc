package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// maxQueuedEvents is how far a game may fall behind before the client stops reading. If that
	// lasts, the server drops the connection, and the client later picks up where it stopped.
	maxQueuedEvents = 256

	defaultSilence      = 5 * time.Second
	defaultReconnectFor = 2 * time.Minute
)

// JoinOptions says how to take part in a match. The zero value is a player on protobuf who reconnects.
type JoinOptions struct {
	Encoding  wire.Encoding
	Spectator bool
	// FromTurn is the first turn that the game lacks; 1 if zero.
	FromTurn uint32
	// Snapshot asks for the latest agreed state, if there is one, in place of the turns before it.
	Snapshot bool
	// UDP carries the messages by UDP whenever the server offers it and the network lets it through.
	UDP bool
	// NakamaSocket keeps play off Douki's own WebSocket, so that Nakama's hooks see all of it. It costs the server more.
	NakamaSocket bool
	// NoReconnect closes the match when its connection is lost.
	NoReconnect bool
	// ReconnectFor is how long to keep trying after each loss, while the game is neither paused nor asleep; 2 minutes if zero.
	ReconnectFor time.Duration
	// Silence is how long pings may go unanswered before the connection counts as lost; 5 s if zero.
	Silence time.Duration
}

// Match is one user's presence in a match. It is safe for concurrent use. Close it when done.
type Match struct {
	client  *Client // Nil in a playback.
	options JoinOptions
	referee bool
	traffic meter

	ctx    context.Context // Ends with Close.
	cancel context.CancelFunc
	events chan Event
	done   chan struct{}
	err    error          // Set before done is closed.
	worker sync.WaitGroup // Outlasts done by the last event.

	welcome  atomic.Pointer[wire.Welcome]
	conn     atomic.Pointer[connection] // Nil while there is none.
	quitting atomic.Bool
	counting sync.Mutex // Held from sending an event until pending has counted it.
	pending  pending
	merger   merger
	commands commands

	receiving sync.Mutex // Nakama's socket and the link both feed stream.
	stream    stream
}

func newMatch(c *Client, options JoinOptions, queuedEvents int) *Match {
	options.FromTurn = max(options.FromTurn, 1)
	options.ReconnectFor = cmp.Or(max(options.ReconnectFor, 0), defaultReconnectFor)
	options.Silence = cmp.Or(max(options.Silence, 0), defaultSilence)
	m := &Match{client: c, options: options, events: make(chan Event, queuedEvents), done: make(chan struct{})}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.merger.epoch = time.Now()
	m.stream = stream{encoding: options.Encoding, nextTurn: options.FromTurn, emit: m.emit, ack: m.ack}
	return m
}

// Join enters a match and returns once the server has welcomed the user. ctx covers only that.
// A refusal is a [*JoinError]; a match that no node knows is [ErrGone].
func (c *Client) Join(ctx context.Context, ref Ref, options JoinOptions) (*Match, error) {
	m := newMatch(c, options, maxQueuedEvents)
	if err := m.join(ctx, ref); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Match) join(ctx context.Context, ref Ref) error {
	m.client.life.add(m)
	conn, err := m.connectAwake(ctx, ref.ID)
	refused, _ := errors.AsType[*JoinError](err)
	if _, travels := errors.AsType[travelError](err); travels || refused != nil && refused.Code == wire.TryAgain {
		conn, err = m.reconnect(ctx, ref, err)
	}
	if err != nil {
		m.cancel()
		m.client.life.matches.Delete(m)
		return fmt.Errorf("joining match %q: %w", ref.ID, cmp.Or(ctx.Err(), err))
	}
	m.adopt(conn)
	m.worker.Go(func() {
		defer m.client.life.matches.Delete(m)
		m.finish(m.stayConnected(conn))
	})
	return nil
}

// emit waits for room. After Close it gives nothing at all, since giving some would leave gaps.
func (m *Match) emit(event Event) {
	if m.ctx.Err() != nil || m.takeReply(event) || !m.pending.observe(event) {
		return
	}
	select {
	case m.events <- event:
	case <-m.ctx.Done():
	}
}

func (m *Match) finish(err error) {
	switch {
	case errors.Is(err, errOver):
		err = nil
	case m.ctx.Err() != nil:
		err = ErrClosed
	default:
		m.reportLost(0)
	}
	m.err = err
	m.commands.end(math.MaxUint32, ErrClosed.Error(), ErrClosed.Error())
	close(m.done)
	last := Status{State: Closed, Err: err}
	select {
	case m.events <- last:
	default:
		m.emit(last)
	}
	close(m.events)
}

// Events gives what happens, in order. It is closed after the last event.
func (m *Match) Events() <-chan Event { return m.events }

// Poll gives the next event, or nil if none is waiting. It suits a loop that draws frames.
func (m *Match) Poll() Event {
	select {
	case event := <-m.events:
		return event
	default:
		return nil
	}
}

// Await skips events until one of type E comes. It fails if the match closes or ctx ends first.
func Await[E Event](ctx context.Context, m *Match) (wanted E, err error) {
	for {
		select {
		case event, open := <-m.events:
			if !open {
				return wanted, fmt.Errorf("waiting for %T: %w", wanted, cmp.Or(m.err, ErrEnded))
			}
			if found, ok := event.(E); ok {
				return found, nil
			}
		case <-ctx.Done():
			return wanted, fmt.Errorf("waiting for %T: %w", wanted, ctx.Err())
		}
	}
}

// Welcome gives the match's key and label, and the user's slot and entity.
func (m *Match) Welcome() *wire.Welcome { return m.welcome.Load() }

// View gives a copy of the entities in sight, in order of id. It includes events not yet taken.
func (m *Match) View() []*wire.Entity { return m.stream.view.list() }

func (m *Match) recap() []Event { return m.stream.view.recap() }

// Traffic counts the bytes on the match's sockets so far, and those of the messages that went by UDP.
func (m *Match) Traffic() Traffic {
	return Traffic{Sent: m.traffic.sent.Load(), Received: m.traffic.received.Load()}
}

// Err says why the match closed. It is nil until then, and after an End whose draws were fair.
func (m *Match) Err() error {
	select {
	case <-m.done:
		return m.err
	default:
		return nil
	}
}

// OnUDP reports whether messages are travelling by UDP now.
func (m *Match) OnUDP() bool {
	conn := m.conn.Load()
	return conn != nil && conn.link != nil && conn.link.OnUDP()
}

// OnDoukiSocket reports whether messages are travelling by Douki's own WebSocket now.
func (m *Match) OnDoukiSocket() bool {
	conn := m.conn.Load()
	return conn != nil && conn.link != nil && conn.link.OnSocket() && !conn.link.OnUDP()
}

// Drop cuts the connection as a failing network would, so that a game can test what follows.
func (m *Match) Drop() {
	if conn := m.conn.Load(); conn != nil {
		conn.fail(fmt.Errorf("%w: dropped on purpose", ErrDisconnected))
	}
}

// Close leaves the match and stops all its work. It may be called more than once.
func (m *Match) Close() {
	m.cancel()
	m.worker.Wait()
}
