// Package port is a server's UDP socket, which moves datagrams in batches and wakes nobody unless asked to.
package port

import (
	"net"
	"net/netip"
	"time"
)

const (
	// Batch is how many datagrams one system call moves.
	Batch = 64
	// BufferBytes is what a server asks the kernel to queue each way. It drops what does not fit.
	BufferBytes = 4 << 20
	// StockBufferBytes is the most that Linux grants on its defaults.
	StockBufferBytes = 208 << 10
)

// A Datagram is its bytes, and where they come from or go.
type Datagram struct {
	Data []byte
	Addr netip.AddrPort
	// Age is how long it waited to be read, if the port keeps time.
	Age time.Duration
}

// Listen opens a port that cuts what it reads to maxBytes.
func Listen(address *net.UDPAddr, maxBytes, bufferBytes int) (*Port, error) {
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
