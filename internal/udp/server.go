package udp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/ipv4"

	"github.com/douki/douki/wire"
)

const (
	// sweepInterval is how often the server looks for links whose timers have run out.
	sweepInterval = 10 * time.Millisecond
	// From busySessions up, the reader lets datagrams gather for gatherDelay, because waking for each
	// costs more than handling it. They would have waited for their match's tick anyway.
	busySessions = 100
	gatherDelay  = time.Millisecond
)

// Server is the one UDP port that serves every match. It runs two goroutines, however many links it has.
type Server struct {
	port    port
	public  string
	started time.Time
	batches sync.Pool

	mu    sync.RWMutex
	links map[[idBytes]byte]*Link

	opened  chan struct{} // Wakes the sweeper, which sleeps while there are no links.
	closed  chan struct{}
	close   sync.Once
	running sync.WaitGroup
}

// Listen opens the port at listen. Tickets send clients to public. Both are host:port.
func Listen(listen, public string) (*Server, error) {
	host, number, err := net.SplitHostPort(public)
	if n, badNumber := strconv.ParseUint(number, 10, 16); err != nil || badNumber != nil || host == "" || n == 0 {
		return nil, fmt.Errorf("udp: the public address %q is not a host and port, such as \"game.example.com:7354\"", public)
	}
	address, err := net.ResolveUDPAddr("udp", listen)
	if err != nil {
		return nil, fmt.Errorf("udp: the listen address %q: %w", listen, err)
	}
	p, err := openPort(address)
	if err != nil {
		return nil, fmt.Errorf("udp: %w", err)
	}
	s := &Server{
		port:    p,
		public:  public,
		started: time.Now(),
		batches: sync.Pool{New: func() any { return new(writeBatch) }},
		links:   map[[idBytes]byte]*Link{},
		opened:  make(chan struct{}, 1),
		closed:  make(chan struct{}),
	}
	s.keepRunning(s.read)
	s.keepRunning(s.sweep)
	return s, nil
}

// Open makes a link, with a new ticket, for the player at the other end of socket.
func (s *Server) Open(socket Socket) *Link { return s.OpenWith(GCM, socket) }

// OpenWith is Open for a player who asked for a cipher suite.
func (s *Server) OpenWith(c Cipher, socket Socket) *Link {
	ticket := &wire.Ticket{Address: s.public, Id: make([]byte, idBytes), Secret: make([]byte, secretBytes), Cipher: string(c)}
	rand.Read(ticket.Id)
	rand.Read(ticket.Secret)
	l := &Link{server: s, ticket: ticket, socket: socket}
	l.end, l.err = newEndpoint(&serverRole, ticket, netip.AddrPort{})
	l.due.Store(int64(never))

	s.mu.Lock()
	s.links[[idBytes]byte(ticket.Id)] = l
	s.mu.Unlock()
	signal(s.opened)
	return l
}

// Flush sends what the links have queued, in as few system calls as it can.
func (s *Server) Flush(links []*Link) {
	batch := s.batches.Get().(*writeBatch)
	defer s.batches.Put(batch)
	for _, l := range links {
		l.transmit(&batch.sendBuffer)
		if len(batch.datagrams) >= batchDatagrams {
			s.port.write(batch)
		}
	}
	s.port.write(batch)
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
		_ = s.port.Close()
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
			time.Sleep(sweepInterval)
		}
	})
}

func (s *Server) read() {
	messages, replies := newReadBatch(), new(writeBatch)
	for {
		n, err := s.port.batches.ReadBatch(messages, 0)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(sweepInterval) // The kernel is short of something; do not spin.
			continue
		}
		for i := range n {
			s.route(&messages[i], &replies.sendBuffer)
		}
		s.port.write(replies)
		if n < batchDatagrams && s.Sessions() >= busySessions {
			time.Sleep(gatherDelay)
		}
	}
}

func (s *Server) route(m *ipv4.Message, replies *sendBuffer) {
	from, ok := m.Addr.(*net.UDPAddr)
	if !ok || m.N < idBytes {
		return
	}
	data := m.Buffers[0][:m.N]
	s.mu.RLock()
	l := s.links[[idBytes]byte(data)]
	s.mu.RUnlock()
	if l != nil {
		l.receive(data, from.AddrPort(), replies)
	}
}

func (s *Server) sweep() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	var due []*Link
	for {
		tick := ticker.C
		if s.Sessions() == 0 {
			tick = nil
		}
		select {
		case <-s.closed:
			return
		case <-s.opened:
		case <-tick:
			due = s.appendDue(due[:0])
			s.Flush(due)
			clear(due)
		}
	}
}

func (s *Server) appendDue(due []*Link) []*Link {
	now := int64(s.now())
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, l := range s.links {
		if l.due.Load() <= now {
			due = append(due, l)
		}
	}
	return due
}

// signal wakes whoever waits on c, now or next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
