//go:build !linux

package port

import "net"

// Port has no batches outside Linux, where the plugin does not run. It serves the clients' tests there.
type Port struct {
	addr     net.Addr
	conn     *net.UDPConn
	maxBytes int
	arrived  chan Datagram
}

func adopt(conn *net.UDPConn, maxBytes int) (*Port, error) {
	return &Port{addr: conn.LocalAddr(), conn: conn, maxBytes: maxBytes, arrived: make(chan Datagram, 1)}, nil
}

// KeepTime does nothing here.
func (p *Port) KeepTime() {}

// BufferBytes is a guess here.
func (p *Port) BufferBytes() int { return StockBufferBytes }

// Wait returns once there is something to Read. It is for one goroutine, which must Read before it waits again.
func (p *Port) Wait() error {
	data := make([]byte, p.maxBytes)
	size, from, err := p.conn.ReadFromUDPAddrPort(data)
	if err == nil {
		p.arrived <- Datagram{Data: data[:size], Addr: from}
	}
	return err
}

// Read gives what has arrived, without waiting.
func (p *Port) Read() []Datagram {
	select {
	case d := <-p.arrived:
		return []Datagram{d}
	default:
		return nil
	}
}

// Write takes a datagram that the kernel refuses to be lost on the way.
func (p *Port) Write(datagrams []Datagram) {
	for _, d := range datagrams {
		_, _ = p.conn.WriteToUDPAddrPort(d.Data, d.Addr)
	}
}

// Close frees the port, and makes Wait fail.
func (p *Port) Close() { _ = p.conn.Close() }
