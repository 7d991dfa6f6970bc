package match

import (
	"context"
	"slices"
	"sync"
)

// finder lists the matches that douki_find made. Nakama's label index would not do: it is up to a second
// behind, so callers who arrive together would each make a match.
type finder struct {
	mu       sync.Mutex
	listings map[string]*listing // By the config's fingerprint.
}

// listing has a lock of its own, so that a match whose rules are slow holds up no search for another config.
type listing struct {
	callers int // Under the finder's lock.

	mu   sync.Mutex
	open []*instance // Oldest first.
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
	l, unlock := n.finder.lock(parsed.Fingerprint())
	defer unlock()
	if m := l.holdSeat(c.userID); m != nil {
		return m.address(), nil
	}
	identity := newIdentity(parsed)
	identity.Found = true
	m, err := n.open(ctx, identity, c.userID)
	if err != nil {
		return address{}, err
	}
	m.do(func() { m.room.Hold(c.userID) })
	l.open = append(l.open, m)
	return m.address(), nil
}

// holdSeat prefers a match that already expects the user, so that a retried call takes no second seat.
func (l *listing) holdSeat(userID string) *instance {
	var open, expecting []*instance
	for _, m := range l.open {
		m.do(func() {
			if m.room.TakesNewcomers() {
				open = append(open, m)
			}
			if m.room.Expects(userID) {
				expecting = append(expecting, m)
			}
		})
	}
	l.open = open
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
	if m.room.Found {
		l, unlock := f.lock(m.room.Config.Fingerprint())
		defer unlock()
		l.open = append(l.open, m)
	}
}

func (f *finder) forget(m *instance) {
	if m.room.Found {
		l, unlock := f.lock(m.room.Config.Fingerprint())
		defer unlock()
		l.open = slices.DeleteFunc(l.open, func(other *instance) bool { return other == m })
	}
}

// lock takes a config's listing, which lasts while it has a match or a caller.
func (f *finder) lock(fingerprint string) (_ *listing, unlock func()) {
	f.mu.Lock()
	l := f.listings[fingerprint]
	if l == nil {
		l = new(listing)
		f.listings[fingerprint] = l
	}
	l.callers++
	f.mu.Unlock()

	l.mu.Lock()
	return l, func() {
		defer l.mu.Unlock()
		f.mu.Lock()
		defer f.mu.Unlock()
		if l.callers--; l.callers == 0 && len(l.open) == 0 {
			delete(f.listings, fingerprint)
		}
	}
}
