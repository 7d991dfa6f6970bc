package registry

import (
	"fmt"
	"slices"
	"sync"
)

// headroom is how many times its budgets a node carries for matches that are under way, so that it can
// stand in for another node that was full.
const headroom = 2

// Limits are the operator's.
type Limits struct {
	Matches  int
	LogBytes int // Of all the matches' turn logs.

	MatchesPerUser   int // Live matches that one user has created, or been matched into.
	MatchesPerMinute int // New matches for one user.
}

// Origin says for whom a match is made. The zero value is the server's own code.
type Origin struct {
	Creator string   // The user who called an RPC.
	Matched []string // The users whom the matchmaker brought together.
	Resumed bool
}

func (o Origin) users() []string {
	if o.Creator != "" {
		return []string{o.Creator}
	}
	return o.Matched
}

// Refusal is the error of a match that does not fit.
type Refusal struct {
	// NodeIsFull is set if another node might take the match. Otherwise the user must wait.
	NodeIsFull bool
	message    string
}

func (r *Refusal) Error() string { return r.message }

// Budget decides whether a node takes another match.
type Budget struct {
	limits Limits
	rates  *UserRates

	mu       sync.Mutex
	matches  int
	logBytes int
	created  map[string]int // Live matches, by each user for whom they were made.
}

// NewBudget makes the budget of an empty node.
func NewBudget(limits Limits) *Budget {
	return &Budget{
		limits: limits, created: map[string]int{},
		// The burst lets a user open as many matches at once as they may have.
		rates: NewUserRates(float64(limits.MatchesPerMinute)/60, limits.MatchesPerUser+limits.MatchesPerMinute),
	}
}

// Reserve counts one more match until its Release. A refusal costs the user nothing.
func (b *Budget) Reserve(origin Origin) (*Reservation, *Refusal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	scale := 1
	if origin.Resumed {
		scale = headroom
	}
	const tryElsewhere = "; try another server, or this one later"
	switch {
	case b.matches >= scale*b.limits.Matches:
		return nil, &Refusal{true, fmt.Sprintf("this server is full: it runs %d matches", b.matches) + tryElsewhere}
	case b.logBytes >= scale*b.limits.LogBytes:
		return nil, &Refusal{true, fmt.Sprintf("this server is full: its matches hold %d MB of turns", b.logBytes>>20) + tryElsewhere}
	case slices.ContainsFunc(origin.users(), b.isAtLimit):
		return nil, b.refuseUser()
	case !b.charge(origin):
		return nil, &Refusal{false, fmt.Sprintf("more than %d new matches a minute for one user; slow down", b.limits.MatchesPerMinute)}
	}
	b.matches++
	for _, userID := range origin.users() {
		b.created[userID]++
	}
	return &Reservation{budget: b, users: origin.users()}, nil
}

// CheckUser refuses one who has as many live matches as a user may.
func (b *Budget) CheckUser(userID string) *Refusal {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isAtLimit(userID) {
		return b.refuseUser()
	}
	return nil
}

func (b *Budget) isAtLimit(userID string) bool { return b.created[userID] >= b.limits.MatchesPerUser }

func (b *Budget) refuseUser() *Refusal {
	return &Refusal{false, fmt.Sprintf("this user has made %d matches that have not ended, which is the limit", b.limits.MatchesPerUser)}
}

// charge lets a matched group through if any one of them is within the rate, so that nobody can spoil another's match.
func (b *Budget) charge(origin Origin) bool {
	if origin.Creator != "" {
		return b.rates.Allow(origin.Creator)
	}
	allowed := len(origin.Matched) == 0
	for _, userID := range origin.Matched {
		allowed = b.rates.Allow(userID) || allowed
	}
	return allowed
}

// HasRoom reports whether the node takes another new match.
func (b *Budget) HasRoom() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.matches < b.limits.Matches && b.logBytes < b.limits.LogBytes
}

// LogBytes is the size of all the turn logs, and the size past which some match must end.
func (b *Budget) LogBytes() (held, most int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.logBytes, headroom * b.limits.LogBytes
}

// Reservation is one match's part of a Budget.
type Reservation struct {
	budget   *Budget
	users    []string
	logBytes int
	released bool
}

// SetLogBytes says how large the match's turn log has grown.
func (r *Reservation) SetLogBytes(size int) {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()
	if !r.released {
		r.budget.logBytes += size - r.logBytes
		r.logBytes = size
	}
}

// Release gives the match's part back. A second call does nothing.
func (r *Reservation) Release() {
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.released {
		return
	}
	r.released = true
	b.matches--
	b.logBytes -= r.logBytes
	for _, userID := range r.users {
		if b.created[userID]--; b.created[userID] == 0 {
			delete(b.created, userID)
		}
	}
}
