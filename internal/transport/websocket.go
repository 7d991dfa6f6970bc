package transport

import (
	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/internal/websocket"
	"github.com/douki/douki/wire"
)

// socketLink is that of a player who has Douki's socket and no datagrams.
type socketLink struct{ *websocket.Link }

func (socketLink) ReadLink() vitals.Link { return vitals.Link{Path: vitals.Nakama} }

func (s *socket) ReadLink() vitals.Link {
	read := s.link.ReadLink()
	if read.Path == vitals.Nakama && s.line != nil && s.line.IsOnOwnSocket() {
		read.Path = vitals.WebSocket
	}
	return read
}

// welcome gives a client that asked for another link its Ticket too. All that follows goes through that link.
func (t *Sockets) welcome(s *socket, welcome []byte) {
	nakama := t.web.only(s)
	if !s.wantsWebSocket {
		nakama(wire.OpWelcome, welcome)
	}
	nakama(wire.OpTicket, s.client.Encoding().Marshal(t.upgrade(s, nakama)))
	if s.wantsWebSocket {
		nakama(wire.OpWelcome, welcome) // Second, so that a client need not wait for a ticket that an older server never sends.
	}
}

// upgrade gives a socket the best link that it asked for and the node has. With none, the ticket is empty.
func (t *Sockets) upgrade(s *socket, nakama datagram.Socket) *wire.Ticket {
	byUDP, byWebTransport := s.wantsUDP && t.shared.UDP != nil, s.wantsWebTransport && t.shared.WebTransport != nil
	tunnel, ticket := nakama, new(wire.Ticket)
	var urls []string
	if s.wantsWebSocket && t.lines != nil {
		if byUDP || byWebTransport {
			s.line, urls = t.lines.NewLine(nakama)
			tunnel = s.line.Send
		} else {
			var link *websocket.Link
			link, urls = t.lines.NewLink(nakama)
			s.link, s.line = socketLink{link}, &link.Line
		}
	}
	switch {
	case byUDP:
		s.link, ticket = t.udp.open(s.cipher, tunnel, t.alarm)
	case byWebTransport:
		s.link, ticket = t.browsers.open(tunnel, t.alarm)
	case s.line == nil:
		return ticket
	}
	if s.line != nil {
		s.line.Owner = s.link
	}
	t.polled, ticket.Sockets = append(t.polled, s), urls
	return ticket
}
