package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// Create makes a match for a user, or for server code if userID is empty. With anyNode it goes to the least busy node.
func (n *Node) Create(ctx context.Context, c config.Match, userID string, anyNode bool) (Address, error) {
	return n.place(ctx, errand{Verb: verbOpen, UserID: userID, Config: &c}, anyNode)
}

func (l *Local) create(ctx context.Context, c config.Match, userID string) (Address, error) {
	identity := host.NewIdentity(c)
	identity.ByServer = userID == ""
	m, err := l.Open(ctx, identity, registry.Origin{Creator: userID})
	if err != nil {
		return Address{}, err
	}
	return m.Address(), nil
}

// place runs an errand that may add a match, on the first of the candidates that takes it.
func (n *Node) place(ctx context.Context, e errand, anyNode bool) (found Address, err error) {
	for _, node := range n.candidates(ctx, anyNode) {
		if found, err = send[Address](ctx, n, node, e); !failure.Is(err, failure.Unavailable) {
			return n.relay(node, found), err
		}
	}
	return found, err
}

// relay gives an address that a node answered with, as this node's caller needs it.
func (n *Node) relay(from store.Peer, found Address) Address {
	if from.ID != here.ID {
		found.Elsewhere = found.URL == "" || found.URL != n.Settings.PublicURL
	}
	return found
}

// candidates lists the nodes for a new match, least busy first. This one counts as less busy than it is, since the caller is here already.
func (n *Node) candidates(ctx context.Context, anyNode bool) []store.Peer {
	var nodes []store.Peer
	if anyNode {
		nodes = slices.DeleteFunc(n.peers(ctx, ""), func(p store.Peer) bool { return !p.HasRoom || p.Address == "" })
	}
	if len(nodes) == 0 {
		return []store.Peer{here}
	}
	self := store.Peer{Load: n.Local.load()*4/5 - 20}
	if !n.hasRoom() {
		self.Load = 1 << 30
	}
	nodes = append(nodes, self)
	slices.SortStableFunc(nodes, func(a, b store.Peer) int { return cmp.Compare(a.Load, b.Load) })
	return nodes
}

// peers are the other live nodes. If they cannot be listed, this node does what it can alone.
func (n *Node) peers(ctx context.Context, fingerprint string) []store.Peer {
	if !n.Store.HasPeers() {
		return nil
	}
	peers, _ := n.Store.Peers(ctx, fingerprint)
	return peers
}
