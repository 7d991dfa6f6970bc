package udp

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/dev/stacks"
	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/wire"
)

// crowd makes a server busy, so that its datagrams gather.
func crowd(s *Server) {
	for range busySessions {
		s.NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil)
	}
}

func TestATickHearsWhatHasGathered(t *testing.T) {
	s := listen(t)
	crowd(s)
	p := connect(t, s)
	eventually(t, "the client is on UDP", p.client.OnUDP)
	p.echo(t, []byte("with no Poll"))
	for polled := 0; polled < 20; {
		if err := p.client.Send(wire.OpPing, nil); err != nil {
			t.Fatal(err)
		}
		time.Sleep(freshFor) // On loopback it is in the socket already.
		if !s.reader.gathering.Load() {
			continue
		}
		s.Poll()
		heard := false
		if err := p.Drain(func(wire.Op, []byte, time.Time) { heard = true }); err != nil || !heard {
			t.Fatalf("tick %d missed a datagram: %v", polled, err)
		}
		polled++
	}
}

func TestAMessageThatGatheredKeepsTheTimeOfItsArrival(t *testing.T) {
	s := listen(t)
	p := connect(t, s)
	eventually(t, "the client is on UDP", p.client.OnUDP)
	p.echo(t, []byte("until the kernel stamps"))
	s.reader.mu.Lock()
	if err := p.client.Send(wire.OpPing, nil); err != nil {
		t.Fatal(err)
	}
	time.Sleep(200 * time.Millisecond)
	read := time.Now()
	s.reader.mu.Unlock()
	var arrived time.Time
	eventually(t, "the message", func() bool {
		return p.Drain(func(_ wire.Op, _ []byte, at time.Time) { arrived = at }) != nil || !arrived.IsZero()
	})
	if !arrived.Before(read) {
		t.Errorf("it is said to have arrived %v after the reading began", arrived.Sub(read))
	}
}

func TestLinuxsStockBufferHoldsAllThatGathers(t *testing.T) {
	s, err := open("127.0.0.1:0", "127.0.0.1:1", port.StockBufferBytes)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.reader.mu.Lock()
	defer s.reader.mu.Unlock()
	input := port.Datagram{Data: make([]byte, 100), Addr: s.port.Addr().(*net.UDPAddr).AddrPort()}
	for _, sessions := range []int{busySessions, 1000, 10_000} {
		sent, read := int(float64(60*sessions)*s.reader.patience(sessions).Seconds()), 0
		s.port.Write(slices.Repeat([]port.Datagram{input}, sent))
		for batch := s.port.Read(); len(batch) > 0; batch = s.port.Read() {
			read += len(batch)
		}
		if read != sent || sent == 0 {
			t.Errorf("%d sessions: it held %d of %d datagrams", sessions, read, sent)
		}
	}
}

func TestAMessageOutlastsTheOverflowOfAStockBuffer(t *testing.T) {
	s, err := open("127.0.0.1:0", "127.0.0.1:1", port.StockBufferBytes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.public = s.port.Addr().String()
	p := connect(t, s)
	eventually(t, "the client is on UDP", p.client.OnUDP)
	s.reader.mu.Lock()
	s.port.Write(slices.Repeat([]port.Datagram{{Data: make([]byte, 40), Addr: s.port.Addr().(*net.UDPAddr).AddrPort()}}, 5000))
	err = p.client.Send(wire.OpPing, nil)
	s.reader.mu.Unlock()
	heard := 0
	eventually(t, "the message", func() bool {
		return err != nil || p.Drain(func(wire.Op, []byte, time.Time) { heard++ }) != nil || heard > 0
	})
	if heard != 1 {
		t.Errorf("it came %d times: %v", heard, err)
	}
}

func TestABusyServerOutlastsABurstOfJunk(t *testing.T) {
	s := listen(t)
	crowd(s)
	p := connect(t, s)
	eventually(t, "the client is on UDP", p.client.OnUDP)
	conn, err := net.Dial("udp", s.public)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	s.reader.mu.Lock()
	for range 3000 {
		_, _ = conn.Write(make([]byte, 40))
	}
	s.reader.mu.Unlock()
	s.Poll()
	p.echo(t, []byte("behind the junk"))
	eventually(t, "datagrams gather again", s.reader.gathering.Load)
}

func TestOnlyOneOfTheMatchesThatMeetAFloodReadsFromIt(t *testing.T) {
	socket, err := port.Listen(&net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}, 100, port.BufferBytes)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	s := &Server{port: socket, started: time.Now().Add(-time.Minute)} // With no reader of its own.
	s.reader.server = s
	s.reader.gathering.Store(true)
	const most = maxBatches * port.Batch
	junk := port.Datagram{Data: make([]byte, 40), Addr: socket.Addr().(*net.UDPAddr).AddrPort()}
	flood := func() { socket.Write(slices.Repeat([]port.Datagram{junk}, 3*most)) }
	count := func() (left int) {
		for batch := socket.Read(); len(batch) > 0; batch = socket.Read() {
			left += len(batch)
		}
		return left
	}
	flood()
	held := count() // It depends on the buffer that the kernel allows.
	flood()
	var matches sync.WaitGroup
	s.reader.mu.Lock()
	for range 6 {
		matches.Go(s.Poll)
	}
	stacks.Await(t, 6, "[sync.Mutex.Lock", ".Poll(")
	s.reader.mu.Unlock()
	matches.Wait()
	if read := held - count(); read != min(held, most) {
		t.Errorf("they read %d of %d datagrams", read, held)
	}
}

func TestAClosedLinkKeepsNoSendQueue(t *testing.T) {
	l := listen(t).NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil)
	l.Send(wire.OpTurns, make([]byte, 1<<20))
	l.Close()
	if size := l.end.Out.Size(); size != 0 {
		t.Errorf("it keeps %d bytes", size)
	}
}

func TestAnAlarmWakesOnceAndMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken atomic.Int32
		a := datagram.NewAlarm(func() { woken.Add(1) })
		for name, c := range map[string]struct {
			steps []func()
			want  int32
		}{
			"not set":                      {[]func(){a.Ring}, 0},
			"nothing came":                 {[]func(){a.Set, a.Set}, 0},
			"two came":                     {[]func(){a.Set, a.Ring, a.Ring}, 1},
			"one came just before the Set": {[]func(){a.Ring, a.Set}, 1},
			"it was drained":               {[]func(){a.Ring, a.Reset, a.Set}, 0},
		} {
			a.Reset()
			for _, step := range c.steps {
				step()
			}
			synctest.Wait()
			if got := woken.Swap(0); got != c.want {
				t.Errorf("%s: woken %d times", name, got)
			}
		}
	})
}
