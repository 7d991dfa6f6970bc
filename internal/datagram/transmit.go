package datagram

import (
	"net/netip"
	"time"

	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
)

// A Buffer gathers datagrams, from any number of endpoints, in one reusable buffer.
type Buffer struct {
	buffer    []byte
	Datagrams []port.Datagram
	scratch   []byte
}

// Reset empties it.
func (o *Buffer) Reset() { o.buffer, o.Datagrams = o.buffer[:0], o.Datagrams[:0] }

// IsCarrying reports whether small messages travel in datagrams now.
func (e *Endpoint) IsCarrying(now time.Duration) bool {
	return e.path.works(now) && now >= e.avoidUntil && !e.peerClosed
}

func (e *Endpoint) carrier(now time.Duration) stream.Carrier {
	switch size := e.Out.Size(); {
	case !e.IsCarrying(now) || size > maxBulkBytes || e.hasStalled() && size > maxSmallBytes:
		return stream.ByTunnel
	case size > maxRepeatBytes && e.role.inSession:
		return stream.ByTunnel
	case size > maxRepeatBytes:
		return stream.ByKCP
	default:
		return stream.ByRepeat
	}
}

// Transmit adds the datagrams that are due to out.
func (e *Endpoint) Transmit(out *Buffer, now time.Duration) {
	if e.peerClosed {
		return
	}
	e.watchForStall(now)
	e.transmitToken(out, now)
	c := e.carrier(now)
	e.transmitBulk(c, out, now)
	switch {
	case c == stream.ByRepeat && e.Out.Size() > 0:
		e.transmitRepeat(out, now)
	case now >= e.speakAt:
		e.speak(kindPing, nil, out, now)
	}
}

// watchForStall catches a path that answers and yet moves nothing, such as one that drops large datagrams.
func (e *Endpoint) watchForStall(now time.Duration) {
	switch {
	case e.Out.Size() == 0 || e.carrier(now) == stream.ByTunnel:
		e.stallAt = never
	case e.stallAt == never:
		e.stallAt = now + blockedAfter
	case now >= e.stallAt:
		e.penalty = min(max(stallPenalty, 2*e.penalty), maxStallPenalty)
		e.stallAt, e.avoidUntil = never, now+e.penalty
	}
}

// hasStalled keeps large datagrams off the path for good, since each new trial would freeze play again.
func (e *Endpoint) hasStalled() bool { return e.penalty > 0 }

func (e *Endpoint) transmitToken(out *Buffer, now time.Duration) {
	if !e.path.tokenOwed {
		return
	}
	e.path.tokenOwed = false
	if e.role.server {
		e.emit(kindChallenge, e.path.token[:], e.path.candidate, out, now)
	} else {
		e.speak(kindResponse, e.path.token[:], out, now)
	}
}

func (e *Endpoint) transmitBulk(c stream.Carrier, out *Buffer, now time.Duration) {
	if c == stream.ByKCP {
		e.bulk.started().feed(&e.Out, now)
	}
	if e.bulk.kcp == nil {
		return
	}
	if c != stream.ByTunnel && !e.hasStalled() {
		retryDelay := repeatDelay
		if e.path.peerLossy {
			retryDelay = kcpInterval
		}
		e.bulk.update(now, retryDelay)
	}
	for _, segments := range e.bulk.output {
		e.speak(kindKCP, segments, out, now)
	}
	e.bulk.output = nil
}

// transmitRepeat sends all that is unacknowledged, whenever there is any reason to send.
func (e *Endpoint) transmitRepeat(out *Buffer, now time.Duration) {
	grown := e.Out.Waiting(stream.ByRepeat) > 0
	if !grown && now < min(e.repeatAt, e.speakAt) {
		return
	}
	e.Out.Rewind(stream.ByRepeat)
	out.scratch = e.Out.Take(stream.ByRepeat, maxRepeatBytes).AppendTo(out.scratch[:0])
	e.speak(kindChunk, out.scratch, out, now)
	switch {
	case !e.path.peerLossy:
		e.repeatAt = now + repeatDelay
	case grown && e.Out.Size() <= maxHurriedBytes:
		e.repeatAt = now + firstLossyDelay
	default:
		e.repeatAt = now + nextLossyDelay
	}
}

// maySpeak keeps a server from sending to an address that is unproved or has fallen silent.
// A client never gives up, and that is how a blocked path is found again.
func (e *Endpoint) maySpeak(now time.Duration) bool {
	return !e.role.server || now < e.path.heardUntil
}

func (e *Endpoint) speak(k kind, content []byte, out *Buffer, now time.Duration) {
	if e.maySpeak(now) {
		e.emit(k, content, e.path.peer, out, now)
		e.acked, e.speakAt = e.In.Next(), now+keepaliveDelay
	}
}

func (e *Endpoint) emit(k kind, content []byte, to netip.AddrPort, out *Buffer, now time.Duration) {
	if e.sealer.spent() {
		return // The path times out, and the socket carries on.
	}
	start := len(out.buffer)
	out.buffer = e.sealer.seal(out.buffer, packet{k, now < e.path.lossyUntil, e.opener.highest, e.In.Next(), content})
	out.Datagrams = append(out.Datagrams, port.Datagram{Data: out.buffer[start:], Addr: to})
}

func (e *Endpoint) tunnelDuty(now time.Duration) stream.Duty {
	return stream.Duty{Bytes: e.carrier(now) == stream.ByTunnel, Acks: !e.path.works(now)}
}

// TunnelDue reports whether nextTunnel has a message.
func (e *Endpoint) TunnelDue(now time.Duration) bool {
	return !e.peerClosed && e.Tunnel.IsDue(e.tunnelDuty(now), now)
}

// NextTunnel returns the next message for the socket, or nil.
func (e *Endpoint) NextTunnel(now time.Duration) []byte {
	if e.peerClosed {
		return nil
	}
	return e.Tunnel.Next(e.tunnelDuty(now), now)
}

// Farewell is nothing from a client that has nothing to add: Nakama hangs up on one who writes to a match it has left.
func (e *Endpoint) Farewell() [][]byte {
	if e.peerClosed || !e.role.server && e.Out.Waiting(stream.ByTunnel) == 0 {
		return nil
	}
	return e.Tunnel.Farewell()
}

// Due is the first time after now at which there may be something to send, if nothing else happens.
func (e *Endpoint) Due(now time.Duration) time.Duration {
	first := never
	consider := func(at time.Duration) {
		if at > now {
			first = min(first, at)
		}
	}
	ackAt, retryAt := e.Tunnel.Timers()
	for _, at := range [...]time.Duration{e.speakAt, e.stallAt, e.path.worksUntil, ackAt, retryAt} {
		consider(at)
	}
	if e.Out.Size() > 0 {
		consider(e.repeatAt)
	}
	if e.bulk.kcp != nil {
		consider(e.bulk.updateAt)
	}
	return first
}
