package udp

import (
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/wire"
)

// crowd makes a server busy, so that its datagrams gather.
func crowd(s *Server) {
	for range busySessions {
		s.Open(func(wire.Op, []byte) {})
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

func TestAnAlarmWakesOnceAndMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken atomic.Int32
		a := NewAlarm(func() { woken.Add(1) })
		for name, c := range map[string]struct {
			steps []func()
			want  int32
		}{
			"not set":                      {[]func(){a.ring}, 0},
			"nothing came":                 {[]func(){a.Set, a.Set}, 0},
			"two came":                     {[]func(){a.Set, a.ring, a.ring}, 1},
			"one came just before the Set": {[]func(){a.ring, a.Set}, 1},
			"it was drained":               {[]func(){a.ring, a.Reset, a.Set}, 0},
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
