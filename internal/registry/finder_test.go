package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
)

// table is a match with a number of seats.
type table struct {
	mu     sync.Mutex
	seats  int
	users  []string
	closed bool
}

func (m *table) Vacancy(userID string) Vacancy {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.closed:
		return Closed
	case slices.Contains(m.users, userID):
		return Expected
	case len(m.users) < m.seats:
		return Free
	}
	return Full
}

func (m *table) Hold(_ context.Context, userID string) bool {
	vacancy := m.Vacancy(userID)
	m.mu.Lock()
	defer m.mu.Unlock()
	if vacancy == Free {
		m.users = append(m.users, userID)
	}
	return vacancy >= Free
}

func find(t *testing.T, f *Finder[*table], fingerprint, userID string) *table {
	m, err := f.Find(t.Context(), fingerprint, userID, func() (*table, error) { return &table{seats: 4}, nil })
	if err != nil {
		t.Error(err)
	}
	return m
}

func TestCallersWhoArriveTogetherFillOneMatchAtATime(t *testing.T) {
	var f Finder[*table]
	found := make([]*table, 100)
	var callers sync.WaitGroup
	for i := range found {
		callers.Go(func() { found[i] = find(t, &f, "duel", fmt.Sprint(i)) })
	}
	callers.Wait()
	for i, m := range found {
		if len(m.users) != 4 || !slices.Contains(m.users, fmt.Sprint(i)) {
			t.Errorf("user %d was sent to %v", i, m.users)
		}
	}
	if vacant := f.Vacancies(); len(vacant) > 0 {
		t.Errorf("these have a free seat: %v", vacant)
	}
}

func TestARetriedFindTakesNoSecondSeat(t *testing.T) {
	var f Finder[*table]
	older, own := &table{seats: 4}, &table{seats: 1, users: []string{"ann"}}
	f.Add("duel", older)
	f.Add("duel", own)
	if find(t, &f, "duel", "ann") != own || find(t, &f, "duel", "bob") != older {
		t.Errorf("the older match has %v", older.users)
	}
}

func TestAConfigIsForgottenWithItsLastMatch(t *testing.T) {
	var f Finder[*table]
	closed, removed := find(t, &f, "closed", "ann"), find(t, &f, "removed", "ann")
	if vacant := slices.Sorted(slices.Values(f.Vacancies())); !slices.Equal(vacant, []string{"closed", "removed"}) {
		t.Errorf("these have a free seat: %v", vacant)
	}
	closed.closed = true
	f.Remove("removed", removed)
	full := errors.New("full")
	if _, err := f.Find(t.Context(), "closed", "bob", func() (*table, error) { return nil, full }); !errors.Is(err, full) || len(f.listings) > 0 {
		t.Errorf("got %v, and %d listings are left", err, len(f.listings))
	}
}
