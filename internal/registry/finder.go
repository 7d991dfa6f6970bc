package registry

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Vacancy is what a match has for one user.
type Vacancy int

// A Closed match stays so. The others can change.
const (
	Closed Vacancy = iota
	Full
	Free
	Expected // The user has a seat there, or one is held for them.
)

// Findable is a match as a Finder sees it.
type Findable interface {
	comparable
	// Vacancy must not wait for the match. It is a hint, which Hold confirms.
	Vacancy(userID string) Vacancy
	// Hold keeps a seat for the user, and reports whether it did.
	Hold(ctx context.Context, userID string) bool
}

// Finder lists the matches that douki_find made. Nakama's label index would not do: it is up to a second
// behind, so callers who arrive together would each make a match. Its zero value is empty.
type Finder[M Findable] struct {
	mu       sync.Mutex
	listings map[string]*listing[M] // By the config's fingerprint.
}

type listing[M Findable] struct {
	// turn lets the callers for one config in one at a time, and holds up no search for another.
	turn *semaphore.Weighted

	// The Finder's lock guards these.
	callers int
	open    []M // Oldest first.
}

// Find holds a seat in the oldest match of a config that has one, or else in the one that create makes.
// It prefers a match that already expects the user, so that a retried call takes no second seat.
func (f *Finder[M]) Find(ctx context.Context, fingerprint, userID string, create func() (M, error)) (none M, _ error) {
	var l *listing[M]
	f.edit(fingerprint, func(found *listing[M]) { l = found; l.callers++ })
	defer f.edit(fingerprint, func(l *listing[M]) { l.callers-- })
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer l.turn.Release(1)

	for _, m := range f.candidates(fingerprint, userID) {
		if m.Hold(ctx, userID) {
			return m, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	m, err := create()
	if err != nil {
		return none, err
	}
	f.Add(fingerprint, m)
	m.Hold(context.WithoutCancel(ctx), userID)
	return m, nil
}

// candidates also drops the matches that have closed.
func (f *Finder[M]) candidates(fingerprint, userID string) []M {
	var expecting, free []M
	f.edit(fingerprint, func(l *listing[M]) {
		l.open = slices.DeleteFunc(l.open, func(m M) bool {
			vacancy := m.Vacancy(userID)
			switch vacancy {
			case Expected:
				expecting = append(expecting, m)
			case Free:
				free = append(free, m)
			}
			return vacancy == Closed
		})
	})
	return append(expecting, free...)
}

// Vacancies lists the configs that have a free seat.
func (f *Finder[M]) Vacancies() (fingerprints []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for fingerprint, l := range f.listings {
		if slices.ContainsFunc(l.open, func(m M) bool { return m.Vacancy("") == Free }) {
			fingerprints = append(fingerprints, fingerprint)
		}
	}
	return fingerprints
}

// Add lists a match that Find did not make here, such as a resumed one.
func (f *Finder[M]) Add(fingerprint string, m M) {
	f.edit(fingerprint, func(l *listing[M]) { l.open = append(l.open, m) })
}

// Remove forgets a match that has stopped.
func (f *Finder[M]) Remove(fingerprint string, m M) {
	f.edit(fingerprint, func(l *listing[M]) {
		l.open = slices.DeleteFunc(l.open, func(other M) bool { return other == m })
	})
}

// edit changes a config's listing, which lasts while it has a match or a caller.
func (f *Finder[M]) edit(fingerprint string, change func(*listing[M])) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.listings[fingerprint]
	if l == nil {
		if f.listings == nil {
			f.listings = map[string]*listing[M]{}
		}
		l = &listing[M]{turn: semaphore.NewWeighted(1)}
		f.listings[fingerprint] = l
	}
	if change(l); l.callers == 0 && len(l.open) == 0 {
		delete(f.listings, fingerprint)
	}
}
