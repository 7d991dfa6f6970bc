package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
)

const (
	// maxPublic is how many matches a public list has, and how many of each preset a node offers for it.
	maxPublic = 50
	// publicAge is how long one round of asking the nodes serves all callers.
	publicAge = time.Second
)

// Directory finds matches that exist, on any node: the one that a user was playing, and those that can be watched.
type Directory struct {
	node *Node

	mu       sync.Mutex // Held while the nodes are asked, so that callers share the answer.
	public   []PublicMatch
	publicAt time.Time
}

// NewDirectory makes a node's.
func NewDirectory(n *Node) *Directory { return &Directory{node: n} }

// PublicMatch is a running match that anyone can watch. It says nothing that the label does not, but for the spectators.
type PublicMatch struct {
	Key        string            `json:"key"`
	Preset     string            `json:"preset"`
	Version    string            `json:"version"`
	Zone       string            `json:"zone"`
	Tags       map[string]string `json:"tags"`
	Players    int               `json:"players"`
	Spectators int               `json:"spectators"`
	CreatedAt  time.Time         `json:"created_at"`
}

func mostWatchedFirst(a, b PublicMatch) int {
	return cmp.Or(b.Spectators-a.Spectators, b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Key, b.Key))
}

// Public lists the matches of a preset, or of all if that is empty. It leaves out a node that does not answer.
func (d *Directory) Public(ctx context.Context, preset string) []PublicMatch {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.node.Now().Sub(d.publicAt) >= publicAge {
		d.public = d.gather(context.WithoutCancel(ctx))
		d.publicAt = d.node.Now()
	}
	list := []PublicMatch{}
	for _, m := range d.public {
		if len(list) < maxPublic && cmp.Or(preset, m.Preset) == m.Preset {
			list = append(list, m)
		}
	}
	return list
}

func (d *Directory) gather(ctx context.Context) []PublicMatch {
	all := d.node.Local.public()
	if d.node.Store.HasPeers() {
		ctx, cancel := context.WithTimeout(ctx, 2*pickUpTimeout)
		defer cancel()
		replies, _ := canvass[[]PublicMatch](ctx, d.node, errand{Verb: verbPublic})
		for _, r := range replies {
			all = append(all, r.value...)
		}
	}
	slices.SortFunc(all, mostWatchedFirst)
	return all
}

func (l *Local) public() (offered []PublicMatch) {
	var all []PublicMatch
	for _, m := range l.live.All() {
		state, c := m.Summary.Read(), &m.Config
		if state.Phase == config.Running && !c.Private && state.Report.Spectators < c.MaxSpectators {
			all = append(all, PublicMatch{m.Key, c.Preset, c.Version, c.Zone, c.Tags, state.Players, state.Report.Spectators, m.CreatedAt()})
		}
	}
	slices.SortFunc(all, mostWatchedFirst)
	counts := map[string]int{}
	for _, m := range all {
		if counts[m.Preset]++; counts[m.Preset] <= maxPublic {
			offered = append(offered, m)
		}
	}
	return offered
}

// A private match gets the same answer as one that does not exist.
var errUnwatchable = failure.New(failure.NotFound, "no running match that you may watch has this key")

// Watch gives the address of a match that a user may watch. It wakes nothing.
func (d *Directory) Watch(ctx context.Context, key, userID string) (Address, error) {
	n := d.node
	if !n.Store.HasPeers() {
		return n.Local.watch(ctx, key, userID)
	}
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	found, err := seek[Address](ctx, n, errand{Verb: verbWatch, UserID: userID, Key: key})
	own := n.Local.Get(key)
	found.Elsewhere = own == nil || own.id != found.MatchID
	return found, err
}

func (l *Local) watch(ctx context.Context, key, userID string) (Address, error) {
	switch m := l.Get(key); {
	case m == nil || m.Summary.Read().Phase == config.Ended || userID != "" && !m.Config.MayWatch(userID):
		return Address{}, errUnwatchable
	case m.Config.MaxSpectators == 0:
		return Address{}, failure.New(failure.PermissionDenied, "max_spectators: the match takes none")
	default:
		return m.Address(), m.confirm(ctx)
	}
}
