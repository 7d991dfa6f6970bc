package websocket

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gorilla "github.com/gorilla/websocket"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/dev/allocs"
	"github.com/douki/douki/internal/link"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// rig is a node with one match, whose steps are the test's goroutine.
type rig struct {
	*testing.T
	server *Server
	http   *httptest.Server
	set    *Set
	rung   chan struct{}
	links  []*Link
}

func newRig(t *testing.T, start func(http.Handler) *httptest.Server) *rig {
	server, err := NewServer("")
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t, server: server, http: start(server), rung: make(chan struct{}, 1)}
	r.set = server.NewSet(datagram.NewAlarm(func() { r.rung <- struct{}{} }))
	t.Cleanup(func() {
		for _, l := range r.links {
			l.Line.Close()
		}
		r.set.Close()
		r.http.Close()
		if server.Close(); server.Sockets() != 0 || len(server.lines) != 0 {
			t.Errorf("%d sockets and %d tickets are left", server.Sockets(), len(server.lines))
		}
	})
	return r
}

func (r *rig) newLink(nakama datagram.Socket) (*Link, []string) {
	l, urls := r.set.NewLink(nakama)
	r.links = append(r.links, l)
	return l, urls
}

// until takes a step each millisecond.
func (r *rig) until(what string, step func() bool) {
	r.Helper()
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		r.set.Poll()
		done := step()
		if r.set.Flush(); done {
			return
		}
		if time.Since(began) > time.Minute {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// bare is a client that does only what a test tells it.
type bare struct {
	*gorilla.Conn
	link *Link
	path string
	sent stream.Offset
}

func (r *rig) dial(path string) (*gorilla.Conn, int) {
	conn, response, _ := gorilla.DefaultDialer.Dial(nakama.SocketURL(r.http.URL, path), nil)
	_ = response.Body.Close()
	if conn != nil {
		r.Cleanup(func() { _ = conn.Close() })
	}
	return conn, response.StatusCode
}

func (r *rig) newBare() *bare {
	l, urls := r.newLink(func(wire.Op, []byte) {})
	conn, _ := r.dial(urls[0])
	b := &bare{Conn: conn, link: l, path: urls[0]}
	b.say(0, 0)
	r.until("the socket is chosen", l.Line.IsOnOwnSocket)
	return b
}

func (b *bare) say(clock uint16, ack stream.Offset, data ...byte) {
	m := stream.TunnelMessage{Ack: ack, Chunk: stream.Chunk{At: b.sent, Data: data}}
	b.sent += stream.Offset(len(data))
	_ = b.WriteMessage(gorilla.BinaryMessage, m.AppendTo(binary.BigEndian.AppendUint16(nil, clock)))
}

func discard(wire.Op, []byte, time.Time) {}

type noMeter struct{}

func (noMeter) Sent(int)     {}
func (noMeter) Received(int) {}

// mutable is a connection that can die without closing.
type mutable struct {
	net.Conn
	muted atomic.Bool
}

func (m *mutable) Write(p []byte) (int, error) {
	if m.muted.Load() {
		return len(p), nil
	}
	return m.Conn.Write(p)
}

func (m *mutable) Read(p []byte) (int, error) {
	for {
		if n, err := m.Conn.Read(p); err != nil || !m.muted.Load() {
			return n, err
		}
	}
}

func TestNothingIsLostDoubledOrReorderedOnTheWayOnAndOff(t *testing.T) {
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, start)
			var last atomic.Pointer[mutable]
			nodes, _ := nakama.NewNodes([]string{r.http.URL}, r.http.Client(), func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, address)
				last.Store(&mutable{Conn: conn})
				return last.Load(), err
			})
			// Nakama's socket is a queue in each direction, which is slower than Douki's.
			type message struct {
				op   wire.Op
				data []byte
			}
			up, down := make(chan message, 1<<16), make(chan message, 1<<16)
			server, urls := r.newLink(func(op wire.Op, data []byte) { down <- message{op, data} })
			beneath := link.Beneath{Nodes: nodes, Address: r.http.URL, Meter: noMeter{}, Send: func(op wire.Op, data []byte) { up <- message{op, data} }}

			var mu sync.Mutex
			var sent, echoed [][]byte
			client, err := link.Open(&wire.Ticket{Sockets: append([]string{"/elsewhere"}, urls...)}, nil, beneath, func(_ wire.Op, data []byte) {
				mu.Lock()
				defer mu.Unlock()
				echoed = append(echoed, data[:min(len(data), 4096)])
			})
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			random := rand.New(rand.NewPCG(1, 2))
			step := func() {
				for lag := random.IntN(8) > 0; !lag && len(up) > 0; {
					if m := <-up; m.op == wire.OpHangUp {
						server.Line.HangUp()
					} else {
						server.Tunnel(m.data, time.Now())
					}
				}
				for lag := random.IntN(8) > 0; !lag && len(down) > 0; {
					client.FromSocket((<-down).data)
				}
				if err := server.Drain(func(op wire.Op, data []byte, _ time.Time) {
					if len(data) == 4096 {
						data = append(data, make([]byte, 3*maxChunkBytes)...)
					}
					server.Send(op, data)
				}); err != nil {
					t.Fatal(err)
				}
			}
			send := func(size int) {
				sent = append(sent, bytes.Repeat([]byte{byte(len(sent))}, size))
				if err := client.Send(wire.OpInput, sent[len(sent)-1]); err != nil {
					t.Fatal(err)
				}
			}
			playUntil := func(onSocket bool) {
				r.until("both ends agree on the socket", func() bool {
					if step(); random.IntN(4) == 0 {
						send(random.IntN(100))
					}
					return client.OnSocket() == onSocket && server.Line.IsOnOwnSocket() == onSocket
				})
			}
			for _, mishap := range []func(){func() { _ = last.Load().Close() }, func() { last.Load().muted.Store(true) }} {
				playUntil(true)
				send(4096)
				r.until("some of that is on its way", func() bool { step(); return random.IntN(4) == 0 })
				mishap()
				playUntil(false)
			}
			r.until("all has come back", func() bool {
				step()
				mu.Lock()
				defer mu.Unlock()
				return len(echoed) >= len(sent)
			})
			if !slices.EqualFunc(sent, echoed, bytes.Equal) {
				t.Errorf("%d messages came back as %d others", len(sent), len(echoed))
			}
		})
	}
}

func TestAStepsMessagesLeaveInOneFrame(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	b.link.Send(wire.OpTurns, []byte("ab"))
	b.link.Send(wire.OpWorld, []byte("c"))
	r.set.Flush()
	_, _, _ = b.ReadMessage() // The answer to the first.
	if _, frame, err := b.ReadMessage(); string(frame) != "\x00\x00\x00\x00\x00\x00\x00\x00\x00g\x02abn\x01c" {
		t.Errorf("the frame is %q: %v", frame, err)
	}
}

func TestASlowReaderCostsBoundedMemoryAndHoldsNobodyUp(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	stuck, late := r.newBare(), r.newBare()
	payload, pushed := make([]byte, 256<<10), 0
	r.until("the link fails", func() bool {
		if stuck.link.Send(wire.OpWorld, payload); !late.link.Line.isBehind() {
			late.link.Send(wire.OpWorld, payload)
			pushed += len(payload)
		}
		if kept := len(stuck.link.Line.backlog); kept > 1<<20 {
			t.Fatalf("the socket's backlog has %d bytes", kept)
		}
		return stuck.link.Drain(discard) != nil
	})
	var read atomic.Int64
	go func() {
		for _, frame, err := late.ReadMessage(); err == nil; _, frame, err = late.ReadMessage() {
			if m, _ := stream.ParseTunnelMessage(frame); int64(m.Chunk.At) == read.Load() {
				read.Add(int64(len(m.Chunk.Data)))
			}
		}
	}()
	r.until("the one who reads again has it all", func() bool { return late.link.Drain(discard) == nil && read.Load() > int64(pushed) })
}

func TestAFlooderLosesTheSocketAndCannotKeepOpeningOthers(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	r.until("the socket is closed", func() bool {
		for range 200 {
			b.say(0, 0)
		}
		return !b.link.Line.IsOnOwnSocket()
	})
	var statuses []int
	for range 2 * openingBurst {
		_, status := r.dial(b.path)
		statuses = append(statuses, status)
	}
	r.set.Poll()
	if statuses[0] != http.StatusSwitchingProtocols || !slices.Contains(statuses, http.StatusTooManyRequests) || r.server.Sockets() > 1 {
		t.Errorf("the answers are %v, and %d sockets are open", statuses, r.server.Sockets())
	}
}

func TestOnlyALiveTicketOpensASocket(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	b.link.Line.Close()
	bare, _, _ := strings.Cut(b.path, "?")
	for _, path := range []string{b.path, b.path + "x", bare} {
		if _, status := r.dial(path); status != http.StatusNotFound {
			t.Errorf("%s is answered with %d", path, status)
		}
	}
}

func TestAMessageWakesAMatchThatWaits(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	for range 3 {
		r.set.alarm.Reset()
		r.set.Poll()
		r.set.alarm.Set()
		r.set.Watch()
		b.say(0, 0, byte(wire.OpInput), 0)
		<-r.rung
		r.set.Poll()
		heard := 0
		if _ = b.link.Drain(func(wire.Op, []byte, time.Time) { heard++ }); heard != 1 {
			t.Fatalf("the match woke to %d messages", heard)
		}
	}
}

// A Pong says how long its Ping waited for the pass, and so must know, though one read brings several.
func TestAMessageIsDatedByItsArrivalAndNotByThePass(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	const wait = 30 * time.Millisecond
	var times []time.Time
	// The kernel begins to stamp packets a moment after it is first asked to.
	r.until("the dates are right", func() bool {
		time.Sleep(wait)
		b.say(0xfff8, 0, byte(wire.OpPing), 0)
		b.say(2, 0, byte(wire.OpInput), 0)
		time.Sleep(wait)
		polled := time.Now()
		r.set.Poll()
		times = times[:0]
		_ = b.link.Drain(func(_ wire.Op, _ []byte, at time.Time) { times = append(times, at) })
		return len(times) == 2 && times[1].Sub(times[0]) == 10*time.Millisecond && polled.Sub(times[1]) >= wait
	})
}

func TestAPassAllocatesNothing(t *testing.T) {
	r := newRig(t, httptest.NewServer)
	b := r.newBare()
	frame := masked(flagFinal|opBinary, nil)
	message, payload := make([]byte, 0, 64), []byte{byte(wire.OpInput), 1, 0}
	pass := func() {
		m := stream.TunnelMessage{Ack: b.sent, Chunk: stream.Chunk{At: b.sent, Data: payload}}
		b.sent += stream.Offset(len(payload))
		message = m.AppendTo(append(message[:0], frame[0], flagMasked|byte(ClockBytes+m.Size()), 0, 0, 0, 0, 0, 0))
		_, _ = b.NetConn().Write(message)
		for b.link.stream.In.Unread() == 0 {
			r.set.Poll()
		}
		_ = b.link.Drain(discard)
		b.link.Send(wire.OpTurns, payload[:1])
		r.set.Flush()
	}
	// With the race detector, a pool forgets some of what it is given.
	r.until("a pass allocates nothing", func() bool { return allocs.Count(func() func() { return pass }) == 0 })
}
