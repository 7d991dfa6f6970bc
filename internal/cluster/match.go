package cluster

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/accounts"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

// Match is one that this node runs.
type Match struct {
	*host.Match
	local       *Local
	id          string
	reservation *registry.Reservation
	meter       *accounts.Meter // Nil until it starts.
	writer      *store.Writer
	passesKept  int // Only its loop uses this.
	resumed     bool
	offeredBy   atomic.Pointer[string] // The user who asked for this rematch first.
}

// Address names a match that can be joined.
type Address struct {
	MatchID string `json:"match_id"`
	Key     string `json:"key"`
	// URL is where clients reach the match's node. Elsewhere says that this is not the node which answers.
	URL       string `json:"address,omitempty"`
	Elsewhere bool   `json:"elsewhere,omitempty"`
	node      string // Another node's id in the store.
}

// Address is the match's.
func (m *Match) Address() Address {
	return Address{MatchID: m.id, Key: m.Key, URL: m.local.node.Settings.PublicURL}
}

// CreatedAt has the precision of PostgreSQL.
func (m *Match) CreatedAt() time.Time { return m.Began.Truncate(time.Microsecond).UTC() }

// Description is what an operator sees of a match.
type Description struct {
	Address
	AgeSec  int             `json:"age_sec"`
	Label   json.RawMessage `json:"label"`
	StuckIn string          `json:"stuck_in,omitempty"`
	host.Report
}

// Describe does not wait for the match.
func (m *Match) Describe() Description {
	age := m.local.node.Now().Sub(m.Began)
	return Description{m.Address(), int(age.Seconds()), json.RawMessage(m.Label()), m.Watchdog.StuckIn(), m.Summary.Read().Report}
}

// Vacancy is for the finder. It takes a match for invited users to be free, since its status shows no seats.
func (m *Match) Vacancy(userID string) registry.Vacancy {
	switch state := m.Summary.Read(); {
	case !state.TakesNewcomers:
		return registry.Closed
	case m.Summary.Expects(userID):
		return registry.Expected
	case m.local.node.draining.Load() && state.Phase != config.Lobby:
		// A lobby must fill in order to finish, but a match that is fed for ever never would.
	case state.FreeSeats > 0 || m.Config.ByInvitation():
		return registry.Free
	}
	return registry.Full
}

// confirm waits until this node knows whether a durable match is still its own. After a freeze another may have taken it.
func (m *Match) confirm(ctx context.Context) error {
	const poll = 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, store.Lease)
	defer cancel()
	for storage := m.local.node.Store; m.Config.Durable && !storage.HasLease(); time.Sleep(poll) {
		if ctx.Err() != nil {
			return failure.New(failure.Unavailable, "the database does not say whether this server still runs the match; try again")
		}
	}
	return nil
}

// Terminate says that the server stops after a grace. A durable match is handed over within half of that, and any other ends.
func (m *Match) Terminate(grace time.Duration) {
	n := m.local.node
	if !n.stopping.Swap(true) {
		go n.announce(context.Background()) // So that other nodes send it nothing more.
	}
	if !m.Config.Durable || !n.Store.HasPeers() {
		m.Shutdown()
		return
	}
	go func() {
		n.handover.offer(context.Background(), m, grace/2)
		m.Shutdown()
	}()
}

// IsKept reports whether the loop of a match that has finished must go on, to hold a stopping server open.
func (m *Match) IsKept() bool {
	n := m.local.node
	kept := m.local.keeper.keeps(m, n.EndCalls.IsBusy())
	if kept && n.stopping.Load() && len(m.local.live.All()) == 0 {
		// A second pass shows that the loop has gone on.
		if m.passesKept++; m.passesKept == 2 {
			n.Log.Info("Douki holds the stopping server open for its last replays and end calls")
		}
	}
	return kept
}

// Close follows the end of the match's loop.
func (m *Match) Close() {
	m.Match.Close()
	m.local.keeper.resign(m)
}

// owner is the node as one host sees it.
type owner struct{ match *Match }

func (o owner) Ended() {
	l := o.match.local
	l.keeper.owe(func() { l.settle(o.match) })
}

func (o owner) Finished() {
	o.match.local.retire(o.match)
	o.match.local.keeper.appoint(o.match)
}

func (o owner) Uses(use limit.Use) {
	if o.match.reservation.SetLogBytes(use.LogBytes); o.match.meter.Read(use) {
		o.match.OrderEnd(wire.EndLimit, "every player has used up their share of the server's memory or disk")
	}
}
