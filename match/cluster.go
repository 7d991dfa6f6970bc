package match

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/store"
)

// announceTimeout is how long a find waits for the other nodes to be told of its new match.
const announceTimeout = 500 * time.Millisecond

// cluster is this node among those that share its database.
type cluster struct {
	node     *Node
	draining atomic.Bool
	// serving is set once Nakama has started. Until then it could run no match.
	serving atomic.Bool
}

// errand is what one node asks of another.
type errand struct {
	Verb    string `json:"verb"`
	UserID  string `json:"user_id"`
	Payload string `json:"payload"`
}

// The verbs. Nodes of two releases meet in a deploy, so none changes its meaning.
const (
	verbCreate   = "create"    // The payload is a config.
	verbFind     = "find"      // The same.
	verbHold     = "hold"      // A fingerprint. It makes no match.
	verbWake     = "wake"      // A key.
	verbWakeZone = "wake_zone" // A key. It also holds a seat.
	verbHoldKey  = "hold_key"  // A key. It wakes nothing.
	verbAdmin    = "admin"     // An order.
)

type errandAnswer struct {
	Value   json.RawMessage `json:"value,omitempty"`
	Code    status          `json:"code,omitempty"`
	Message string          `json:"message,omitempty"`
}

func statusOf(err error) status {
	if refusal, ok := errors.AsType[*runtime.Error](err); ok {
		return status(refusal.Code)
	}
	return internal
}

// awaitStart watches for Nakama's own port to open, since no hook tells a plugin that start-up is over.
func (c *cluster) awaitStart(ctx context.Context) {
	const poll = 5 * time.Millisecond
	own := c.node.nakama
	for ; own.Port != 0 && ctx.Err() == nil; time.Sleep(poll) {
		if conn, err := net.Dial("tcp", net.JoinHostPort(own.Address, strconv.Itoa(own.Port))); err == nil {
			_ = conn.Close() // Nothing was sent.
			break
		}
	}
	c.serving.Store(true)
	c.announce(ctx)
}

// standing is for each heartbeat.
func (c *cluster) standing() store.Standing {
	n := c.node
	s := store.Standing{Address: n.settings.PublicURL, HasRoom: c.serving.Load() && c.hasRoom(), Load: c.load()}
	if s.Address != "" && !n.stopping.Load() {
		s.Vacancies = n.finder.Vacancies()
	}
	return s
}

func (c *cluster) hasRoom() bool {
	return !c.draining.Load() && !c.node.stopping.Load() && c.node.budget.HasRoom()
}

// load counts a match as one more player.
func (c *cluster) load() (load int) {
	for _, m := range c.node.live.All() {
		status, _ := m.summary.read()
		load += 1 + status.Players
	}
	return load
}

// announce tells the other nodes of a change at once, and not with the next heartbeat.
func (c *cluster) announce(ctx context.Context) {
	if c.node.store.HasPeers() {
		ctx, cancel := context.WithTimeout(ctx, announceTimeout)
		defer cancel()
		_ = c.node.store.Beat(ctx) // The next one will do.
	}
}

// answer serves another node.
func (c *cluster) answer(ctx context.Context, request []byte) []byte {
	var e errand
	var value any
	err := json.Unmarshal(request, &e)
	if !c.serving.Load() {
		err = failure(unavailable, "that node is starting")
	}
	if err == nil {
		value, err = c.run(ctx, e)
	}
	if err != nil {
		return []byte(config.Encode(errandAnswer{Code: statusOf(err), Message: err.Error()}))
	}
	return []byte(config.Encode(errandAnswer{Value: json.RawMessage(config.Encode(value))}))
}

func (c *cluster) run(ctx context.Context, e errand) (_ any, err error) {
	n, asked := c.node, call{e.UserID, e.Payload}
	defer recoverInto(&err, n.logger)
	switch e.Verb {
	case verbCreate:
		return n.createHere(ctx, asked)
	case verbFind:
		return n.findHere(ctx, asked)
	case verbHold:
		return n.findSeat(ctx, e.Payload, e.UserID, func() (*instance, error) { return nil, errNoSeat })
	case verbWake:
		return n.wake(ctx, e.Payload)
	case verbWakeZone:
		return zones{n}.wake(ctx, e.Payload, e.UserID)
	case verbHoldKey:
		m := n.live.Get(e.Payload)
		return m != nil && m.Hold(ctx, e.UserID), nil
	case verbAdmin:
		return n.adminHere(ctx, asked)
	}
	return nil, failure(unavailable, "this node is too old to %.40q", e.Verb)
}

var errUnheard = failure(unavailable, "another node does not answer; try again")

// send runs an errand on another node.
func send[Answer any](ctx context.Context, c *cluster, node string, e errand) (value Answer, _ error) {
	var answer errandAnswer
	data, err := c.node.store.Ask(ctx, node, []byte(config.Encode(e)))
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	switch {
	case err != nil:
		return value, errUnheard
	case answer.Code != 0:
		return value, failure(answer.Code, "%s", answer.Message)
	}
	return value, json.Unmarshal(answer.Value, &value)
}

// ask gives the address that an errand leads to. The node "" is this one.
func (c *cluster) ask(ctx context.Context, node string, e errand) (found address, err error) {
	if node == "" {
		value, err := c.run(ctx, e)
		found, _ = value.(address)
		return found, err
	}
	found, err = send[address](ctx, c, node, e)
	found.Elsewhere = found.Address != c.node.settings.PublicURL
	return found, err
}

// peers are those to which players can be sent. If they cannot be listed, this node does what it can alone.
func (c *cluster) peers(ctx context.Context, fingerprint string) []store.Peer {
	if !c.node.store.HasPeers() {
		return nil
	}
	peers, _ := c.node.store.Peers(ctx, fingerprint)
	return slices.DeleteFunc(peers, func(p store.Peer) bool { return p.Address == "" })
}

// place runs an errand on the least busy node that takes it. This node counts as less busy than it is, since the caller is here already.
func (c *cluster) place(ctx context.Context, e errand, anyNode bool) (found address, err error) {
	var nodes []store.Peer
	if anyNode {
		nodes = slices.DeleteFunc(c.peers(ctx, ""), func(p store.Peer) bool { return !p.HasRoom })
	}
	if len(nodes) == 0 {
		return c.ask(ctx, "", e)
	}
	self := store.Peer{Load: c.load()*4/5 - 20}
	if !c.hasRoom() {
		self.Load = 1 << 30
	}
	nodes = append(nodes, self)
	slices.SortStableFunc(nodes, func(a, b store.Peer) int { return cmp.Compare(a.Load, b.Load) })
	for _, node := range nodes {
		if found, err = c.ask(ctx, node.ID, e); statusOf(err) != unavailable {
			break
		}
	}
	return found, err
}

// find holds a seat on any node. Only a match's own node gives its seats out, so none is overfilled.
func (c *cluster) find(ctx context.Context, asked call, fingerprint string) (address, error) {
	if found, held := c.hold(ctx, asked.userID, fingerprint); held {
		return found, nil
	}
	if c.node.store.HasPeers() {
		unlock, err := c.node.store.LockConfig(ctx, fingerprint)
		if err != nil {
			return address{}, c.node.storageFailure("", err)
		}
		defer unlock()
		if found, held := c.hold(ctx, asked.userID, fingerprint); held {
			return found, nil
		}
	}
	return c.place(ctx, errand{verbFind, asked.userID, asked.payload}, true)
}

func (c *cluster) hold(ctx context.Context, userID, fingerprint string) (address, bool) {
	e := errand{verbHold, userID, fingerprint}
	if found, err := c.ask(ctx, "", e); err == nil {
		return found, true
	}
	for _, peer := range c.peers(ctx, fingerprint) {
		if !peer.HasVacancy {
			continue
		}
		if found, err := c.ask(ctx, peer.ID, e); err == nil {
			return found, true
		}
	}
	return address{}, false
}

// drain hands the durable matches over, and lets the others finish.
func (c *cluster) drain(ctx context.Context) {
	c.draining.Store(true)
	c.announce(ctx)
	for _, m := range c.node.live.All() {
		if m.config.Durable {
			m.within(ctx, m.room.Shutdown)
		}
	}
}
