package accounts

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const (
	// catchUpBytes may be sent to a user at once, and catchUpBytesPerSecond after that.
	catchUpBytes          = 32_000_000
	catchUpBytesPerSecond = 1_000_000
	// catchUpStartBytes must be left for a catch-up to begin. Those under way may use them up.
	catchUpStartBytes = catchUpBytesPerSecond

	// diskPeriod is the time in which a user's share of the disk comes back.
	diskPeriod = 24 * time.Hour
	// chargeParts is how finely the database hears of a share's use, so that light players cost it no write.
	chargeParts = 1024
	// ZoneBytes is what a new zone counts as, since a zone outlasts the retention.
	ZoneBytes = 4 << 20

	// idleAfter is when a user who is in no match is forgotten, with what the database has not heard of.
	idleAfter = 10 * time.Minute
)

var (
	catchUpRate = limit.Rate{Burst: catchUpBytes, Interval: time.Second / catchUpBytesPerSecond}
	joinRate    = limit.Rate{Burst: 300, Interval: time.Second / 10}
)

// Limits are each user's.
type Limits struct {
	LogBytes  int // In the turn logs of a node's live matches.
	DiskBytes int // Stored in a day, by all nodes.
	Matches   int // Played or watched at once on a node.
}

// Quotas counts what each user has used. It is a [limit.Users], and safe for concurrent use.
type Quotas struct {
	limits Limits
	began  time.Time
	// anyFull spares every input the lock while no user has used a share up.
	anyFull atomic.Bool

	mu    sync.Mutex
	users map[string]*user
	// diskFull is until when each user who has used up their share of the disk must wait.
	diskFull map[digest]time.Duration
}

type user struct {
	logBytes, unchargedBytes, matches int
	catchUp, joins                    limit.Bucket
	awaitsCatchUp                     bool
	usedAt                            time.Duration
}

// NewQuotas makes those of an empty node.
func NewQuotas(limits Limits) *Quotas {
	return &Quotas{limits: limits, began: time.Now(), users: map[string]*user{}, diskFull: map[digest]time.Duration{}}
}

// lock gives a user's counts, and the time. The caller unlocks.
func (q *Quotas) lock(userID string) (*user, time.Duration) {
	q.mu.Lock()
	u := q.user(userID)
	return u, u.usedAt
}

func (q *Quotas) user(userID string) *user {
	u := q.users[userID]
	if u == nil {
		u = new(user)
		q.users[userID] = u
	}
	u.usedAt = time.Since(q.began)
	return u
}

// CheckJoin charges a user for a join, or says why not.
func (q *Quotas) CheckJoin(userID string) *wire.Refusal {
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	switch {
	case u.matches >= q.limits.Matches:
		return wire.Refuse(wire.RateLimited, "this user is in %d matches, which is the limit", q.limits.Matches)
	case !u.joins.Take(joinRate, now):
		return wire.Refuse(wire.RateLimited, "more than %d joins a second for one user; slow down", time.Second/joinRate.Interval)
	}
	return nil
}

// CheckLog says why a user may add no more to any turn log, and so may make no match.
func (q *Quotas) CheckLog(userID string) *wire.Refusal {
	if !q.anyFull.Load() {
		return nil
	}
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	switch {
	case u.logBytes >= q.limits.LogBytes:
		return wire.Refuse(wire.TooLarge, "this user's live matches hold %d KB of their turns, which is the limit for one user", q.limits.LogBytes>>10)
	case now < q.diskFull[digestOf(userID)]:
		return wire.Refuse(wire.TooLarge, "this user has stored %d MB of turns and zones in a day, which is the limit of DOUKI_USER_DISK_MB", q.limits.DiskBytes>>20)
	}
	return nil
}

// Stored counts bytes that a user has put on the disk outside any match.
func (q *Quotas) Stored(userID string, bytes int) {
	u, _ := q.lock(userID)
	defer q.mu.Unlock()
	u.unchargedBytes += bytes
}

// CheckCatchUp says why a user may begin no catch-up now.
func (q *Quotas) CheckCatchUp(userID string) *wire.Refusal {
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	if u.catchUp.Wait(catchUpRate, catchUpStartBytes, now) > 0 {
		return refuseCatchUp()
	}
	return nil
}

func refuseCatchUp() *wire.Refusal {
	return wire.Refuse(wire.RateLimited, "joins, resyncs and replays may send one user %d MB at once, and then %d MB a second; slow down",
		catchUpBytes/1_000_000, catchUpBytesPerSecond/1_000_000)
}

// MayCatchUp reports whether a catch-up that has begun may go on.
func (q *Quotas) MayCatchUp(userID string) bool {
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	return u.catchUp.Wait(catchUpRate, 0, now) == 0
}

// CaughtUp counts the bytes of a batch or a replay page.
func (q *Quotas) CaughtUp(userID string, bytes int) {
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	u.catchUp.Owe(catchUpRate, bytes, now)
}

// BeginPage charges a user for a replay page, until sent gives its real size. The server's own calls, with no user, are free.
// One caller for each user waits for the budget, so that a long replay slows down and does not fail. Any more are refused.
func (q *Quotas) BeginPage(ctx context.Context, userID string) (sent func(bytes int), _ *wire.Refusal) {
	if userID == "" {
		return func(int) {}, nil
	}
	u, now := q.lock(userID)
	defer q.mu.Unlock()
	if wait := u.catchUp.Wait(catchUpRate, 0, now); wait > 0 {
		if u.awaitsCatchUp {
			return nil, refuseCatchUp()
		}
		u.awaitsCatchUp = true
		q.mu.Unlock()
		waited := sleep(ctx, wait)
		q.mu.Lock()
		if u.awaitsCatchUp, now = false, now+wait; !waited {
			return nil, refuseCatchUp()
		}
	}
	u.catchUp.Owe(catchUpRate, store.PageBytes, now)
	return func(bytes int) { q.CaughtUp(userID, bytes-store.PageBytes) }, nil
}

// chargeDisk tells the database of those who have stored enough to matter. A charge that fails is
// not repeated, since it may have been committed.
func (q *Quotas) chargeDisk(ctx context.Context, to Store) error {
	var userIDs []string
	var debts []float64
	q.mu.Lock()
	for _, userID := range slices.Sorted(q.owing) {
		u := q.users[userID]
		userIDs, debts = append(userIDs, userID), append(debts, diskPeriod.Seconds()*float64(u.unchargedBytes)/float64(q.limits.DiskBytes))
		u.unchargedBytes = 0
	}
	q.mu.Unlock()
	if len(userIDs) == 0 {
		return nil
	}
	return to.ChargeDisk(ctx, userIDs, debts)
}

func (q *Quotas) owing(yield func(string) bool) {
	for userID, u := range q.users {
		if u.unchargedBytes > q.limits.DiskBytes/chargeParts && !yield(userID) {
			return
		}
	}
}

// review takes the database's news, and forgets what no longer matters.
func (q *Quotas) review(changed []store.Account) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Since(q.began)
	for _, account := range changed {
		q.diskFull[digest(account.Digest)] = now + time.Duration(account.DiskDebtSec*float64(time.Second)) - diskPeriod
	}
	maps.DeleteFunc(q.diskFull, func(_ digest, until time.Duration) bool { return until <= now })
	anyFull := len(q.diskFull) > 0
	for userID, u := range q.users {
		anyFull = anyFull || u.logBytes >= q.limits.LogBytes
		if u.logBytes == 0 && u.matches == 0 && now-u.usedAt >= idleAfter {
			delete(q.users, userID)
		}
	}
	q.anyFull.Store(anyFull)
}
