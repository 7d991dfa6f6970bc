// Package port is a server's UDP socket, which moves datagrams in batches and wakes nobody unless asked to.
package port

import (
	"net"
	"net/netip"
)

const (
	// Batch is how many datagrams one system call moves.
	Batch = 64
	// bufferBytes is what the kernel is asked to queue each way. It drops what does not fit.
	bufferBytes = 4 << 20
)

// A Datagram is its bytes, and where they come from or go.
type Datagram struct {
	Data []byte
	Addr netip.AddrPort
}

// Listen opens a port that cuts what it reads to maxBytes.
func Listen(address *net.UDPAddr, maxBytes int) (*Port, error) {
	conn, err := net.ListenUDP("udp", address)
	if err != nil {
		return nil, err
	}
	// A system that refuses keeps its default size, which only drops more in a burst.
	_ = conn.SetReadBuffer(bufferBytes)
	_ = conn.SetWriteBuffer(bufferBytes)
	return adopt(conn, maxBytes)
}

// Addr is where the port listens.
func (p *Port) Addr() net.Addr { return p.addr }
