package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/wire"
)

// settleTimeout is how long the node waits for one match's last record and first end call.
const settleTimeout = 10 * time.Minute

// keeper holds a stopping server open while the node owes work for matches that have ended. Nakama exits as soon as
// its last match stops, and its one shutdown hook is the studio's. So the latest match to finish stays, with no
// players, until nothing is owed or the grace runs out.
type keeper struct {
	owed atomic.Int32

	mu    sync.Mutex
	match *Match
}

// owe runs some work in the background.
func (k *keeper) owe(work func()) {
	k.owed.Add(1)
	go func() {
		defer k.owed.Add(-1)
		work()
	}()
}

// appoint relieves the match that was the keeper.
func (k *keeper) appoint(m *Match) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.match = m
}

func (k *keeper) resign(m *Match) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.match == m {
		k.match = nil
	}
}

// keeps reports whether a finished match must stay.
func (k *keeper) keeps(m *Match, isCalling bool) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.match == m && (k.owed.Load() > 0 || isCalling)
}

// settle waits for a match's last record, and then makes its calls. Its End waits to hear how it was settled, on whichever node.
func (l *Local) settle(m *Match) {
	ctx, cancel := context.WithTimeout(context.Background(), settleTimeout)
	defer cancel()
	n := l.node
	if n.Store.FlushMatch(ctx, m.Key) != nil {
		return
	}
	go m.Settle(context.WithoutCancel(ctx), func() []*wire.RatingChange {
		changes, _ := n.Ladders.Await(context.WithoutCancel(ctx), m.Key) // End goes without them.
		return changes
	})
	n.EndCalls.CallFor(ctx, m.Key)
}
