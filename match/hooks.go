package match

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"
)

// FloodGuard is a BeforeRt hook for MatchDataSend. It makes a flooding socket wait, so that the others' messages
// still fit in the match's queue. It drops nothing, and leaves alone the sockets that are in no Douki match.
// DOUKI_HOOKS=flood_guard registers it; a hook of your own can call it.
func (n *Node) FloodGuard(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, in *rtapi.Envelope) (*rtapi.Envelope, error) {
	sessionID, _ := ctx.Value(runtime.RUNTIME_CTX_SESSION_ID).(string)
	n.transport.Guard.Wait(ctx, sessionID)
	return in, nil
}

// MatchmakerMatched makes a match for users whose matchmaker property `douki` names the same preset, and returns
// its id. If none of them names one, it returns "". DOUKI_HOOKS=matchmaker registers it; a hook of your own can call it.
func (n *Node) MatchmakerMatched(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, entries []runtime.MatchmakerEntry) (matchID string, err error) {
	return n.api.Matched(ctx, entries)
}
