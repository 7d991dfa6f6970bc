package cluster

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// lease is how long a crashed node's match stays its own.
const lease = 3 * time.Second

// cluster is two nodes and the database that holds their one match. One lock guards it all.
type cluster struct {
	t *testing.T
	// proxyStatus, unless it is 0, is what a proxy answers while its node is away.
	proxyStatus int

	mu          sync.Mutex
	nodes       map[string]*node
	saved       journal.Saved
	awayUntil   time.Time
	leasedUntil time.Time
	match       *instance // Nil while no node runs it.
	reached     map[string]int
}

type node struct {
	listener     listener
	conns        []net.Conn
	up, stopping bool
}

type instance struct {
	*room.Room
	id      string
	node    *node
	began   time.Time
	unsaved []journal.Record
}

var host = room.Host{MaxLogBytes: 64 << 20}

func newCluster(t *testing.T, identity room.Identity, proxyStatus int, reached map[string]int) *cluster {
	c := &cluster{t: t, proxyStatus: proxyStatus, nodes: map[string]*node{}, reached: reached}
	for _, address := range []string{"a:7350", "b:7350"} {
		n := &node{listener: make(listener, 64), up: true}
		c.nodes[address] = n
		go func() { _ = http.Serve(n.listener, c.handler(n)) }()
	}
	c.do(func() { c.run(room.New(identity, host), c.nodes["a:7350"]) })
	return c
}

func (c *cluster) do(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.match != nil {
		c.match.SetTime(time.Since(c.match.began))
	}
	step()
	if c.match != nil {
		c.deliver(c.match)
	}
}

func (c *cluster) deliver(m *instance) {
	out := m.Drain()
	m.unsaved = append(m.unsaved, out.Records...)
	for _, message := range out.Messages {
		for _, to := range message.To {
			data := &rtapi.MatchData{OpCode: int64(message.Op), Data: message.Data}
			write(to.Socket.(*websocket.Conn), &rtapi.Envelope{Message: &rtapi.Envelope_MatchData{MatchData: data}})
		}
	}
	if out.RefereeFault != "" {
		c.reached["referee replaced"]++
	}
}

func write(conn *websocket.Conn, envelope *rtapi.Envelope) {
	_ = conn.WriteMessage(websocket.BinaryMessage, wire.Protobuf.Marshal(envelope)) // Its reader learns of a failure.
}

func (c *cluster) run(r *room.Room, on *node) {
	m := &instance{Room: r, id: rand.Text(), node: on, began: time.Now()}
	c.match = m
	go func() {
		for running := true; running; {
			time.Sleep(time.Second / time.Duration(room.LoopRate(r.Config)))
			c.do(func() {
				if running = c.match == m; running {
					c.pass(m)
				}
			})
		}
	}()
}

func (c *cluster) pass(m *instance) {
	for ; len(m.unsaved) > 0 && time.Now().After(c.awayUntil); m.unsaved = m.unsaved[1:] {
		c.save(m.unsaved[0])
		m.Saved(m.unsaved[0])
		c.deliver(m)
	}
	m.Tick()
	if c.deliver(m); m.View().Done() && len(m.unsaved) == 0 {
		c.match = nil
	}
}

func (c *cluster) save(record journal.Record) {
	c.saved.Add(record)
}

func (c *cluster) accept(address string, conn net.Conn) (accepted bool) {
	c.do(func() {
		n := c.nodes[address]
		if accepted = n.up || c.proxyStatus != 0; accepted {
			n.conns = append(n.conns, conn)
			n.listener <- conn
		}
	})
	return accepted
}

// crash loses the records that were on their way, but for the first few.
func (c *cluster) crash(n *node, kept int) {
	c.do(func() {
		if m := c.match; m != nil && m.node == n {
			for _, record := range m.unsaved[:min(kept, len(m.unsaved))] {
				c.save(record)
			}
			c.match, c.leasedUntil = nil, time.Now().Add(lease)
		}
		for _, conn := range n.conns {
			_ = conn.Close()
		}
		n.up, n.stopping, n.conns = false, false, nil
	})
}

// shutDown lets the match hand itself over first.
func (c *cluster) shutDown(n *node) {
	const grace = 10 * time.Second
	for hosts, began := true, time.Now(); hosts && time.Since(began) < grace; time.Sleep(10 * time.Millisecond) {
		c.do(func() {
			n.stopping = true
			if hosts = c.match != nil && c.match.node == n; hosts {
				c.match.Shutdown()
			}
		})
	}
	c.crash(n, 0)
}

func (c *cluster) close() {
	c.do(func() { c.proxyStatus = 0 })
	for _, n := range c.nodes {
		c.crash(n, 0)
		close(n.listener)
	}
}

func tokenFor(userID string) string {
	claims := fmt.Sprintf(`{"uid": %q, "exp": %d}`, userID, time.Now().Add(time.Hour).Unix())
	return userID + "." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func (c *cluster) handler(n *node) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := 0, ""
		c.do(func() {
			switch {
			case !n.up:
				status, body = c.proxyStatus, "the proxy has no such backend"
				c.reached["proxy answered"]++
			case strings.HasSuffix(r.URL.Path, "douki_resume"):
				status, body = c.resume(n)
			case strings.HasSuffix(r.URL.Path, "douki_referee"):
				status, body = http.StatusOK, c.offerJob(n)
			}
		})
		if status != 0 {
			http.Error(w, body, status)
		} else if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			userID, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), ".")
			c.serve(n, conn, userID)
		}
	}
}

func (c *cluster) resume(n *node) (status int, body string) {
	away := time.Now().Before(c.awayUntil)
	if c.match == nil && !n.stopping && !away && time.Now().After(c.leasedUntil) {
		r, err := room.Resume(c.saved, func(config.Match) (room.Host, error) { return host, nil })
		if err != nil {
			c.t.Fatal(err)
		}
		c.reached["resume"]++
		c.run(r, n)
	}
	if c.match == nil || c.match.View().HandsOver() || away && c.match.node != n {
		return http.StatusServiceUnavailable, `{"code": 14, "message": "try again"}`
	}
	return http.StatusOK, fmt.Sprintf(`{"match_id": %q, "key": "key"}`, c.match.id)
}

func (c *cluster) offerJob(n *node) string {
	userID := rand.Text()
	if m := c.match; m == nil || m.node != n || m.Referee() == nil || !m.Referee().Hire(userID) {
		return "{}"
	}
	return fmt.Sprintf(`{"match_id": %q, "key": "key", "token": %q}`, c.match.id, tokenFor(userID))
}

// serve is Nakama's side of one socket.
func (c *cluster) serve(n *node, conn *websocket.Conn, userID string) {
	var joined *instance
	var client *room.Client
	defer c.do(func() {
		if _ = conn.Close(); client != nil && joined == c.match {
			joined.Leave(client)
		}
	})
	for open := true; open; {
		envelope := new(rtapi.Envelope)
		if _, data, err := conn.ReadMessage(); err != nil || wire.Protobuf.Unmarshal(data, envelope) != nil {
			return
		}
		c.do(func() {
			if join := envelope.GetMatchJoin(); join != nil {
				joined, client = c.match, c.join(n, conn, userID, join)
			} else if open = client != nil && joined == c.match; open { // Nakama closes a socket that sends to no match.
				sent := envelope.GetMatchDataSend()
				joined.Receive(client, room.Message{Op: wire.Op(sent.OpCode), Data: slices.Clone(sent.Data)})
			}
		})
	}
}

func (c *cluster) join(n *node, conn *websocket.Conn, userID string, join *rtapi.MatchJoin) *room.Client {
	failure := &rtapi.Error{Code: int32(rtapi.Error_MATCH_NOT_FOUND), Message: "Match not found"}
	if m := c.match; m != nil && m.node == n && m.id == join.GetMatchId() {
		client, refusal := m.Admit(userID, userID, join.Metadata)
		if refusal == nil {
			client.Socket = conn
			m.Enter(client)
			return client
		}
		failure = &rtapi.Error{Code: int32(rtapi.Error_MATCH_JOIN_REJECTED), Message: refusal.Error()}
		c.reached["join refused"]++
	}
	write(conn, &rtapi.Envelope{Message: &rtapi.Envelope_Error{Error: failure}})
	return nil
}
