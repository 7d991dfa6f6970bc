package cluster

import (
	"context"
	"slices"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// CanPlace reports whether any node takes a new match.
func (n *Node) CanPlace(ctx context.Context) bool {
	return !n.stopping.Load() && (n.hasRoom() || slices.ContainsFunc(n.candidates(ctx, true), func(p store.Peer) bool { return p.HasRoom }))
}

// OpenQueued makes the match that the queue has claimed some users for, on the least busy node.
func (n *Node) OpenQueued(ctx context.Context, key string, c config.Match, userIDs []string) (Address, error) {
	return n.place(ctx, errand{Verb: verbQueued, Key: key, Party: &party{Config: c, Users: userIDs}}, true)
}

func (l *Local) openQueued(ctx context.Context, key string, p party) (Address, error) {
	identity := host.NewIdentity(p.Config)
	identity.Key, identity.Matched, identity.Queued = key, true, true
	m, err := l.Open(ctx, identity, registry.Origin{Matched: p.Users})
	if err != nil {
		return Address{}, err
	}
	return m.Address(), nil
}

// Relay gives an address that was stored, as this node's caller needs it.
func (n *Node) Relay(found Address) Address {
	found.Elsewhere = n.Local.Get(found.Key) == nil && (found.URL == "" || found.URL != n.Settings.PublicURL)
	return found
}

// IsInLobby reports whether some node that answers runs a match which has yet to start.
func (n *Node) IsInLobby(ctx context.Context, key string) bool {
	phase, _ := seek[string](ctx, n, errand{Verb: verbPhase, Key: key})
	return phase == config.Lobby
}

func (l *Local) phaseOf(key string) (string, error) {
	m := l.Get(key)
	if m == nil {
		return "", failure.New(failure.NotFound, "no match with the key %.40q is running on any server", key)
	}
	return m.Summary.Read().Phase, nil
}

// Offer gives the rematch that has been offered of a match, on any node, if it waits for this user. With decline it cancels that.
func (n *Node) Offer(ctx context.Context, key, userID string, decline bool) (Offer, error) {
	verb := verbOffer
	if decline {
		verb = verbDecline
	}
	return seek[Offer](ctx, n, errand{Verb: verb, Key: key, UserID: userID})
}

// Offer is a rematch that has not started.
type Offer struct {
	// By is the user who offered it.
	By string `json:"offered_by,omitempty"`
}

func (l *Local) offerOf(ctx context.Context, key, userID string, decline bool) (Offer, error) {
	for _, m := range l.offers.All() {
		if m.Config.RematchOf == key && m.Config.SeatOf(userID) >= 0 && m.Summary.Read().Phase == config.Lobby {
			if decline {
				m.Cancel(ctx, "a player has declined the rematch")
			}
			return Offer{*m.offeredBy.Load()}, nil
		}
	}
	return Offer{}, failure.New(failure.NotFound, "nobody offers this user a rematch of %.40q", key)
}
