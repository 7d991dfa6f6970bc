// Package websocket is Douki's own socket: a WebSocket on Nakama's API port that carries a player's tunnel with no
// envelope, queue or goroutine. A match's step reads and writes the descriptors itself, so a message wakes nobody.
//
// A [Line] is one player's choice between this socket and Nakama's, and a [Set] is the lines of one match.
// A [Link] is the stream of a player who has no datagrams. docs/udp.md specifies the frames.
package websocket

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	gorilla "github.com/gorilla/websocket"
)

// Paths are where the socket is served. A proxy that was set up for Nakama alone passes an upgrade on
// at least one of them, whether it goes by the prefix /ws or by /v2.
var Paths = []string{"/ws/douki", "/v2/douki/ws"}

// Server admits the sockets of every match on a node.
type Server struct {
	origins  []string
	upgrader gorilla.Upgrader
	alarms   *alarms
	sockets  atomic.Int64

	mu    sync.Mutex
	lines map[[sha256.Size]byte]*Line // By the hash of the ticket, so that the time of a look-up tells nothing.
}

// NewServer takes the node's own address, or "", for clients whose second connection a balancer leads elsewhere.
// Except on Linux, it fails with [errors.ErrUnsupported].
func NewServer(publicURL string) (*Server, error) {
	alarms, err := newAlarms()
	if err != nil {
		return nil, err
	}
	s := &Server{origins: []string{""}, alarms: alarms, lines: map[[sha256.Size]byte]*Line{}}
	if publicURL != "" {
		s.origins = append(s.origins, "ws"+strings.TrimPrefix(strings.TrimSuffix(publicURL, "/"), "http"))
	}
	// A game may be served from anywhere. The ticket is the only credential, and no browser adds it unasked.
	s.upgrader.CheckOrigin = func(*http.Request) bool { return true }
	return s, nil
}

// Sockets counts those that are open.
func (s *Server) Sockets() int { return int(s.sockets.Load()) }

// Close is for when every Set has closed.
func (s *Server) Close() { s.alarms.close() }

// ServeHTTP takes a connection over if its request has a ticket. Any other is answered and closed, and so costs no more than a call.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "close")
	s.mu.Lock()
	l := s.lines[sha256.Sum256([]byte(r.URL.Query().Get("ticket")))]
	s.mu.Unlock()
	switch {
	case l == nil:
		http.Error(w, "this node has no such ticket", http.StatusNotFound)
	case gorilla.IsWebSocketUpgrade(r) && !l.openings.Allow():
		http.Error(w, "this ticket has opened too many sockets; wait a few seconds", http.StatusTooManyRequests)
	default:
		upgraded, err := s.upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // It has answered.
		}
		if c, err := takeOver(upgraded.NetConn()); err == nil {
			l.set.arrive(l, c)
		}
	}
}

// issue gives a line its ticket, and returns where to show it.
func (s *Server) issue(l *Line) (urls []string) {
	ticket := rand.Text()
	l.key = sha256.Sum256([]byte(ticket))
	for _, path := range Paths {
		for _, origin := range s.origins {
			urls = append(urls, origin+path+"?ticket="+ticket)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines[l.key] = l
	return urls
}

func (s *Server) void(l *Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.lines, l.key)
}
