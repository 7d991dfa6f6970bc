package cluster

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

// resumeTimeout is how long a resume keeps its place in the queue, whoever is still waiting for it.
const resumeTimeout = time.Minute

// Resume gives one of a match's players its address, on whichever node. A durable match that none runs is woken.
// With anyNode, that may be on another node.
func (n *Node) Resume(ctx context.Context, key, userID string, anyNode bool) (Address, error) {
	if n.Local.Get(key) != nil {
		return n.Local.locate(ctx, key, userID)
	}
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	if anyNode {
		if found, ok := n.handover.follow(ctx, key, userID); ok {
			return found, nil
		}
	}
	isZone, err := n.Store.CheckPlayer(ctx, key, userID)
	switch {
	case errors.Is(err, store.ErrNotFound) && n.Store.HasPeers():
		// Only its own node knows the players of a match that is not durable.
		found, err := seek[Address](ctx, n, errand{Verb: verbLocate, UserID: userID, Key: key})
		found.Elsewhere = err == nil && n.Local.Get(key) == nil
		return found, err
	case err != nil:
		return Address{}, n.resumeFailure(key, err)
	}
	// A match whose players are waiting goes on at once. A zone stays for long, so it is worth placing.
	return n.place(ctx, errand{Verb: verbWake, UserID: userID, Key: key}, anyNode && (isZone || !n.hasRoom()))
}

// locate gives the address of a match that runs here.
func (l *Local) locate(ctx context.Context, key, userID string) (Address, error) {
	m := l.Get(key)
	if m == nil {
		return Address{}, host.ErrStranger
	}
	return m.locate(ctx, userID)
}

func (m *Match) locate(ctx context.Context, userID string) (Address, error) {
	if err := m.confirm(ctx); err != nil {
		return Address{}, err
	}
	return m.Address(), m.CheckResume(ctx, userID)
}

func (n *Node) resumeFailure(key string, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return host.ErrStranger
	case errors.Is(err, store.ErrEnded):
		return host.ErrEnded
	case errors.Is(err, store.ErrDamaged):
		return failure.New(failure.NotFound, "the match cannot be resumed: %v", err)
	}
	return n.StorageFailure(key, err)
}

// wakesPerMinute bounds the zones that one user wakes on a node. They do not count among the user's matches, since a town may stay awake for ever.
const wakesPerMinute = 30

// waker brings stored matches back.
type waker struct {
	node     *Node
	searches singleflight.Group
	rates    *registry.UserRates
}

// wake gives the address of a match, which it revives here if no node runs it. askOwner is that of store.Node.Claim.
func (w *waker) wake(ctx context.Context, key, userID string, askOwner func()) (Address, error) {
	if w.node.stopping.Load() {
		return Address{}, failure.New(failure.Unavailable, "this server is stopping; try another, or this one after its restart")
	}
	// Callers share one search, so it goes on when the one who began it hangs up.
	search := w.searches.DoChan(key, func() (_ any, err error) {
		defer telemetry.Recover(&err, w.node.Log)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumeTimeout)
		defer cancel()
		return w.claim(ctx, key, userID, askOwner)
	})
	select {
	case result := <-search:
		found, _ := result.Val.(Address)
		return found, result.Err
	case <-ctx.Done():
		return Address{}, failure.New(failure.Unavailable, "the match is queued to be resumed; try again")
	}
}

func (w *waker) claim(ctx context.Context, key, userID string, askOwner func()) (Address, error) {
	n := w.node
	if n.Local.Get(key) != nil {
		return n.Local.locate(ctx, key, "")
	}
	claim, err := n.Store.Claim(ctx, key, askOwner)
	switch {
	case err != nil:
		return Address{}, n.resumeFailure(key, err)
	case claim.Writer == nil:
		return Address{claim.MatchID, key, claim.Address, true, claim.Node}, nil
	case claim.Zone != "" && userID != "" && !w.rates.Allow(userID):
		claim.Writer.Release()
		n.Metrics.Count("douki_user_refusals", 1)
		// Others may share this search, and their clients must try again.
		return Address{}, failure.New(failure.Unavailable, "one user has woken more than %d zones in a minute; try again", wakesPerMinute)
	}
	m, err := n.Local.revive(ctx, key, claim)
	if err != nil {
		claim.Writer.Release()
		return Address{}, err
	}
	return m.locate(ctx, "") // This node may have frozen while it loaded the match.
}

func (l *Local) revive(ctx context.Context, key string, claim store.Claim) (*Match, error) {
	m, err := l.prepare(registry.Origin{Resumed: true}, func() (*host.Match, error) { return l.factory.Resume(key, claim.Saved) })
	if err != nil {
		return nil, err
	}
	m.writer, m.resumed = claim.Writer, true
	if err := l.launch(ctx, m); err != nil {
		return nil, err
	}
	m.writer.Publish(m.id)
	if m.Found {
		l.finder.Add(m.Config.Fingerprint(), m)
	}
	return m, nil
}
