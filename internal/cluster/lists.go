package cluster

import (
	"context"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/sync/lockstep"
)

// List describes this node's matches, or those of all nodes. It names the nodes that did not answer.
func (n *Node) List(ctx context.Context, allNodes bool) (matches []Description, unheard []string, _ error) {
	if matches = n.Local.describeAll(); !allNodes {
		return matches, nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	replies, err := canvass[[]Description](ctx, n, errand{Verb: verbList})
	for _, r := range replies {
		if matches = append(matches, r.value...); r.err != nil {
			unheard = append(unheard, nameOf(r.from))
		}
	}
	return matches, unheard, err
}

func (l *Local) describeAll() []Description {
	matches := []Description{}
	for _, m := range l.All() {
		described := m.Describe()
		described.Seats = nil // Thousands of seats would swamp a listing.
		matches = append(matches, described)
	}
	return matches
}

// Entry is a match in a user's list.
type Entry struct {
	Key       string    `json:"key"`
	Preset    string    `json:"preset"`
	Phase     string    `json:"phase"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"created_at"`
}

// Unstored gives a user's matches, on all nodes, that storage may not list yet, such as lobbies and worlds.
func (n *Node) Unstored(ctx context.Context, userID string) ([]Entry, error) {
	entries := n.Local.entriesOf(userID)
	if !n.Store.HasPeers() {
		return entries, nil
	}
	replies, err := canvass[[]Entry](ctx, n, errand{Verb: verbListUser, UserID: userID})
	for _, r := range withoutTheDead(ctx, n, replies) {
		if entries = append(entries, r.value...); r.err != nil {
			err = r.err
		}
	}
	return entries, err
}

func (l *Local) entriesOf(userID string) (entries []Entry) {
	for _, m := range l.live.All() {
		state, c := m.Summary.Read(), &m.Config
		// Storage knows a durable match's first time of creation, and whether it is only being handed over.
		if (!c.Durable || c.Zone != "") && m.Summary.Expects(userID) || state.Phase == config.Lobby && !m.resumed && c.SeatOf(userID) >= 0 {
			entries = append(entries, Entry{m.Key, c.Preset, state.Phase, state.EndReason, m.CreatedAt()})
		}
	}
	return entries
}

// ReadTurns gives a page of a running match's turns, from whichever node runs it. It is NotFound if none does.
func (n *Node) ReadTurns(ctx context.Context, key string, first lockstep.Turn) (host.TurnsSoFar, error) {
	return seek[host.TurnsSoFar](ctx, n, errand{Verb: verbRead, Key: key, Turn: first})
}

func (l *Local) readTurns(ctx context.Context, key string, first lockstep.Turn) (host.TurnsSoFar, error) {
	if m := l.Get(key); m != nil && m.Summary.Read().Phase != config.Ended {
		return m.ReadTurns(ctx, first, store.PageBytes)
	}
	return host.TurnsSoFar{}, failure.New(failure.NotFound, "the match is not running")
}
