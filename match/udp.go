package match

import (
	"slices"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// offerUDP answers a client that asked for UDP with its Ticket. All that follows goes through its link.
func (m *instance) offerUDP(s *socket) {
	if !s.wantsUDP || s.closed {
		return
	}
	alone := []runtime.Presence{s}
	ticket := &wire.Ticket{}
	if m.node.udp != nil {
		s.link = m.node.udp.Open(func(op wire.Op, data []byte) { m.broadcast(op, data, alone) })
		m.linked = append(m.linked, s)
		ticket = s.link.Ticket()
	}
	m.broadcast(wire.OpTicket, s.client.Encoding().Marshal(ticket), alone)
}

func (m *instance) receiveUDP(now time.Time) {
	for _, s := range m.linked {
		s.link.Drain(func(op wire.Op, data []byte, at time.Time) {
			m.room.Receive(s.client, room.Message{Op: op, Data: data, Waited: max(0, now.Sub(at))})
		})
		if err := s.link.Err(); err != nil {
			m.logger.WithField("user_id", s.userID).Warn("Douki removes a player: %v", err)
			m.room.Remove(s.client, wire.Refuse(wire.Lagging, "the UDP link fell too far behind or broke its rules; join again"))
		}
	}
}

func (m *instance) sendUDP(s *socket, op wire.Op, data []byte) {
	s.link.Send(op, data)
	if !s.unsent {
		s.unsent, m.unsent = true, append(m.unsent, s.link)
	}
}

// flushUDP sends all of a step's packets together, which saves system calls.
func (m *instance) flushUDP() {
	if len(m.unsent) == 0 {
		return
	}
	m.node.udp.Flush(m.unsent)
	m.unsent = m.unsent[:0]
	for _, s := range m.linked {
		s.unsent = false
	}
}

func (m *instance) closeUDP(s *socket) {
	if s.link != nil {
		s.link.Close()
		m.linked = slices.DeleteFunc(m.linked, func(other *socket) bool { return other == s })
	}
}
