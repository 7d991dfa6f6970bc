// Package datagram is the protocol that carries a player's messages in datagrams, and by the Nakama socket while those are blocked.
//
// Each direction is one stream of bytes, and three carriers can move it:
//
//   - While little is unacknowledged, every datagram repeats all of it, so a loss costs no round trip.
//   - When that would not fit in a datagram, KCP sends it, and sends again only what was lost.
//   - When there is a great deal of it, or datagrams do not work, it is tunnelled through the socket.
//
// Package stream has the bytes and the tunnel. The rest is [Endpoint], which has no sockets or goroutines.
// Packages udp and webtransport each put it on a port. docs/udp.md specifies the packets.
package datagram

import "github.com/douki/douki/wire"

// Socket sends one message on the player's Nakama socket, and may keep data. It is called from any
// goroutine, one call at a time, and must not call back. A server's Socket must not block.
type Socket func(op wire.Op, data []byte)
