package match

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/transport"
	"github.com/douki/douki/wire"
)

const (
	// publishTimeout is how long a resumed match waits to record where it runs.
	publishTimeout = 3 * time.Second
	// sweepInterval is how often a match checks its sockets against Nakama's.
	sweepInterval = 5 * time.Second
	// matchStream is Nakama's stream mode for the presences of an authoritative match.
	matchStream  = 6
	panicMessage = "the match failed; the server's log has the cause"
)

// instance runs one room on this node: it brings it Nakama's calls, and carries out what it asks for.
type instance struct {
	node        *Node
	key         string
	matchID     string
	config      config.Match
	began       time.Time
	resumed     bool
	logger      runtime.Logger
	reservation *registry.Reservation

	// These serve any goroutine, also while the match is stuck.
	summary  summary
	saved    savedRecords
	watchdog watchdog
	endOrder atomic.Pointer[wire.End]

	// steps guards the rest, because storage and the RPCs reach the room between Nakama's calls.
	steps      *stepLock
	room       *room.Room
	sockets    *transport.Sockets
	writer     *store.Writer
	dispatcher runtime.MatchDispatcher
	meter      meter
	labelled   config.Status // As in Nakama's label.
	sweptAt    time.Time

	referees int // Goroutines of the plugin's referees that have not returned.
	// done is set once the players have been let go. The match then stays only as the node's keeper.
	done     bool
	settling bool // The node is waiting for its last record.
	// broken is set when even ending the match has panicked. The room is not touched again.
	broken bool
}

func (n *Node) newInstance(r *room.Room, trace *rules.Trace, reservation *registry.Reservation) *instance {
	now := time.Now()
	m := &instance{
		node: n, key: r.Key, config: r.Config, began: now, reservation: reservation, watchdog: watchdog{trace: trace},
		steps: newStepLock(), room: r, labelled: r.View().Status(), sweptAt: now,
	}
	m.summary.update(r)
	for _, seat := range m.refresh().Seats {
		m.summary.expect(r.View(), seat.UserID)
	}
	return m
}

// String is what Nakama's console shows as the match's state, in place of the seed, the secret and the log.
func (m *instance) String() string { return "Douki match " + m.key }

// open ties the match to Nakama's context for it, which ends however the match is stopped.
func (m *instance) open(ctx context.Context, logger runtime.Logger) error {
	m.matchID, _ = ctx.Value(runtime.RUNTIME_CTX_MATCH_ID).(string)
	m.logger = logger.WithField("key", m.key)
	m.sockets = transport.New(m.room, &m.node.transport, m.logger, func() { m.do(m.sockets.Hear) })
	if !m.resumed {
		m.writer = m.node.store.Create(m.key, m.matchID, m.config.Durable, m.createdAt(), m)
	}
	if m.config.Durable && m.config.Lockstep == nil {
		m.writer.SaveApart()
	}
	if m.resumed {
		publishing, cancel := context.WithTimeout(ctx, publishTimeout)
		defer cancel()
		if err := m.writer.Publish(publishing, m.matchID, m); err != nil {
			return err
		}
		m.logger.Info("Douki match resumed")
	}
	m.node.live.Put(m.key, m)
	context.AfterFunc(ctx, m.close)
	return nil
}

// close also covers a match that Nakama stopped unannounced: its replay is kept, or it is handed over.
func (m *instance) close() {
	m.steps.lock()
	defer m.steps.unlock()
	m.step(m.room.Shutdown)
	m.step(m.room.Shutdown) // No tick is left in which to wait for the rules' work.
	m.finish()
	m.node.keeper.resign(m)
}

// finish frees what the match holds on the node.
func (m *instance) finish() {
	if m.done {
		return
	}
	m.done = true
	m.sockets.Close()
	m.meter.report(m.node.nk, m.room.View().Counts())
	m.node.retire(m)
}

// do takes one step on the room and delivers what comes of it. It waits as long as a game's rules do,
// so only this match's own work may use it. The rest of the node uses within.
func (m *instance) do(step func()) { m.run(nil, step) }

// within is do, but gives up when ctx ends or the match is stuck. It reports whether the step was taken.
func (m *instance) within(ctx context.Context, step func()) bool {
	if !m.steps.lockUnlessStuck(ctx) {
		return false
	}
	defer m.steps.unlock()
	m.step(step)
	return true
}

// run is do for Nakama's calls, which bring the dispatcher.
func (m *instance) run(dispatcher runtime.MatchDispatcher, step func()) {
	m.steps.lock()
	defer m.steps.unlock()
	if m.dispatcher == nil && dispatcher != nil {
		m.dispatcher = dispatcher
		m.sockets.Attach(dispatcher)
	}
	m.step(step)
}

// step needs the lock. A panic ends this match alone.
func (m *instance) step(step func()) {
	if m.broken || m.try(step) == nil {
		return
	}
	fail := func() { m.room.Fail(panicMessage) }
	// The first try also fails if the rules' Stopped panics.
	if m.room.View().Ended() || m.try(fail) != nil && (m.room.View().Ended() || m.try(fail) != nil) {
		m.broken = true
		m.summary.markEnded()
		m.writer.Release()
		reason := wire.EndError
		if m.config.IsLastingZone() {
			reason = wire.EndShutdown
		}
		m.sockets.End(m.unsavedEnd(reason, panicMessage))
	}
}

// unsavedEnd is an End that bypasses the room. A durable match may yet be resumed, so it keeps its secret.
func (m *instance) unsavedEnd(reason, message string) *wire.End {
	end := &wire.End{Reason: reason, Message: message}
	if !m.config.Durable {
		end.Secret = m.room.Secret
	}
	return end
}

// orderEnd has the match end after its current step or its next, and does not wait for that.
func (m *instance) orderEnd(reason, message string) {
	m.endOrder.CompareAndSwap(nil, &wire.End{Reason: reason, Message: message})
}

func (m *instance) try(step func()) (err error) {
	defer recoverInto(&err, m.logger)
	m.room.SetTime(time.Since(m.began))
	step()
	if order := m.endOrder.Load(); order != nil && !m.room.View().Ended() {
		m.room.End(order.Reason, order.Message)
	}
	m.deliver(m.room.Drain())
	m.summary.update(m.room)
	return nil
}

func (m *instance) deliver(out room.Output) {
	m.sockets.Deliver(out.Messages, out.Removed)
	for _, record := range out.Records {
		m.writer.Append(record)
	}
	if m.room.View().HandsOver() {
		m.writer.Release()
	}
	if m.room.View().Ended() && !m.settling {
		m.settling = true
		m.node.keeper.owe(func() { m.node.settle(m.key) })
	}
	if out.RefereeFault != "" {
		m.logger.WithField("referee", m.config.Referee).Warn("Douki replaces a referee: %s", out.RefereeFault)
		m.node.nk.MetricsCounterAdd("douki_referee_failures", nil, 1)
	}
	for _, job := range out.Jobs {
		m.startJob(job)
	}
	for _, fault := range out.Faults {
		m.logger.WithField("zone", m.config.Zone).Error("Douki's match: %s", fault)
	}
	for _, desync := range out.Desyncs {
		m.logger.WithFields(map[string]any{"turn": desync.Turn, "slots": desync.Slots, "checksums": desync.Checksums}).Warn("Douki desync")
	}
	if out.Outcome != nil {
		outcome := m.copyOutcome(out.Outcome)
		m.node.keeper.owe(func() { m.announce(outcome) })
	}
}

// pass is one turn of Nakama's loop. It reports whether the match is to stop.
func (m *instance) pass(dispatcher runtime.MatchDispatcher, messages []runtime.MatchData) (done bool) {
	began := time.Now()
	m.run(dispatcher, func() {
		m.sockets.Receive(messages, began)
		m.room.Tick()
		m.hireOwnReferee()
		if began.Sub(m.sweptAt) >= sweepInterval {
			m.sweptAt = began
			m.sweep()
		}
	})

	m.steps.lock()
	defer m.steps.unlock()
	m.updateLabel()
	if m.meter.notePass(m.node.nk, began) {
		m.meter.report(m.node.nk, m.room.View().Counts())
		m.refresh()
	}
	if !m.done && (m.broken || m.room.View().Done()) {
		m.finish()
		m.node.keeper.appoint(m)
	}
	return m.done && !m.node.keeper.keeps(m)
}

func (m *instance) sweep() {
	id, node, _ := strings.Cut(m.matchID, ".")
	tracked, err := m.node.nk.StreamUserList(matchStream, id, "", node, true, true)
	if err != nil {
		m.logger.Warn("Douki could not list the match's presences: %v", err)
		return
	}
	if ghosts := m.sockets.Sweep(tracked); ghosts > 0 {
		m.logger.WithField("sockets", ghosts).Info("Douki drops sockets that Nakama has not reported as gone")
		m.node.nk.MetricsCounterAdd("douki_ghosts", nil, int64(ghosts))
	}
}

// refresh brings the summary's report and the node's budget up to date.
func (m *instance) refresh() room.Report {
	report := m.summary.refresh(m.room.View())
	m.reservation.SetLogBytes(report.LogBytes)
	return report
}

// updateLabel is for Nakama's own goroutine alone.
func (m *instance) updateLabel() {
	status := m.room.View().Status()
	if status == m.labelled {
		return
	}
	if status.Phase != m.labelled.Phase {
		m.logger.WithFields(map[string]any{"players": status.Players, "reason": m.room.View().EndReason()}).Info("Douki match %s", status.Phase)
	}
	m.labelled = status
	if err := m.dispatcher.MatchLabelUpdate(m.room.View().Label()); err != nil {
		m.logger.Warn("Douki could not update the label: %v", err)
	}
}
