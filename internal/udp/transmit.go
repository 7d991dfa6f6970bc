package udp

import (
	"net/netip"
	"time"
)

// A datagram is sealed and ready to send.
type datagram struct {
	data []byte
	to   netip.AddrPort
}

// An outbox gathers datagrams, from any number of endpoints, in one reusable buffer.
type outbox struct {
	buffer    []byte
	datagrams []datagram
}

func (o *outbox) reset() { o.buffer, o.datagrams = o.buffer[:0], o.datagrams[:0] }

// onUDP reports whether small messages travel by UDP now.
func (e *endpoint) onUDP(now time.Duration) bool {
	return e.path.works(now) && now >= e.avoidUntil && !e.peerClosed
}

func (e *endpoint) carrier(now time.Duration) carrier {
	switch size := e.backlog.size(); {
	case !e.onUDP(now) || size > maxBulkBytes || e.hasStalled() && size > maxSmallBytes:
		return bySocket
	case size > maxRepeatBytes:
		return byKCP
	default:
		return byRepeat
	}
}

// transmit adds the datagrams that are due to out.
func (e *endpoint) transmit(out *outbox, now time.Duration) {
	if e.peerClosed {
		return
	}
	e.watchForStall(now)
	e.transmitToken(out, now)
	c := e.carrier(now)
	e.transmitBulk(c, out, now)
	switch {
	case c == byRepeat && e.backlog.size() > 0:
		e.transmitBacklog(out, now)
	case now >= e.speakAt:
		e.speak(kindPing, nil, out, now)
	}
}

// watchForStall catches a path that answers and yet moves nothing, such as one that drops large datagrams.
func (e *endpoint) watchForStall(now time.Duration) {
	switch {
	case e.backlog.size() == 0 || e.carrier(now) == bySocket:
		e.stallAt = never
	case e.stallAt == never:
		e.stallAt = now + blockedAfter
	case now >= e.stallAt:
		e.penalty = min(max(stallPenalty, 2*e.penalty), maxStallPenalty)
		e.stallAt, e.avoidUntil = never, now+e.penalty
	}
}

// hasStalled keeps large datagrams off the path for good, since each new trial would freeze play again.
func (e *endpoint) hasStalled() bool { return e.penalty > 0 }

func (e *endpoint) transmitToken(out *outbox, now time.Duration) {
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

func (e *endpoint) transmitBulk(c carrier, out *outbox, now time.Duration) {
	if c == byKCP {
		e.needBulk().feed(&e.backlog, now)
	}
	if e.bulk == nil {
		return
	}
	if c != bySocket && !e.hasStalled() {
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

// transmitBacklog sends all that is unacknowledged, whenever there is any reason to send.
func (e *endpoint) transmitBacklog(out *outbox, now time.Duration) {
	grown := e.backlog.waiting(byRepeat) > 0
	if !grown && now < min(e.repeatAt, e.speakAt) {
		return
	}
	e.backlog.rewind(byRepeat)
	e.scratch = e.backlog.take(byRepeat, maxRepeatBytes).appendTo(e.scratch[:0])
	e.speak(kindChunk, e.scratch, out, now)
	switch {
	case !e.path.peerLossy:
		e.repeatAt = now + repeatDelay
	case grown && e.backlog.size() <= maxHurriedBytes:
		e.repeatAt = now + firstLossyDelay
	default:
		e.repeatAt = now + nextLossyDelay
	}
}

// maySpeak keeps a server from sending to an address that is unproved or has fallen silent.
// A client never gives up, and that is how a blocked path is found again.
func (e *endpoint) maySpeak(now time.Duration) bool {
	return !e.role.server || now < e.path.heardUntil
}

func (e *endpoint) speak(k kind, content []byte, out *outbox, now time.Duration) {
	if e.maySpeak(now) {
		e.emit(k, content, e.path.peer, out, now)
		e.acked, e.speakAt = e.inbox.next, now+keepaliveDelay
	}
}

func (e *endpoint) emit(k kind, content []byte, to netip.AddrPort, out *outbox, now time.Duration) {
	if e.sealer.spent() {
		return // The path times out, and the socket carries on.
	}
	start := len(out.buffer)
	out.buffer = e.sealer.seal(out.buffer, packet{k, now < e.path.lossyUntil, e.opener.highest, e.inbox.next, content})
	out.datagrams = append(out.datagrams, datagram{out.buffer[start:], to})
}

// due is the first time after now at which there may be something to send, if nothing else happens.
func (e *endpoint) due(now time.Duration) time.Duration {
	first := never
	consider := func(at time.Duration) {
		if at > now {
			first = min(first, at)
		}
	}
	for _, at := range [...]time.Duration{e.speakAt, e.stallAt, e.path.worksUntil, e.tunnel.ackAt, e.tunnel.retryAt} {
		consider(at)
	}
	if e.backlog.size() > 0 {
		consider(e.repeatAt)
	}
	if e.bulk != nil {
		consider(e.bulk.updateAt)
	}
	return first
}
