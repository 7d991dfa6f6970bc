package bare

import (
	"encoding/binary"
	"fmt"
	"net"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

const batchDatagrams, socketBufferBytes = 256, 4 << 20

// Serve prints its address, and plays until the process ends.
func Serve(players, tickRate int) error {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	_, _ = conn.SetReadBuffer(socketBufferBytes), conn.SetWriteBuffer(socketBufferBytes)
	fmt.Println(conn.LocalAddr())
	port := ipv4.NewPacketConn(conn)
	ends, out, in := make([]*End, players), make([]ipv4.Message, players), make([]ipv4.Message, batchDatagrams)
	for i := range ends {
		ends[i], out[i].Buffers = NewEnd(i), [][]byte{nil}
	}
	for i := range in {
		in[i].Buffers = [][]byte{make([]byte, MaxDatagramBytes)}
	}
	var batch []ipv4.Message
	for range time.Tick(time.Second / time.Duration(tickRate)) {
		for n := batchDatagrams; n == batchDatagrams; {
			n, _ = port.ReadBatch(in, unix.MSG_DONTWAIT)
			for _, m := range in[:max(n, 0)] {
				player := binary.BigEndian.Uint64(m.Buffers[0])
				if _, err := ends[player].open(m.Buffers[0][:m.N], idBytes+numberBytes); err != nil {
					return err
				}
				out[player].Addr = m.Addr
			}
		}
		batch = batch[:0]
		for i, m := range out {
			if m.Addr != nil {
				m.Buffers[0] = ends[i].appendTurn(m.Buffers[0][:0])
				batch = append(batch, m)
			}
		}
		for rest := batch; len(rest) > 0; {
			n, _ := port.WriteBatch(rest, 0)
			rest = rest[max(n, 1):]
		}
	}
	return nil
}
