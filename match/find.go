package match

import (
	"context"
	"slices"
	"sync"
)

// finder lists the matches that douki_find made. Nakama's label index would not do: it is up to a second
// behind, so callers who arrive together would each make a match.
type finder struct {
	mu   sync.Mutex
	open map[string][]*instance // By the config's fingerprint, oldest first.
}

// find is douki_find.
func (n *Node) find(ctx context.Context, c call) (address, error) {
	parsed, err := n.parseConfig(c)
	if err != nil {
		return address{}, err
	}
	if c.userID != "" && len(parsed.Invited) > 0 && !slices.Contains(parsed.Invited, c.userID) {
		return address{}, failure(permissionDenied, "invited: the caller is not among them, and so could not join")
	}
	f, fingerprint := &n.finder, parsed.Fingerprint()
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.holdSeat(fingerprint, c.userID); m != nil {
		return m.address(), nil
	}
	identity := newIdentity(parsed)
	identity.Found = true
	m, err := n.open(ctx, identity, c.userID)
	if err != nil {
		return address{}, err
	}
	m.do(func() { m.room.Hold(c.userID) })
	f.set(fingerprint, append(f.open[fingerprint], m))
	return m.address(), nil
}

// holdSeat prefers a match that already expects the user, so that a retried call takes no second seat.
func (f *finder) holdSeat(fingerprint, userID string) *instance {
	var open, expecting []*instance
	for _, m := range f.open[fingerprint] {
		m.do(func() {
			if m.room.TakesNewcomers() {
				open = append(open, m)
			}
			if m.room.Expects(userID) {
				expecting = append(expecting, m)
			}
		})
	}
	f.set(fingerprint, open)
	for _, m := range append(expecting, open...) {
		held := false
		if m.do(func() { held = m.room.Hold(userID) }); held {
			return m
		}
	}
	return nil
}

// remember lists a resumed match again.
func (f *finder) remember(m *instance) {
	f.edit(m, func(open []*instance) []*instance { return append(open, m) })
}

func (f *finder) forget(m *instance) {
	f.edit(m, func(open []*instance) []*instance {
		return slices.DeleteFunc(open, func(other *instance) bool { return other == m })
	})
}

func (f *finder) edit(m *instance, change func([]*instance) []*instance) {
	if m.room.Found {
		fingerprint := m.room.Config.Fingerprint()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.set(fingerprint, change(f.open[fingerprint]))
	}
}

func (f *finder) set(fingerprint string, open []*instance) {
	switch {
	case len(open) == 0:
		delete(f.open, fingerprint)
	case f.open == nil:
		f.open = map[string][]*instance{fingerprint: open}
	default:
		f.open[fingerprint] = open
	}
}
