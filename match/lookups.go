package match

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// One user's resumes and replay pages, each of which is a query. The burst covers the longest replay.
const (
	lookupsPerSecond = 10
	lookupBurst      = 300
)

type lookupLimiter struct {
	mu     sync.Mutex
	byUser map[string]*rate.Limiter
}

// lookUp decodes a request that names a match, charges it to its caller, and returns the key.
func (n *Node) lookUp(c call, request interface{ key() (string, error) }) (string, error) {
	if err := c.decode(request); err != nil {
		return "", err
	}
	if c.userID != "" && !n.lookups.allow(c.userID) {
		return "", failure(resourceExhausted, "more than %d resumes and replay pages a second; slow down", lookupsPerSecond)
	}
	return request.key()
}

func (l *lookupLimiter) allow(userID string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byUser == nil {
		l.byUser = map[string]*rate.Limiter{}
	}
	if l.byUser[userID] == nil {
		l.byUser[userID] = rate.NewLimiter(lookupsPerSecond, lookupBurst)
	}
	return l.byUser[userID].Allow()
}

// forgetIdle drops the users whose whole burst is back.
func (l *lookupLimiter) forgetIdle(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.byUser, func(_ string, limiter *rate.Limiter) bool { return limiter.TokensAt(now) >= lookupBurst })
}
