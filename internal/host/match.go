package host

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire"
)

const panicMessage = "the match failed; the server's log has the cause"

// Sockets carry a match's messages. They bring it what arrives through Do and Pass.
type Sockets interface {
	// Bind comes first. The room may be used only within a step.
	Bind(*Match, *room.Room)
	// Deliver sends the messages of one step, and then disconnects those whom the room removed in it.
	Deliver(messages []delivery.Message, removed []*room.Client)
	// SetLabel is called only from Pass.
	SetLabel(label string)
	// End tells everyone of the end, for when the room has failed and cannot.
	End(*wire.End)
	// Abort is End for a match that is stuck. It alone is called outside a step, and nothing is sent after it.
	Abort(*wire.End)
	Close()
}

// Owner is the node that runs a match. It is called within a step, and must not wait.
type Owner interface {
	// Ended says that play is over here. The last record has been handed to storage.
	Ended()
	// Finished says that the players have been let go.
	Finished()
	// Uses says what the match holds, and for whom. The list lasts until the call returns.
	Uses(limit.Use)
}

// Ports are what a match is opened with.
type Ports struct {
	Log     telemetry.Log
	Sockets Sockets
	Writer  Writer
	Owner   Owner
	// Limits are those of each user, across the node's matches.
	Limits limit.Users
}

// Match is one running match. Its methods are safe for concurrent use.
type Match struct {
	// These never change.
	Key    string
	Config config.Match
	Began  time.Time
	// Found is set if douki_find made the match, and may send others to it.
	Found bool

	// These serve any goroutine, also while the match is stuck.
	Summary   Summary
	factory   *Factory
	ports     Ports
	saves     saves
	Watchdog  Watchdog
	Inspector Inspector
	endOrder  atomic.Pointer[wire.End]

	// steps guards the rest, because storage and the RPCs reach the room between the passes of its loop.
	steps    *stepLock
	room     *room.Room
	remote   remote
	meter    meter
	users    []limit.User  // Scratch space.
	labelled config.Status // As in the sockets' label.

	referees int  // Goroutines of the plugin's referees that have not returned.
	ended    bool // The owner has heard of it.
	finished bool
	// broken is set when even ending the match has panicked. The room is not touched again.
	broken bool
}

func newMatch(f *Factory, r *room.Room) *Match {
	m := &Match{
		Key: r.Key, Config: r.Config, Began: f.Now(), Found: r.Found,
		Summary: Summary{ended: make(chan struct{}), expected: map[string]bool{}},
		factory: f, Watchdog: Watchdog{trace: r.Rules().Trace()}, steps: newStepLock(), room: r, labelled: r.View().Status(),
	}
	m.saves.match, m.remote.match, m.Watchdog.match = m, m, m
	m.Inspector = Inspector{match: m, sampledAt: m.Began}
	m.remote.game, _ = r.Rules().Remote().Program().(Published)
	m.Summary.update(r)
	for _, seat := range m.Summary.refresh(r.View()).Seats {
		m.Summary.expect(r.View(), seat.UserID)
	}
	return m
}

// Open comes before the first step.
func (m *Match) Open(ports Ports) {
	m.ports = ports
	m.room.Users().Limit(ports.Limits)
	ports.Sockets.Bind(m, m.room)
	m.refresh()
}

// LoopRate is how many times a second the match needs Pass.
func (m *Match) LoopRate() int { return room.LoopRate(m.Config) }

// Label is the match's public label, as of its last step.
func (m *Match) Label() string { return m.Config.Label(m.Key, m.Summary.Read().Status) }

// Do takes one step on the room and delivers what comes of it. It waits as long as a game's rules do,
// so only this match's own work may use it. The rest of the node uses within.
func (m *Match) Do(step func()) {
	m.steps.lock()
	defer m.steps.unlock()
	began := m.factory.Now()
	_ = m.step(step) // The match has dealt with a panic.
	m.Inspector.noteStep(m.factory.Now().Sub(began))
}

// within is Do, but gives up when ctx ends or the match is stuck. It fails unless the step ran to its end.
func (m *Match) within(ctx context.Context, step func()) error {
	if !m.steps.lockUnlessStuck(ctx) {
		return ErrStuck
	}
	defer m.steps.unlock()
	return m.step(step)
}

// step needs the lock. A panic ends this match alone.
func (m *Match) step(step func()) error {
	if m.broken {
		return errFailed
	}
	if m.try(step) == nil {
		return nil
	}
	fail := func() { m.room.Fail(panicMessage) }
	// The first try also fails if the rules' Stopped panics.
	if m.room.View().Ended() || m.try(fail) != nil && (m.room.View().Ended() || m.try(fail) != nil) {
		m.broken = true
		reason := wire.EndError
		if m.Config.IsLastingZone() {
			reason = wire.EndShutdown
		}
		m.giveUp()
		m.ports.Sockets.End(unsavedEnd(m.room, reason, panicMessage))
	}
	return errFailed
}

// giveUp is for a match whose room can take no further step.
func (m *Match) giveUp() {
	m.Summary.markEnded(m.Config.Durable)
	m.ports.Writer.Release()
	m.saves.fail()
}

// unsavedEnd is an End that bypasses the room. A durable match may yet be resumed, so it keeps its secret.
func unsavedEnd(r *room.Room, reason, message string) *wire.End {
	end := &wire.End{Reason: reason, Message: message}
	if !r.Config.Durable {
		end.Secret = r.Secret
	}
	return end
}

func (m *Match) try(step func()) (err error) {
	defer telemetry.Recover(&err, m.ports.Log)
	m.room.SetTime(m.factory.Now().Sub(m.Began))
	step()
	if order := m.endOrder.Load(); order != nil && !m.room.View().Ended() {
		m.room.End(order.Reason, order.Message)
	}
	m.remote.drive()
	m.deliver(m.room.Drain())
	m.Summary.update(m.room)
	return nil
}

func (m *Match) deliver(out room.Output) {
	log := m.ports.Log
	m.ports.Sockets.Deliver(out.Messages, out.Removed)
	for _, record := range out.Records {
		m.saves.append(record)
	}
	if m.room.View().HandsOver() {
		m.ports.Writer.Release()
	}
	if m.room.View().Ended() && !m.ended {
		m.ended = true
		m.ports.Owner.Ended()
	}
	if out.RefereeFault != "" {
		log.With(telemetry.Fields{"referee": m.Config.Referee}).Warn("Douki replaces a referee: %s", out.RefereeFault)
		m.factory.Metrics.Count("douki_referee_failures", 1)
	}
	for _, job := range out.Jobs {
		m.startJob(job)
	}
	for _, fault := range out.Faults {
		log.With(telemetry.Fields{"zone": m.Config.Zone}).Error("Douki's match: %s", fault)
	}
	for _, e := range out.Evidence {
		m.factory.Owe(func() { m.factory.KeepEvidence(m.Key, e) })
	}
	for _, desync := range out.Desyncs {
		log.With(telemetry.Fields{"turn": desync.Turn, "slots": desync.Slots, "checksums": desync.Checksums}).Warn("Douki desync")
	}
}

// Admit takes the step in which the sockets put a user's join to the room, and gives its error.
func (m *Match) Admit(userID string, admit func() *wire.Refusal) error {
	var refusal *wire.Refusal
	m.steps.lock()
	defer m.steps.unlock()
	err := m.step(func() {
		refusal = admit()
		m.Summary.expect(m.room.View(), userID)
	})
	if refusal != nil {
		return refusal
	}
	return err
}

// Pass is one turn of the match's loop. In it, receive gives the room what has arrived.
// It reports whether the players have been let go.
func (m *Match) Pass(receive func(now time.Time)) (finished bool) {
	began := m.factory.Now()
	m.steps.lock()
	defer m.steps.unlock()
	_ = m.step(func() {
		receive(began)
		m.room.Tick()
		m.hireOwnReferee()
		m.Inspector.sampleIfDue(began)
	})
	m.updateLabel()
	took := m.factory.Now().Sub(began)
	if m.Inspector.noteStep(took); m.meter.notePass(m.factory.Metrics, began, took) {
		m.meter.report(m.factory.Metrics, m.room.View().Counts())
		m.refresh()
	}
	if m.broken || m.room.View().Done() {
		m.finish()
	}
	return m.finished
}

// Shutdown says that the server is stopping. A durable match is then handed over, and any other ends.
func (m *Match) Shutdown() { m.Do(m.room.Shutdown) }

// Close follows the last Pass, also of a match that was stopped unannounced: its replay is kept, or it is handed over.
func (m *Match) Close() {
	m.steps.lock()
	defer m.steps.unlock()
	_ = m.step(m.room.Shutdown)
	_ = m.step(m.room.Shutdown) // No tick is left in which to wait for the rules' work.
	m.finish()
}

func (m *Match) finish() {
	if !m.finished {
		m.finished = true
		if !m.broken {
			m.refresh() // Or its last second would be charged to nobody.
		}
		m.remote.close()
		m.ports.Sockets.Close()
		m.meter.report(m.factory.Metrics, m.room.View().Counts())
		m.ports.Owner.Finished()
	}
}

// refresh brings the summary's report and the node's budget up to date.
func (m *Match) refresh() {
	m.Summary.refresh(m.room.View())
	use := m.room.Users().Use(m.users[:0])
	m.users = use.Users
	m.ports.Owner.Uses(use)
}

func (m *Match) updateLabel() {
	view := m.room.View()
	status := view.Status()
	if status == m.labelled {
		return
	}
	if status.Phase != m.labelled.Phase {
		m.ports.Log.With(telemetry.Fields{"players": status.Players, "reason": view.EndReason()}).Info("Douki match %s", status.Phase)
	}
	m.labelled = status
	m.ports.Sockets.SetLabel(view.Label())
}
