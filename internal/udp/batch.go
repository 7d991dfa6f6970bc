package udp

import (
	"net"
	"runtime"

	"golang.org/x/net/ipv4"
)

const (
	// batchDatagrams is how many datagrams one system call moves.
	batchDatagrams = 64
	// socketBufferBytes is what the kernel is asked to queue each way. It drops what does not fit.
	socketBufferBytes = 4 << 20
	// linuxDontWait is MSG_DONTWAIT.
	linuxDontWait = 0x40
)

// A port is the server's socket. The batch calls of package ipv4 serve IPv6 sockets too.
type port struct {
	*net.UDPConn
	batches *ipv4.PacketConn
}

func openPort(address *net.UDPAddr) (port, error) {
	conn, err := net.ListenUDP("udp", address)
	if err != nil {
		return port{}, err
	}
	// A system that refuses keeps its default size, which only drops more in a burst.
	_ = conn.SetReadBuffer(socketBufferBytes)
	_ = conn.SetWriteBuffer(socketBufferBytes)
	return port{conn, ipv4.NewPacketConn(conn)}, nil
}

func newReadBatch() []ipv4.Message {
	messages := make([]ipv4.Message, batchDatagrams)
	for i := range messages {
		// The spare byte tells a datagram that is too long from one that just fits.
		messages[i].Buffers = [][]byte{make([]byte, maxDatagramBytes+1)}
	}
	return messages
}

// A writeBatch is a sendBuffer, and room to describe its datagrams to the kernel.
type writeBatch struct {
	sendBuffer
	messages [batchDatagrams]ipv4.Message
	slots    [batchDatagrams]struct {
		buffers [1][]byte
		address net.UDPAddr
		ip      [net.IPv6len]byte
	}
}

// write sends and empties b. A datagram that the kernel refuses is as good as lost on the way.
func (p port) write(b *writeBatch) {
	defer b.reset()
	if runtime.GOOS != "linux" {
		for _, d := range b.datagrams {
			_, _ = p.WriteToUDPAddrPort(d.data, d.to)
		}
		return
	}
	for rest := b.datagrams; len(rest) > 0; {
		sent, _ := p.batches.WriteBatch(b.describe(rest), linuxDontWait)
		rest = rest[max(sent, 1):]
	}
}

func (b *writeBatch) describe(datagrams []datagram) []ipv4.Message {
	n := min(len(datagrams), batchDatagrams)
	for i, d := range datagrams[:n] {
		slot := &b.slots[i]
		slot.buffers[0], slot.ip = d.data, d.to.Addr().As16()
		slot.address = net.UDPAddr{IP: slot.ip[:], Port: int(d.to.Port()), Zone: d.to.Addr().Zone()}
		b.messages[i] = ipv4.Message{Buffers: slot.buffers[:], Addr: &slot.address}
	}
	return b.messages[:n]
}
