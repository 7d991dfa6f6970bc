package registry

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// sweepInterval is how often the users whose whole burst is back are forgotten.
const sweepInterval = 10 * time.Second

// UserRates gives every user the same rate, each apart from the others.
type UserRates struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	byUser  map[string]*rate.Limiter
	sweptAt time.Time
}

// NewUserRates lets a user act burst times at once, and perSecond times a second after that.
func NewUserRates(perSecond float64, burst int) *UserRates {
	return &UserRates{perSecond: rate.Limit(perSecond), burst: burst, byUser: map[string]*rate.Limiter{}}
}

// Allow charges the user for one act, if their rate has room for it.
func (r *UserRates) Allow(userID string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.sweptAt) >= sweepInterval {
		r.sweptAt = now
		maps.DeleteFunc(r.byUser, func(_ string, limiter *rate.Limiter) bool { return limiter.TokensAt(now) >= float64(r.burst) })
	}
	if r.byUser[userID] == nil {
		r.byUser[userID] = rate.NewLimiter(r.perSecond, r.burst)
	}
	return r.byUser[userID].Allow()
}
