package match

import (
	"context"
	"database/sql"
	"sync"

	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/time/rate"
)

// The guard lets more through than the protocol allows, so that the match can still answer `rate_limited`,
// but less in one pass of the slowest loop than Nakama's default input queue of 128 holds.
const (
	guardedMessagesPerSecond = 400
	guardedBurst             = 64
)

// floodGuard paces each socket that is in one of Douki's matches. It goes by session alone, because
// Nakama accepts many spellings of one match id.
type floodGuard struct {
	mu        sync.RWMutex
	bySession map[string]*guarded
}

type guarded struct {
	*rate.Limiter
	matches int
}

// FloodGuard is a BeforeRt hook for MatchDataSend. It makes a flooding socket wait, so that the others' messages
// still fit in the match's queue. It drops nothing, and leaves alone the sockets that are in no Douki match.
// DOUKI_HOOKS=flood_guard registers it; a hook of your own can call it.
func (n *Node) FloodGuard(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, in *rtapi.Envelope) (*rtapi.Envelope, error) {
	sessionID, _ := ctx.Value(runtime.RUNTIME_CTX_SESSION_ID).(string)
	n.guard.mu.RLock()
	socket := n.guard.bySession[sessionID]
	n.guard.mu.RUnlock()
	if socket != nil {
		_ = socket.Wait(ctx) // It fails only when the socket has closed.
	}
	return in, nil
}

func (g *floodGuard) watch(sessionID string) {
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

func (g *floodGuard) unwatch(sessionID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bySession[sessionID].matches--; g.bySession[sessionID].matches == 0 {
		delete(g.bySession, sessionID)
	}
}
