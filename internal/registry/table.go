// Package registry is what a node knows of its matches without entering them: which there are, how much of
// its budgets they use, and which one a player who asks for a config should be sent to.
// Its types are safe for concurrent use.
package registry

import (
	"maps"
	"slices"
	"sync"
)

// Table holds matches by key. Its zero value is empty.
type Table[M comparable] struct {
	mu    sync.Mutex
	byKey map[string]M
}

// Swap adds a match, and gives the one that had its key, or M's zero value.
func (t *Table[M]) Swap(key string, m M) (old M) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byKey == nil {
		t.byKey = map[string]M{}
	}
	old, t.byKey[key] = t.byKey[key], m
	return old
}

// Get returns the match with this key, or M's zero value.
func (t *Table[M]) Get(key string) M {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byKey[key]
}

// Remove reports whether it removed m. It leaves alone a later match with the same key, as after a resume.
func (t *Table[M]) Remove(key string, m M) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held, found := t.byKey[key]; !found || held != m {
		return false
	}
	delete(t.byKey, key)
	return true
}

// All returns the matches in no order.
func (t *Table[M]) All() []M {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.AppendSeq(make([]M, 0, len(t.byKey)), maps.Values(t.byKey))
}
