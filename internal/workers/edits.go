package workers

import (
	"slices"
	"sync"

	"github.com/douki/douki/internal/host"
)

// edits is what a node in development knows of each game's earlier versions, so that a new match can go back from a bad edit.
type edits struct {
	mu sync.Mutex
	// previous was active before the one that is. good is the last whose tick is known to run, and started the last of those that began its match too.
	previous, good, started map[string]*Version
}

func (e *edits) follow(before, now map[string]*Version) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for game, v := range before {
		if now[game] != v {
			e.previous[game] = v
		}
	}
}

func (e *edits) isLastGood(v *Version) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.good[v.game] == v || e.started[v.game] == v
}

// Vouch says that its tick has run with a player in the match, and whether it started that match.
func (v *Version) Vouch(started bool) {
	if e := &v.hub.edits; v.hub.Development {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.good[v.game] = v; started {
			e.started[v.game] = v
		}
	}
}

// Fallbacks has the previous version first, since that may be good though nobody has played it.
func (v *Version) Fallbacks() (list []host.Published) {
	e := &v.hub.edits
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.started[v.game] == v {
		return nil
	}
	for _, other := range []*Version{e.previous[v.game], e.good[v.game], e.started[v.game]} {
		if other != nil && other != v && other.HasWorker() && !slices.Contains(list, host.Published(other)) {
			list = append(list, other)
		}
	}
	return list
}
