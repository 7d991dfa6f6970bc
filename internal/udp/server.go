// Package udp puts package datagram on a UDP port: one [Server] for all of a node's players, and a [Client] for each.
package udp

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// restartDelay keeps a loop that panics again and again from spinning.
const restartDelay = 10 * time.Millisecond

// Server is the one UDP port that serves every match. It runs two goroutines, however many links it has.
type Server struct {
	port    *port.Port
	public  string
	started time.Time
	buffers sync.Pool
	reader  reader
	writer  writer
	sweeper sweeper

	mu    sync.RWMutex
	links map[[datagram.IDBytes]byte]*Link

	closed  chan struct{}
	close   sync.Once
	running sync.WaitGroup
}

// Listen opens the port at listen. Tickets send clients to public. Both are host:port.
func Listen(listen, public string) (*Server, error) { return open(listen, public, port.BufferBytes) }

func open(listen, public string, bufferBytes int) (*Server, error) {
	host, number, err := net.SplitHostPort(public)
	if n, badNumber := strconv.ParseUint(number, 10, 16); err != nil || badNumber != nil || host == "" || n == 0 {
		return nil, fmt.Errorf("udp: the public address %q is not a host and port, such as \"game.example.com:7354\"", public)
	}
	address, err := net.ResolveUDPAddr("udp", listen)
	if err != nil {
		return nil, fmt.Errorf("udp: the listen address %q: %w", listen, err)
	}
	// The spare byte tells a datagram that is too long from one that just fits.
	p, err := port.Listen(address, datagram.MaxBytes+1, bufferBytes)
	if err != nil {
		return nil, fmt.Errorf("udp: %w", err)
	}
	p.KeepTime()
	s := &Server{
		port:    p,
		public:  public,
		started: time.Now(),
		buffers: sync.Pool{New: func() any { return new(datagram.Buffer) }},
		links:   map[[datagram.IDBytes]byte]*Link{},
		closed:  make(chan struct{}),
	}
	s.reader.server, s.reader.roused = s, make(chan struct{}, 1)
	s.reader.budget = min(maxBudget, stockBudget*time.Duration(p.BufferBytes())/port.StockBufferBytes)
	s.sweeper.server, s.sweeper.sooner = s, make(chan struct{}, 1)
	s.writer.init(s)
	s.keepRunning(s.reader.run)
	s.keepRunning(s.sweeper.run)
	return s, nil
}

// NewLink makes a link, with a new ticket, for the player at the other end of socket. The alarm may be nil.
func (s *Server) NewLink(c datagram.Cipher, socket datagram.Socket, alarm *datagram.Alarm) *Link {
	ticket := &wire.Ticket{Address: s.public, Id: make([]byte, datagram.IDBytes), Secret: make([]byte, datagram.SecretBytes), Cipher: string(c)}
	rand.Read(ticket.Id)
	rand.Read(ticket.Secret)
	l := &Link{server: s, ticket: ticket, socket: socket, alarm: alarm}
	l.err = l.end.InitServer(ticket)
	opening, sealing := l.end.Keys()
	l.open, l.opening, l.sealing = l.err == nil, prefetch.Behind(opening), prefetch.Behind(sealing)
	l.due.Store(int64(stream.Never))

	s.mu.Lock()
	s.links[[datagram.IDBytes]byte(ticket.Id)] = l
	s.mu.Unlock()
	return l
}

// Flush sends what the links have queued, in as few system calls as it can.
func (s *Server) Flush(links []*Link) {
	out, now := s.buffers.Get().(*datagram.Buffer), s.now()
	defer s.buffers.Put(out)
	for batch := range slices.Chunk(links, port.Batch) {
		for _, l := range batch {
			l.sealing.Fetch()
			prefetch.Value(l)
		}
		for _, l := range batch {
			l.transmit(out, now)
		}
		s.write(out)
	}
}

// Sessions counts the links that are open, on either path.
func (s *Server) Sessions() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.links)
}

// Close frees the port. To links that are still open, that is UDP being blocked.
func (s *Server) Close() {
	s.close.Do(func() {
		close(s.closed)
		s.port.Close()
	})
	s.running.Wait()
}

func (s *Server) now() time.Duration { return time.Since(s.started) }

// keepRunning starts loop again if it panics, which would otherwise take Nakama down.
func (s *Server) keepRunning(loop func()) {
	finishes := func() bool {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("Douki's UDP server recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		loop()
		return true
	}
	s.running.Go(func() {
		for !finishes() {
			time.Sleep(restartDelay)
		}
	})
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

// find gives each datagram its link, or nil.
func (s *Server) find(batch []port.Datagram, links []*Link) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, d := range batch {
		if len(d.Data) >= datagram.IDBytes {
			links[i] = s.links[[datagram.IDBytes]byte(d.Data)]
			prefetch.Value(links[i])
		}
	}
}

// write sends and empties out.
func (s *Server) write(out *datagram.Buffer) {
	s.port.Write(out.Datagrams)
	out.Reset()
}

// signal wakes whoever waits on c, now or next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
