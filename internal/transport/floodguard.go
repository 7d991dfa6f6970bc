package transport

import (
	"context"
	"sync"

	"golang.org/x/time/rate"
)

// The guard lets more through than the protocol allows, so that the match can still answer `rate_limited`,
// but less in one pass of the slowest loop than Nakama's default input queue of 128 holds.
const (
	guardedMessagesPerSecond = 400
	guardedBurst             = 64
)

// FloodGuard paces each socket that is in one of Douki's matches. It goes by session alone, because
// Nakama accepts many spellings of one match id.
type FloodGuard struct {
	mu        sync.RWMutex
	bySession map[string]*guarded
}

type guarded struct {
	*rate.Limiter
	matches int
}

// Wait holds up a session that is sending too fast, until it may go on or ctx ends.
func (g *FloodGuard) Wait(ctx context.Context, sessionID string) {
	g.mu.RLock()
	socket := g.bySession[sessionID]
	g.mu.RUnlock()
	if socket != nil {
		_ = socket.Wait(ctx) // It fails only when the socket has closed.
	}
}

func (g *FloodGuard) watch(sessionID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bySession == nil {
		g.bySession = map[string]*guarded{}
	}
	if g.bySession[sessionID] == nil {
		g.bySession[sessionID] = &guarded{Limiter: rate.NewLimiter(guardedMessagesPerSecond, guardedBurst)}
	}
	g.bySession[sessionID].matches++
}

func (g *FloodGuard) unwatch(sessionID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bySession[sessionID].matches--; g.bySession[sessionID].matches == 0 {
		delete(g.bySession, sessionID)
	}
}
