// Package transport connects one match's room to its players. It keeps their Nakama sockets, notes who has left,
// and moves each player's messages over a Link: the WebSocket itself, UDP, or WebTransport.
package transport

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/internal/webtransport"
	"github.com/douki/douki/wire"
)

// prefetchedLinks fit in a core's first cache together.
const prefetchedLinks = 16

// Shared is what the matches of one node have in common.
type Shared struct {
	UDP          *udp.Server          // Nil when the operator has not turned it on.
	WebTransport *webtransport.Server // Likewise.
	Guard        FloodGuard
}

// Sockets are those of one match. Only Abort may be called while another method runs.
type Sockets struct {
	room   *room.Room
	guard  *FloodGuard
	logger runtime.Logger

	web      webSockets
	udp      udpLinks
	browsers browserLinks
	alarm    *udp.Alarm // Nil unless turns are strict.

	mu      sync.Mutex         // Held to change open, so that Abort can read it.
	open    map[string]*socket // By session id.
	polled  []*socket          // Those whose link must be drained.
	leavers []*socket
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
	wantsUDP          bool
	wantsWebTransport bool
	cipher            udp.Cipher
	entered           bool
	swept             bool // It was here at the last Sweep.
	closed            bool // Its session may be back as another socket.
}

func (s *socket) GetUserId() string    { return s.userID }    //nolint:revive // Nakama's name.
func (s *socket) GetSessionId() string { return s.sessionID } //nolint:revive // Nakama's name.

// New makes the sockets of a room. Attach must come before the first Admit.
// While a strict turn is overdue, a datagram makes a goroutine call wake, which is to call Hear.
func New(r *room.Room, shared *Shared, logger runtime.Logger, wake func()) *Sockets {
	t := &Sockets{
		room: r, guard: &shared.Guard, logger: logger, udp: udpLinks{server: shared.UDP}, browsers: browserLinks{server: shared.WebTransport},
		open: map[string]*socket{}, listed: map[string]bool{},
	}
	if c := r.Config.Lockstep; c != nil && c.Mode == config.Strict {
		t.alarm = udp.NewAlarm(wake)
	}
	return t
}

// Attach gives the dispatcher, which Nakama does not bring until its first call after MatchInit.
func (t *Sockets) Attach(dispatcher runtime.MatchDispatcher) { t.web.dispatcher = dispatcher }

// Admit puts a join to the room.
func (t *Sockets) Admit(presence runtime.Presence, metadata map[string]string) *wire.Refusal {
	s := &socket{Presence: presence, userID: presence.GetUserId(), sessionID: presence.GetSessionId()}
	// This join may need a leaver's place. Other players wait for Receive, which has their last messages.
	t.dropLeavers(func(leaver *socket) bool { return leaver.userID == s.userID || !t.room.View().IsPlaying(leaver.client) })
	if t.open[s.sessionID] != nil {
		return nil // A second attempt, ahead of the first one's Enter.
	}
	client, refusal := t.room.Admit(s.userID, presence.GetUsername(), metadata)
	if refusal != nil {
		return refusal
	}
	s.client, client.Socket = client, s
	s.link, s.wantsUDP, s.cipher = &webSocket{s, &t.web}, asksFor("udp", metadata), udp.ChooseCipher(metadata["udp_ciphers"])
	s.wantsWebTransport = asksFor("webtransport", metadata)
	t.guard.watch(s.sessionID)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[s.sessionID] = s
	return nil
}

// Enter welcomes those whom Nakama has added to the match.
func (t *Sockets) Enter(presences []runtime.Presence) {
	for _, presence := range presences {
		sessionID := presence.GetSessionId()
		t.listed[sessionID] = true
		if s := t.open[sessionID]; s != nil {
			s.entered = true
			t.room.Enter(s.client)
		}
	}
}

// Leave only takes note. What the leavers sent last is still in Nakama's queue, until the next Receive.
func (t *Sockets) Leave(presences []runtime.Presence) {
	for _, presence := range presences {
		sessionID := presence.GetSessionId()
		delete(t.listed, sessionID)
		if s := t.open[sessionID]; s != nil {
			t.leavers = append(t.leavers, s)
		}
	}
}

// Receive gives the room all that has arrived since the last pass: Nakama's messages, the links' own, and the leaves.
func (t *Sockets) Receive(messages []runtime.MatchData, now time.Time) {
	for _, message := range messages {
		s, op := t.open[message.GetSessionId()], wire.Op(message.GetOpCode())
		switch {
		case s == nil: // Removed since it sent this, and told why.
		case op == wire.OpClientTunnel && s.link.Tunnel(message.GetData()):
		default:
			waited := time.Duration(max(0, now.UnixMilli()-message.GetReceiveTime())) * time.Millisecond
			t.room.Receive(s.client, room.Message{Op: op, Data: message.GetData(), Waited: waited})
		}
	}
	if len(t.polled) > 0 {
		t.udp.poll()
		t.drainLinks(now)
	}
	t.dropLeavers(func(*socket) bool { return true })
}

// Hear gives the room what the links have brought between two passes, and lets an overdue turn go.
func (t *Sockets) Hear() {
	t.drainLinks(time.Now())
	t.room.SealOverdue()
}

func (t *Sockets) drainLinks(now time.Time) {
	t.alarm.Reset()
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
				t.logger.WithField("user_id", s.userID).Warn("Douki removes a player: %v", err)
				t.room.Remove(s.client, wire.Refuse(wire.Lagging, "the datagram link fell too far behind or broke its rules; join again"))
			}
		}
	}
}

// Sweep checks the sockets against those that Nakama's tracker has in the match, because Nakama throws joins and
// leaves away when its queue of them fills. It returns how many it found to be gone; they leave in the next Receive.
// A socket is spared its first Sweep, since Nakama tracks it only after the join.
func (t *Sockets) Sweep(tracked []runtime.Presence) (ghosts int) {
	isTracked := make(map[string]bool, len(tracked))
	for _, presence := range tracked {
		sessionID := presence.GetSessionId()
		isTracked[sessionID] = true
		if t.open[sessionID] == nil {
			t.web.kick(presence) // It would hear nothing more. Now its next message closes it, and the client joins again.
		}
	}
	for _, sessionID := range slices.Sorted(maps.Keys(t.open)) {
		s := t.open[sessionID]
		if s.swept && (!s.entered || !isTracked[sessionID]) {
			t.leavers = append(t.leavers, s)
			ghosts++
		}
		s.swept = true
	}
	return ghosts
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
	t.udp.flush()
	t.browsers.flush()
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
		if t.udp.isUrgent(overdue, time.Now()) {
			t.udp.server.Hurry()
		}
	}
}

func (t *Sockets) send(message delivery.Message) {
	for _, recipient := range message.To {
		if s := recipient.Socket.(*socket); !s.closed {
			s.link.Send(message.Op, message.Data)
		}
	}
	count := len(t.web.audience)
	t.web.flush(message.Op, message.Data, count == len(t.listed) && count == len(t.open) && len(t.leavers) == 0)
	if message.Op == wire.OpWelcome {
		t.upgrade(message.To[0].Socket.(*socket))
	}
}

// upgrade answers a client that asked for another link with its Ticket. All that follows goes through that link.
func (t *Sockets) upgrade(s *socket) {
	if !s.wantsUDP && !s.wantsWebTransport || s.closed {
		return
	}
	tunnel := t.web.only(s)
	var link Link
	var ticket *wire.Ticket
	if s.wantsUDP {
		link, ticket = t.udp.open(s.cipher, tunnel, t.alarm)
	}
	if link == nil && s.wantsWebTransport {
		link, ticket = t.browsers.open(tunnel, t.alarm)
	}
	if link != nil {
		s.link, t.polled = link, append(t.polled, s)
	}
	tunnel(wire.OpTicket, s.client.Encoding().Marshal(ticket))
}

// End tells everyone of the end over their links, for when the room has failed and cannot.
func (t *Sockets) End(end *wire.End) {
	var messages []delivery.Message
	for _, s := range t.open {
		messages = append(messages, delivery.Message{Op: wire.OpEnd, Data: s.client.Encoding().Marshal(end), To: []*delivery.Recipient{&s.client.Recipient}})
	}
	t.Deliver(messages, nil)
}

// Abort is End for a match that is stuck in the middle of a step. It uses the WebSockets alone, and nothing is sent after it.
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
}

// close reports whether the socket was still open.
func (t *Sockets) close(s *socket) bool {
	if s.closed {
		return false
	}
	s.closed = true
	s.link.Close()
	t.polled = slices.DeleteFunc(t.polled, func(other *socket) bool { return other == s })
	t.guard.unwatch(s.sessionID)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, s.sessionID)
	return true
}
