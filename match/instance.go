package match

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const (
	// flushTimeout is how long a match holds a stopping server up for storage.
	flushTimeout = 3 * time.Second
	panicMessage = "the match failed; the server's log has the cause"
)

// instance runs one room on this node: it brings it Nakama's calls, and carries out what it asks for.
type instance struct {
	node    *Node
	key     string
	matchID string
	creator string
	began   time.Time
	logger  runtime.Logger
	players atomic.Int64        // As in the label.
	saved   chan journal.Record // What storage has saved, and the room has yet to hear of.

	// mu is there because storage and the RPCs reach the room between Nakama's calls.
	mu         sync.Mutex
	room       *room.Room
	writer     *store.Writer // Nil without lockstep.
	dispatcher runtime.MatchDispatcher
	transport

	status      config.Status
	meter       meter
	terminating bool
	// broken is set when even ending the match has panicked. The room is not touched again.
	broken bool
}

func (n *Node) newInstance(r *room.Room) *instance {
	return &instance{
		node: n, key: r.Key, began: time.Now(), saved: make(chan journal.Record, maxUnheardRecords),
		room: r, status: r.Status(), transport: newTransport(),
	}
}

// String is what Nakama's console shows as the match's state, in place of the seed, the secret and the log.
func (m *instance) String() string { return "Douki match " + m.key }

// open ties the match to Nakama's context for it, which ends however the match is stopped.
func (m *instance) open(ctx context.Context, logger runtime.Logger) error {
	m.matchID, _ = ctx.Value(runtime.RUNTIME_CTX_MATCH_ID).(string)
	m.logger = logger.WithField("key", m.key)
	switch c := m.room.Config; {
	case m.writer != nil:
		publishing, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		if err := m.writer.Publish(publishing, m.matchID, m); err != nil {
			return err
		}
		m.logger.Info("Douki match resumed")
	case c.Lockstep != nil:
		m.writer = m.node.store.Create(m.key, m.matchID, c.Durable, m)
	}
	m.node.enlist(m)
	context.AfterFunc(ctx, m.close)
	return nil
}

// close also covers a match that Nakama stopped unannounced: its replay is kept, or it is handed over.
func (m *instance) close() {
	m.do(m.room.Shutdown)
	m.mu.Lock()
	m.closeSockets()
	m.meter.report(m.node, m.room.Counts())
	m.mu.Unlock()
	m.node.retire(m)
	m.node.finder.forget(m)
}

// do takes one step on the room and delivers what comes of it. A panic ends this match alone.
func (m *instance) do(step func()) { m.run(nil, step) }

// run is do for Nakama's calls, which bring the dispatcher.
func (m *instance) run(dispatcher runtime.MatchDispatcher, step func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dispatcher == nil {
		m.dispatcher = dispatcher
	}
	m.doLocked(step)
}

func (m *instance) doLocked(step func()) {
	if m.broken || m.try(step) == nil {
		return
	}
	if m.room.Ended() || m.try(func() { m.room.End(wire.EndError, panicMessage) }) != nil {
		m.broken = true
		end := &wire.End{Reason: wire.EndError, Message: panicMessage}
		if m.room.Config.Durable {
			m.writer.Release() // It may yet be resumed, so it keeps its secret.
		} else {
			end.Secret = m.room.Secret
		}
		m.sendToAll(wire.OpEnd, end)
	}
}

func (m *instance) try(step func()) (err error) {
	defer recoverInto(&err, m.logger)
	m.room.SetTime(time.Since(m.began))
	step()
	m.deliver(m.room.Drain())
	return nil
}

func (m *instance) deliver(out room.Output) {
	for _, message := range out.Messages {
		m.send(message)
	}
	m.flushUDP()
	m.kick(out.Removed)
	for _, record := range out.Records {
		m.writer.Append(record)
	}
	if m.room.HandsOver() {
		m.writer.Release()
	}
	for _, desync := range out.Desyncs {
		m.logger.WithFields(map[string]any{"turn": desync.Turn, "slots": desync.Slots, "checksums": desync.Checksums}).Warn("Douki desync")
	}
	if out.Outcome != nil {
		go m.announce(m.copyOutcome(out.Outcome))
	}
}

// endPass updates the label, which only Nakama's own goroutine may, and reports whether the match is to stop.
func (m *instance) endPass(began time.Time) (done bool) {
	m.mu.Lock()
	if status := m.room.Status(); status != m.status {
		m.publish(status)
	}
	m.meter.notePass(m.node, m.room, began)
	if done = m.broken || m.room.Done(); done {
		m.closeSockets()
	}
	flush := done && m.terminating
	m.mu.Unlock()
	if flush {
		// The server exits as soon as its last match has stopped.
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := m.node.store.Flush(ctx); err != nil {
			m.logger.Warn("Douki is stopping with records unsaved: %v", err)
		}
	}
	return done
}

func (m *instance) publish(status config.Status) {
	if status.Phase != m.status.Phase {
		m.logger.WithFields(map[string]any{"players": status.Players, "reason": m.room.EndReason()}).Info("Douki match %s", status.Phase)
	}
	m.players.Store(int64(status.Players))
	m.status = status
	if err := m.dispatcher.MatchLabelUpdate(m.room.Label()); err != nil {
		m.logger.Warn("Douki could not update the label: %v", err)
	}
}
