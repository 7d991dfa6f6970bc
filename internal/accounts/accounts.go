// Package accounts is what a node knows of its users across matches: who is banned or deleted, who must be erased,
// and how much of the node each has used. Nodes learn of it through the database, each by itself.
package accounts

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire"
)

const (
	pollInterval = time.Second
	// pollOverlap covers a change that was being committed during the last poll.
	pollOverlap = 5 * time.Second
	// minMemory is how long the database keeps news of an account for a node that has yet to start.
	minMemory     = 24 * time.Hour
	sweepInterval = time.Hour
)

// Store is the database. Package store explains its methods.
type Store interface {
	Accounts(ctx context.Context, within time.Duration) ([]store.Account, error)
	ChargeDisk(ctx context.Context, userIDs []string, debtSec []float64) error
	SweepAccounts(ctx context.Context, age time.Duration) error

	OrderErasure(ctx context.Context, userID string) (_ erasure.Erasure, matches int, _ error)
	Erasures(ctx context.Context, limit int) ([]erasure.Erasure, error)
	Flush(ctx context.Context) error
	Erase(ctx context.Context, e erasure.Erasure, live []string) error
	FinishErasure(ctx context.Context, e erasure.Erasure) (waitsFor string, _ error)
}

// Match is one that runs on this node. A method that reports false could not enter it, since it is stuck.
type Match interface {
	// Users are all whom the match names. Of a stuck match, they are those that it last named.
	Users(ctx context.Context) (userIDs []string, playing bool)
	// Expel removes a user and frees their seat.
	Expel(ctx context.Context, userID, why string) bool
	// Forget is Expel, after which the match no longer names the user.
	Forget(ctx context.Context, e erasure.Erasure) bool
}

// Options are all that Accounts needs.
type Options struct {
	Store   Store
	Matches func() map[string]Match // By key.
	Quotas  *Quotas
	// TokenLife is how long a session's token lasts, and so how long a banned user may hold one.
	TokenLife time.Duration
	Log       telemetry.Log
	OnError   func(error)
}

// Accounts keeps banned and deleted users out of a node, and erases them. It is safe for concurrent use.
type Accounts struct {
	options Options

	mu sync.RWMutex
	// barred lasts as long as the node, since a socket can outlive its token.
	barred map[digest]standing

	// Only the poll uses these.
	polledAt, sweptAt time.Time
	expulsionsDue     int
}

// digest names a user whose id may have been forgotten.
type digest [sha256.Size]byte

func digestOf(userID string) digest { return sha256.Sum256([]byte(userID)) }

type standing uint8

const (
	welcome standing = iota
	banned
	deleted
)

var explanations = [...]string{banned: "this account is banned", deleted: "this account has been deleted"}

// Open learns of those who are barred already.
func Open(ctx context.Context, options Options) (*Accounts, error) {
	a := &Accounts{options: options, barred: map[digest]standing{}}
	a.polledAt = time.Now().Add(-a.memory())
	return a, a.read(ctx)
}

func (a *Accounts) memory() time.Duration { return max(minMemory, a.options.TokenLife) }

// Run does the chores until ctx ends. Erasing has a goroutine of its own, so that it never delays a ban.
func (a *Accounts) Run(ctx context.Context) {
	var chores sync.WaitGroup
	for _, chore := range []func(context.Context) error{a.poll, a.eraseWaiting} {
		chores.Go(func() {
			for failing := false; sleep(ctx, pollInterval); {
				err := a.try(ctx, chore)
				if err != nil && !failing && ctx.Err() == nil {
					a.options.OnError(err)
				}
				failing = err != nil
			}
		})
	}
	chores.Wait()
}

// try makes a panic fail one round. An erasure is stored, so it would otherwise kill every node in turn.
func (a *Accounts) try(ctx context.Context, chore func(context.Context) error) (err error) {
	defer telemetry.Recover(&err, a.options.Log)
	return chore(ctx)
}

// Check says why a user may do nothing. A session that never had an account passes.
func (a *Accounts) Check(userID string) *wire.Refusal {
	if s := a.standingOf(userID); s != welcome {
		return wire.Refuse(wire.Removed, "%s", explanations[s])
	}
	return nil
}

func (a *Accounts) standingOf(userID string) standing {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.barred[digestOf(userID)]
}

func (a *Accounts) poll(ctx context.Context) error {
	err := errors.Join(a.options.Quotas.chargeDisk(ctx, a.options.Store), a.read(ctx))
	if a.expulsionsDue > 0 && a.expel(ctx) {
		a.expulsionsDue--
	}
	if err == nil && time.Since(a.sweptAt) >= sweepInterval {
		a.sweptAt = time.Now()
		err = a.options.Store.SweepAccounts(ctx, a.memory())
	}
	return err
}

func (a *Accounts) read(ctx context.Context) error {
	began := time.Now()
	changed, err := a.options.Store.Accounts(ctx, began.Sub(a.polledAt)+pollOverlap)
	if err != nil {
		return err
	}
	a.polledAt = began
	a.options.Quotas.review(changed)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, account := range changed {
		who, now := digest(account.Digest), welcome
		if account.Deleted {
			now = deleted
		} else if account.Banned {
			now = banned
		}
		if now == welcome {
			delete(a.barred, who)
		} else if a.barred[who] != now {
			// The second is for a join that had just passed its Check.
			a.barred[who], a.expulsionsDue = now, 2
		}
	}
	return nil
}

// expel takes the barred out of every match, and reports whether it is through.
func (a *Accounts) expel(ctx context.Context) (through bool) {
	through = true
	for _, m := range a.matches {
		userIDs, _ := m.Users(ctx)
		for _, userID := range userIDs {
			s := a.standingOf(userID)
			if s != welcome && !m.Expel(ctx, userID, explanations[s]) {
				through = false
			} else if s == deleted {
				// The others may have finished this erasure while this node was frozen.
				_, _, err := a.options.Store.OrderErasure(ctx, userID)
				through = through && err == nil
			}
		}
	}
	return through
}

// matches goes through the live ones in the order of their keys.
func (a *Accounts) matches(yield func(string, Match) bool) {
	byKey := a.options.Matches()
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if !yield(key, byKey[key]) {
			return
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
