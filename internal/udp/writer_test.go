package udp

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/wire"
)

func TestWhatWaitsForABatchLeavesWhetherOrNotThatFills(t *testing.T) {
	s := listen(t)
	s.reader.gathering.Store(true) // No datagram comes to wake the reader, which would clear it.
	for _, count := range []int{1, 4, port.Batch, port.Batch + 4, 3 * port.Batch} {
		var sent atomic.Int32
		var links []*Link
		for range count {
			note := sync.OnceFunc(func() { sent.Add(1) })
			l := s.NewLink(datagram.GCM, func(wire.Op, []byte) { note() }, nil) // With no peer, it takes the tunnel.
			l.Send(wire.OpPong, nil)
			links = append(links, l)
		}
		for match := range slices.Chunk(links, 4) {
			s.FlushSoon(match)
		}
		eventually(t, "every link has sent", func() bool { return int(sent.Load()) == count })
	}
}
