package match

import (
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// transport is the sockets of one match.
type transport struct {
	sockets map[string]*socket // By session id.
	linked  []*socket          // Those with a UDP link.
	leavers []*socket
	// listed is the sessions that Nakama has in the match. A kicked one stays until its MatchLeave.
	listed map[string]bool

	audience []runtime.Presence
	unsent   []*udp.Link
}

func newTransport() transport {
	return transport{sockets: map[string]*socket{}, listed: map[string]bool{}}
}

// socket is a Nakama presence in a match. It keeps its ids as text, which Nakama's own formats anew for every message.
type socket struct {
	runtime.Presence
	userID, sessionID string

	client   *room.Client
	closed   bool // Its session may be back as another socket.
	wantsUDP bool
	link     *udp.Link
	unsent   bool // Its link has messages that wait for flushUDP.
}

func (s *socket) GetUserId() string    { return s.userID }    //nolint:revive // Nakama's name.
func (s *socket) GetSessionId() string { return s.sessionID } //nolint:revive // Nakama's name.

func (m *instance) admit(presence runtime.Presence, metadata map[string]string) (admitted bool, reason string) {
	s := &socket{Presence: presence, userID: presence.GetUserId(), sessionID: presence.GetSessionId()}
	if m.sockets[s.sessionID] != nil {
		return true, "" // A second attempt, ahead of the first one's MatchJoin.
	}
	client, refusal := m.room.Admit(s.userID, presence.GetUsername(), metadata)
	if refusal != nil {
		return false, refusal.Error()
	}
	s.client, client.Socket = client, s
	s.wantsUDP = strings.EqualFold(strings.TrimSpace(metadata["udp"]), "true")
	m.sockets[s.sessionID] = s
	m.node.guard.watch(s.sessionID)
	return true, ""
}

func (m *instance) receive(message runtime.MatchData, now time.Time) {
	s, op := m.sockets[message.GetSessionId()], wire.Op(message.GetOpCode())
	switch {
	case s == nil: // Removed since it sent this, and told why.
	case op == wire.OpClientTunnel && s.link != nil:
		s.link.FromSocket(message.GetData())
	default:
		waited := time.Duration(max(0, now.UnixMilli()-message.GetReceiveTime())) * time.Millisecond
		m.room.Receive(s.client, room.Message{Op: op, Data: message.GetData(), Waited: waited})
	}
}

func (m *instance) dropLeavers(due func(*socket) bool) {
	m.leavers = slices.DeleteFunc(m.leavers, func(s *socket) bool {
		if !due(s) {
			return false
		}
		m.closeSocket(s)
		m.room.Leave(s.client)
		return true
	})
}

func (m *instance) send(message room.Outgoing) {
	m.audience = m.audience[:0]
	for _, client := range message.To {
		switch s := client.Socket.(*socket); {
		case s.closed:
		case s.link != nil:
			m.sendUDP(s, message.Op, message.Data)
		default:
			m.audience = append(m.audience, s)
		}
	}
	switch count := len(m.audience); {
	case count == 0: // Nakama reads a nil list as "everyone", so an empty audience must not reach it.
	case count == len(m.listed) && count == len(m.sockets) && len(m.leavers) == 0:
		m.broadcast(message.Op, message.Data, nil) // This saves Nakama parsing and looking up each session id.
	default:
		m.broadcast(message.Op, message.Data, m.audience)
	}
	if message.Op == wire.OpWelcome {
		m.offerUDP(message.To[0].Socket.(*socket))
	}
}

// broadcast reads nothing that m.mu guards, because UDP links call it from their own goroutines.
func (m *instance) broadcast(op wire.Op, data []byte, audience []runtime.Presence) {
	// It fails only once the match has stopped, when there is nobody left to tell.
	_ = m.dispatcher.BroadcastMessage(int64(op), data, audience, nil, true)
}

// sendToAll bypasses the room, for when the room has failed.
func (m *instance) sendToAll(op wire.Op, message proto.Message) {
	for _, s := range m.sockets {
		m.send(room.Outgoing{Op: op, Data: s.client.Encoding().Marshal(message), To: []*room.Client{s.client}})
	}
}

func (m *instance) kick(clients []*room.Client) {
	for _, client := range clients {
		if s := client.Socket.(*socket); m.closeSocket(s) {
			_ = m.dispatcher.MatchKick([]runtime.Presence{s}) // As in broadcast.
		}
	}
}

// closeSocket reports whether the socket was still open.
func (m *instance) closeSocket(s *socket) bool {
	if s.closed {
		return false
	}
	s.closed = true
	delete(m.sockets, s.sessionID)
	m.node.guard.unwatch(s.sessionID)
	m.closeUDP(s)
	return true
}

func (m *instance) closeSockets() {
	for _, s := range m.sockets {
		m.closeSocket(s)
	}
}
