package sim

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// packet is one message on its way. message is nil for garbage.
type packet struct {
	op      wire.Op
	data    []byte
	message proto.Message
	sentAt  time.Duration
}

// link is one direction of a socket: slow at times, but in order.
type link struct {
	delay, blockedUntil time.Duration
	packets             []packet
}

func (l *link) put(now time.Duration, p packet) {
	p.sentAt = now
	l.packets = append(l.packets, p)
}

func (l *link) take(now time.Duration) (p packet, arrived bool) {
	if len(l.packets) == 0 || now < l.blockedUntil || now < l.packets[0].sentAt+l.delay {
		return packet{}, false
	}
	p, l.packets = l.packets[0], l.packets[1:]
	return p, true
}

// socket is one connection of a user to the match.
type socket struct {
	id       int
	user     *user
	client   *room.Client
	encoding wire.Encoding
	up, down link
	openedAt time.Duration
	// entered is set once the room has been told of the join, and closed once the server has let go.
	entered, closed bool
	// closesAt is when the server learns that the user has gone, or 0.
	closesAt time.Duration

	session
	watch
}

func (k *socket) String() string { return fmt.Sprintf("%s#%d", k.user.id, k.id) }

func (k *socket) heal(now time.Duration) {
	k.up, k.down = link{packets: k.up.packets}, link{packets: k.down.packets}
	k.closesAt, k.silentUntil = min(k.closesAt, now), 0
}

func (s *sim) send(k *socket, op wire.Op, message proto.Message) {
	k.up.put(s.now, packet{op: op, data: k.encoding.Marshal(message), message: message})
}
