package datagram

import (
	"crypto/rand"
	"crypto/subtle"
	"net/netip"
	"time"
)

// A path is what an end knows of the way to its peer by UDP.
type path struct {
	peer netip.AddrPort // The server's address, or the last one that the client proved.

	heardUntil time.Duration // The peer has been heard lately.
	worksUntil time.Duration // It has also heard us, so both directions are open.
	echo       uint32

	gapUntil   time.Duration // One of the peer's datagrams went missing lately.
	lossyUntil time.Duration // So did another.
	peerLossy  bool          // The peer says the same of ours.

	candidate netip.AddrPort // Where the client seems to have moved.
	token     [tokenBytes]byte
	tokenOwed bool // As a challenge by the server, or a response by the client.
}

func (p *path) works(now time.Duration) bool { return now < p.worksUntil }

// hear notes a packet from the peer's address.
func (p *path) hear(pk packet, now time.Duration) {
	p.heardUntil = now + blockedAfter
	if pk.echo > p.echo {
		p.echo, p.worksUntil = pk.echo, now+blockedAfter
	}
	p.peerLossy = pk.lossy
}

// noteGap records that datagram numbers were skipped. One gap may be mere reordering.
func (p *path) noteGap(now time.Duration) {
	if now < p.gapUntil {
		p.lossyUntil = now + lossMemory
	}
	p.gapUntil = now + lossMemory
}

// challenge asks an address to show that the client receives there. Each challenge answers one
// datagram and is as short as the shortest, so the address is never sent more than it sent.
func (p *path) challenge(from netip.AddrPort) {
	if from != p.candidate {
		p.candidate = from
		rand.Read(p.token[:])
	}
	p.tokenOwed = true
}

// prove makes from the peer's address if pk answers the challenge that went there.
func (p *path) prove(pk packet, from netip.AddrPort) bool {
	if pk.kind != kindResponse || from != p.candidate || subtle.ConstantTimeCompare(pk.content, p.token[:]) == 0 {
		return false
	}
	p.peer, p.candidate, p.tokenOwed = from, netip.AddrPort{}, false
	return true
}
