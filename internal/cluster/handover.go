package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
)

// offerShare is the part of its time that a node spreads its offers over, and maxOfferGap the most that it leaves between two.
// Players who all come back at once would keep each other waiting.
const (
	offerShare  = 0.75
	maxOfferGap = 50 * time.Millisecond
)

// handover moves durable matches off a node that stops or drains. Each plays on until its next node has read its turns and asks for it,
// so the pause includes neither the reading of a long match nor a queue of others.
type handover struct {
	node *Node

	mu     sync.Mutex
	nextAt time.Time // When the next offer may be made.
}

// offer has another node take a match over, within some time. If none does, the match is still this node's.
func (h *handover) offer(ctx context.Context, m *Match, within time.Duration) {
	n := h.node
	if m.Summary.Read().Players == 0 || !n.Store.HasPeers() {
		return // Nobody waits for it.
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	time.Sleep(h.delay(within))
	if to := n.candidates(ctx, true)[0]; to.ID != here.ID {
		_, _ = send[Address](ctx, n, to, errand{Verb: verbTakeOver, Key: m.Key, Owner: n.Store.ID()})
	}
}

// delay gives an offer its place in the line.
func (h *handover) delay(within time.Duration) time.Duration {
	spread := time.Duration(offerShare * float64(within))
	h.mu.Lock()
	defer h.mu.Unlock()
	delay := min(max(0, time.Until(h.nextAt)), spread)
	h.nextAt = time.Now().Add(delay + min(maxOfferGap, spread/time.Duration(1+h.node.Local.live.Len())))
	return delay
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
