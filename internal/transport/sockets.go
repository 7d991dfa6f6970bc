// Package transport connects one match's room to its players. It keeps their Nakama sockets, notes who has left,
// and moves each player's messages over a Link: Nakama's socket itself, Douki's own, UDP, or WebTransport.
package transport

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/time/rate"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/internal/websocket"
	"github.com/douki/douki/internal/webtransport"
	"github.com/douki/douki/wire"
)

// prefetchedLinks fit in a core's first cache together.
const prefetchedLinks = 16

// Shared is what the matches of one node have in common.
type Shared struct {
	UDP          *udp.Server          // Nil when the operator has not turned it on.
	WebTransport *webtransport.Server // Likewise.
	WebSocket    *websocket.Server    // Nil except on Linux.
	Guard        FloodGuard
	Tracker      Tracker
	Metrics      telemetry.Metrics
}

// Sockets are those of one match. Nakama's goroutine for the match calls Attach, Admit, Enter, Leave and Pass, and its host the rest.
type Sockets struct {
	shared   *Shared
	matchID  string
	log      telemetry.Log
	match    *host.Match
	room     *room.Room
	sweptAt  time.Time
	pulsedAt time.Time
	passedAt time.Time

	web      webSockets
	udp      udpLinks
	browsers browserLinks
	lines    *websocket.Set  // Nil if the node has no socket of its own.
	alarm    *datagram.Alarm // Nil unless turns are strict.

	mu       sync.Mutex         // Held to change open, so that Abort can read it.
	open     map[string]*socket // By session id.
	polled   []*socket          // Those whose link must be drained.
	leavers  []*socket
	flooders flooders
	// listed is the sessions that Nakama has in the match. A kicked one stays until its leave is reported.
	listed  map[string]bool
	aborted atomic.Bool
}

// socket is a Nakama presence in a match. It keeps its ids as text, which Nakama's own formats anew for every message.
type socket struct {
	runtime.Presence
	userID, sessionID string

	client            *room.Client
	link              Link
	line              *websocket.Line // Nil unless the link's tunnel may take Douki's socket.
	wantsWebSocket    bool
	wantsUDP          bool
	wantsWebTransport bool
	cipher            datagram.Cipher
	allowance         *rate.Limiter // Of messages through Nakama's queue.
	entered           bool
	swept             bool // It was here at the last sweep.
	closed            bool // Its session may be back as another socket.
}

func (s *socket) GetUserId() string    { return s.userID }    //nolint:revive // Nakama's name.
func (s *socket) GetSessionId() string { return s.sessionID } //nolint:revive // Nakama's name.

// New makes the sockets of the match that has this id in Nakama.
func New(shared *Shared, matchID string, log telemetry.Log) *Sockets {
	return &Sockets{
		shared: shared, matchID: matchID, log: log, udp: udpLinks{server: shared.UDP}, browsers: browserLinks{server: shared.WebTransport},
		open: map[string]*socket{}, flooders: flooders{}, listed: map[string]bool{},
	}
}

// Bind is for the host.
func (t *Sockets) Bind(m *host.Match, r *room.Room) {
	t.match, t.room, t.sweptAt, t.pulsedAt = m, r, m.Began, m.Began
	if c := m.Config.Lockstep; c != nil && c.Mode == config.Strict {
		t.alarm = datagram.NewAlarm(func() { m.Do(t.hear) })
	}
	if t.shared.WebSocket != nil {
		t.lines = t.shared.WebSocket.NewSet(t.alarm)
	}
}

// Attach gives the dispatcher, which Nakama brings with each call after MatchInit. It comes before Admit and Pass.
func (t *Sockets) Attach(dispatcher runtime.MatchDispatcher) {
	if t.web.dispatcher == nil {
		t.web.dispatcher = dispatcher
	}
}

// SetLabel is for the host.
func (t *Sockets) SetLabel(label string) {
	if err := t.web.dispatcher.MatchLabelUpdate(label); err != nil {
		t.log.Warn("Douki could not update the label: %v", err)
	}
}

// Admit puts a join to the room.
func (t *Sockets) Admit(presence runtime.Presence, metadata map[string]string) error {
	return t.match.Admit(presence.GetUserId(), func() *wire.Refusal { return t.admit(presence, metadata) })
}

func (t *Sockets) admit(presence runtime.Presence, metadata map[string]string) *wire.Refusal {
	s := &socket{Presence: presence, userID: presence.GetUserId(), sessionID: presence.GetSessionId()}
	// This join may need a leaver's place. Other players wait for the pass, which has their last messages.
	t.dropLeavers(func(leaver *socket) bool { return leaver.userID == s.userID || !t.room.View().IsPlaying(leaver.client) })
	if t.open[s.sessionID] != nil {
		return nil // A second attempt, ahead of the first one's Enter.
	}
	if t.flooders.has(s.userID, t.passedAt) {
		return wire.Refuse(wire.RateLimited, "this user has flooded the match, and must stay out for %v", floodPenalty)
	}
	client, refusal := t.room.Admit(s.userID, presence.GetUsername(), metadata)
	if refusal != nil {
		return refusal
	}
	s.client, client.Socket = client, s
	s.link, s.wantsUDP, s.cipher = &webSocket{s, &t.web}, asksFor("udp", metadata), datagram.ChooseCipher(metadata["udp_ciphers"])
	s.wantsWebSocket, s.wantsWebTransport = asksFor("websocket", metadata), asksFor("webtransport", metadata)
	s.allowance = rate.NewLimiter(floodMessagesPerSecond, floodBurst)
	t.shared.Guard.watch(s.sessionID)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[s.sessionID] = s
	return nil
}

// Enter welcomes those whom Nakama has added to the match.
func (t *Sockets) Enter(presences []runtime.Presence) {
	t.match.Do(func() {
		for _, presence := range presences {
			sessionID := presence.GetSessionId()
			t.listed[sessionID] = true
			if s := t.open[sessionID]; s != nil {
				s.entered = true
				t.room.Enter(s.client)
			}
		}
	})
}

// Leave only takes note. What the leavers sent last is still in Nakama's queue, until the next pass.
func (t *Sockets) Leave(presences []runtime.Presence) {
	t.match.Do(func() {
		for _, presence := range presences {
			sessionID := presence.GetSessionId()
			delete(t.listed, sessionID)
			if s := t.open[sessionID]; s != nil {
				t.leavers = append(t.leavers, s)
			}
		}
	})
}

// Pass is one turn of Nakama's loop. It reports whether the players have been let go.
func (t *Sockets) Pass(messages []runtime.MatchData) (finished bool) {
	return t.match.Pass(func(now time.Time) {
		t.receive(messages, now)
		t.sweep(now)
		t.pulse(now)
	})
}

// receive gives the room all that has arrived since the last pass: Nakama's messages, the links' own, and the leaves.
func (t *Sockets) receive(messages []runtime.MatchData, now time.Time) {
	t.passedAt = now
	for _, message := range messages {
		s, op := t.open[message.GetSessionId()], wire.Op(message.GetOpCode())
		waited := time.Duration(max(0, now.UnixMilli()-message.GetReceiveTime())) * time.Millisecond
		switch {
		case s == nil: // Removed since it sent this, and told why.
		case !s.allowance.AllowN(now, 1):
			t.removeFlooder(s, now)
		case op == wire.OpClientTunnel && s.link.Tunnel(message.GetData(), now.Add(-waited)):
		case op == wire.OpHangUp && s.line != nil:
			s.line.HangUp()
		default:
			t.room.Receive(s.client, room.Message{Op: op, Data: message.GetData(), Waited: waited})
		}
	}
	if len(t.polled) > 0 {
		t.udp.poll()
		t.drainLinks(now)
	}
	t.dropLeavers(func(*socket) bool { return true })
}

// hear gives the room what the links have brought between two passes, and lets an overdue turn go.
func (t *Sockets) hear() {
	t.drainLinks(time.Now())
	t.room.SealOverdue()
}

func (t *Sockets) drainLinks(now time.Time) {
	if t.alarm.Reset(); t.lines != nil {
		t.lines.Poll()
	}
	var s *socket
	// One function serves every link: it escapes through the interface, and so costs an allocation.
	take := func(op wire.Op, data []byte, at time.Time) {
		t.room.Receive(s.client, room.Message{Op: op, Data: data, Waited: max(0, now.Sub(at))})
	}
	for group := range slices.Chunk(t.polled, prefetchedLinks) {
		for _, s := range group {
			prefetch.Value(s.client)
			s.link.Prefetch()
		}
		for _, s = range group {
			if err := s.link.Drain(take); err != nil {
				t.log.With(telemetry.Fields{"user_id": s.userID}).Warn("Douki removes a player: %v", err)
				t.room.Remove(s.client, wire.Refuse(wire.Lagging, "the link fell too far behind or broke its rules; join again"))
			}
		}
	}
}

func (t *Sockets) dropLeavers(due func(*socket) bool) {
	t.leavers = slices.DeleteFunc(t.leavers, func(s *socket) bool {
		if !due(s) {
			return false
		}
		t.close(s)
		t.room.Leave(s.client)
		return true
	})
}

// Deliver sends the messages of one step, and then disconnects those whom the room removed in it.
func (t *Sockets) Deliver(messages []delivery.Message, removed []*room.Client) {
	if t.aborted.Load() {
		return
	}
	for _, message := range messages {
		t.send(message)
	}
	t.udp.flush(t.alarm != nil || len(removed) > 0)
	t.browsers.flush()
	if t.lines != nil {
		t.lines.Flush()
	}
	for _, client := range removed {
		if s := client.Socket.(*socket); t.close(s) {
			t.web.kick(s)
		}
	}
	if t.alarm != nil && len(t.polled) > 0 {
		overdue := t.room.View().IsOverdue()
		if overdue {
			t.alarm.Set()
		}
		if overdue && t.lines != nil {
			t.lines.Watch()
		}
		if t.udp.isUrgent(overdue, time.Now()) {
			t.udp.server.Hurry()
		}
	}
}

func (t *Sockets) send(message delivery.Message) {
	if message.Op == wire.OpWelcome {
		if s := message.To[0].Socket.(*socket); !s.closed && (s.wantsWebSocket || s.wantsUDP || s.wantsWebTransport) {
			t.welcome(s, message.Data)
			return
		}
	}
	for _, recipient := range message.To {
		if s := recipient.Socket.(*socket); !s.closed {
			s.link.Send(message.Op, message.Data)
		}
	}
	count := len(t.web.audience)
	t.web.flush(message.Op, message.Data, count == len(t.listed) && count == len(t.open) && len(t.leavers) == 0)
}

// End tells everyone of the end over their links, for when the room has failed and cannot.
func (t *Sockets) End(end *wire.End) {
	var messages []delivery.Message
	for _, s := range t.open {
		messages = append(messages, delivery.Message{Op: wire.OpEnd, Data: s.client.Encoding().Marshal(end), To: []*delivery.Recipient{&s.client.Recipient}})
	}
	t.Deliver(messages, nil)
}

// Abort is End for a match that is stuck in the middle of a step. It uses Nakama's sockets alone, and nothing is sent after it.
func (t *Sockets) Abort(end *wire.End) {
	if t.aborted.Swap(true) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.open {
		t.web.only(s)(wire.OpEnd, s.client.Encoding().Marshal(end))
	}
}

// Close frees every link.
func (t *Sockets) Close() {
	for _, s := range t.open {
		t.close(s)
	}
	if t.lines != nil {
		t.lines.Close()
	}
}

// close reports whether the socket was still open.
func (t *Sockets) close(s *socket) bool {
	if s.closed {
		return false
	}
	if s.closed = true; s.line != nil {
		s.line.Close()
	}
	s.link.Close()
	t.polled = slices.DeleteFunc(t.polled, func(other *socket) bool { return other == s })
	t.shared.Guard.unwatch(s.sessionID)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, s.sessionID)
	return true
}
