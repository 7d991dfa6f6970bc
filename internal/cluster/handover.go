package cluster

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// offerShare is the part of its time that a node spreads its offers over, and maxOfferGap the most that it leaves between two.
// Players who all come back at once would keep each other waiting.
const (
	offerShare  = 0.75
	maxOfferGap = 100 * time.Millisecond
)

// handover moves durable matches off a node that stops or drains. Each plays on until its next node has read its turns and asks for it,
// so the pause includes neither the reading of a long match nor a queue of others.
type handover struct {
	node *Node
	open registry.Table[*openOffer]

	inLine atomic.Int64
	front  *semaphore.Weighted // Held by the offer that is next.
	lastAt time.Time           // Guarded by front.
}

// openOffer is one that has yet to be answered.
type openOffer struct {
	match    *Match
	answered chan struct{}
	found    Address // Zero if the other node did not take the match.
}

// offer has another node take a match over, within some time. If none does, the match is still this node's.
func (h *handover) offer(ctx context.Context, m *Match, within time.Duration) {
	n := h.node
	if m.Summary.Read().Players == 0 || !n.Store.HasPeers() {
		return // Nobody waits for it.
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	h.awaitTurn(ctx, time.Now().Add(time.Duration(offerShare*float64(within))))
	to := n.candidates(ctx, true)[0]
	if to.ID == here.ID {
		return
	}
	o := &openOffer{match: m, answered: make(chan struct{})}
	h.open.Swap(m.Key, o)
	if found, err := send[Address](ctx, n, to, errand{Verb: verbTakeOver, Key: m.Key, Owner: n.Store.ID()}); err == nil {
		o.found = n.relay(to, found)
	}
	h.open.Remove(m.Key, o)
	close(o.answered)
}

// awaitTurn spaces the offers that are in line evenly, so that the last is made by a deadline.
func (h *handover) awaitTurn(ctx context.Context, deadline time.Time) {
	h.inLine.Add(1)
	defer h.inLine.Add(-1)
	if h.front.Acquire(ctx, 1) != nil {
		return
	}
	defer h.front.Release(1)
	time.Sleep(min(maxOfferGap-time.Since(h.lastAt), time.Until(deadline)/time.Duration(h.inLine.Load())))
	h.lastAt = time.Now()
}

// follow gives a player the next address of a match that is on its way to another node, as soon as that node has answered the offer.
// If each player asked that node, their calls would queue for the database ahead of the handovers that they wait for.
func (h *handover) follow(ctx context.Context, key, userID string) (_ Address, ok bool) {
	o := h.open.Get(key)
	if o == nil || !o.match.Summary.Expects(userID) {
		return Address{}, false
	}
	select {
	case <-o.answered:
		return o.found, o.found.MatchID != ""
	case <-ctx.Done():
		return Address{}, false
	}
}

// takeOver answers another node's offer.
func (h *handover) takeOver(ctx context.Context, key, owner string) (Address, error) {
	n := h.node
	if !n.hasRoom() {
		return Address{}, errDraining
	}
	return n.waker.wake(ctx, key, "", func() {
		_, _ = send[any](ctx, n, store.Peer{ID: owner}, errand{Verb: verbRelease, Key: key}) // The claim sees what came of it.
	})
}

// release answers the node that is ready for a match, once it can be claimed.
func (h *handover) release(ctx context.Context, key string) error {
	m := h.node.Local.Get(key)
	if m == nil {
		return host.ErrStranger
	}
	if err := m.HandOver(ctx); err != nil {
		return err
	}
	return h.node.Store.FlushMatch(ctx, key)
}
