package match

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/store"
)

const (
	// storageTimeout bounds an RPC's wait for the database, and for the lease of a dead server to lapse.
	// Nakama's HTTP server gives up on an answer after 10 s.
	storageTimeout = 8 * time.Second
	// resumeTimeout is how long a resume keeps its place in the queue, whoever is still waiting for it.
	resumeTimeout = time.Minute
)

// A stranger gets the same answer as for a key that never was, and so learns nothing.
var (
	errNoResume    = failure(notFound, "the match is gone, or the caller is not one of its players; only a durable match outlives its server")
	errHandingOver = failure(unavailable, "the match is stopping on this server; try again")
	errHasEnded    = failure(failedPrecondition, "the match has ended; douki_replay has its turns")
)

// resume is douki_resume.
func (n *Node) resume(ctx context.Context, c call) (address, error) {
	var request struct {
		keyed
		AnyNode bool `json:"any_node"`
	}
	key, err := n.lookUp(c, &request)
	if err != nil {
		return address{}, err
	}
	if m := n.live.Get(key); m != nil {
		return m.address(), m.checkResume(ctx, c.userID)
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	isZone, err := n.store.CheckPlayer(ctx, key, c.userID)
	if err != nil {
		return address{}, n.resumeFailure(key, err)
	}
	// A match whose players are waiting goes on at once. A zone stays for long, so it is worth placing.
	mayMove := request.AnyNode && (isZone || !n.cluster.hasRoom())
	return n.cluster.place(ctx, errand{verbWake, c.userID, key}, mayMove)
}

// wake gives the address of a match, which it revives here if no node runs it.
func (n *Node) wake(ctx context.Context, key string) (address, error) {
	if n.stopping.Load() {
		return address{}, failure(unavailable, "this server is stopping; try another, or this one after its restart")
	}
	// Callers share one search, so it goes on when the one who began it hangs up.
	search := n.resumes.DoChan(key, func() (_ any, err error) {
		defer recoverInto(&err, n.logger)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumeTimeout)
		defer cancel()
		return n.locate(ctx, key)
	})
	select {
	case result := <-search:
		found, _ := result.Val.(address)
		return found, result.Err
	case <-ctx.Done():
		return address{}, failure(unavailable, "the match is queued to be resumed; try again")
	}
}

// locate finds the match running here or on another node, or else revives it here.
func (n *Node) locate(ctx context.Context, key string) (address, error) {
	if m := n.live.Get(key); m != nil {
		return m.address(), m.checkResume(ctx, "")
	}
	claim, err := n.store.Claim(ctx, key)
	switch {
	case err != nil:
		return address{}, n.resumeFailure(key, err)
	case claim.Writer == nil:
		return address{claim.MatchID, key, claim.Address, true, claim.Node}, nil
	}
	m, err := n.revive(ctx, key, claim)
	if err != nil {
		claim.Writer.Release()
		return address{}, err
	}
	return m.address(), nil
}

func (m *instance) checkResume(ctx context.Context, userID string) error {
	if m.config.Zone != "" {
		userID = "" // Anyone may ask for a zone.
	}
	err := errHandingOver
	answered := m.within(ctx, func() {
		switch {
		case userID != "" && !m.room.View().HasPlayer(userID):
			err = errNoResume
		case !m.room.View().Ended():
			err = nil
		case !m.room.View().HandsOver():
			err = errHasEnded
		}
	})
	if answered {
		return err
	}
	switch _, report := m.summary.read(); {
	case userID != "" && !slices.ContainsFunc(report.Seats, func(seat room.SeatReport) bool { return seat.UserID == userID }):
		return errNoResume
	case m.endOrder.Load() != nil:
		return errHasEnded
	}
	return failure(unavailable, "the match does not answer; try again")
}

func (n *Node) revive(ctx context.Context, key string, claim store.Claim) (*instance, error) {
	m, err := n.prepare(key, registry.Origin{Resumed: true}, func(hostFor hostFunc) (*room.Room, error) {
		r, err := room.Resume(claim.Saved, hostFor)
		if err != nil {
			// Another node may have the game or the checkpoint's version, so this must not read as "ended".
			n.logger.WithField("key", key).Warn("Douki cannot resume a match: %v", err)
			return nil, failure(unavailable, "this server cannot resume the match: %v", err)
		}
		return r, nil
	})
	if err != nil {
		return nil, err
	}
	m.writer, m.resumed = claim.Writer, true
	if err := n.launch(ctx, m); err != nil {
		return nil, err
	}
	if m.room.Found {
		n.finder.Add(m.config.Fingerprint(), m)
	}
	return m, nil
}

func (n *Node) resumeFailure(key string, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errNoResume
	case errors.Is(err, store.ErrEnded):
		return errHasEnded
	}
	return n.storageFailure(key, err)
}

func (n *Node) storageFailure(key string, err error) error {
	n.logger.WithField("key", key).Warn("Douki's storage: %v", err)
	return failure(unavailable, "the database does not answer; try again")
}
