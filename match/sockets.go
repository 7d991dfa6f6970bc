package match

import (
	"context"
	"fmt"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"
)

// notificationStream is Nakama's stream mode that holds all of one user's sockets.
const notificationStream = 0

// limitSockets hears of each new socket, and closes it if its user has too many. Each can have a join waiting in a match's
// queue, where Douki has no say, so one user could fill that. Unlike a hook, an event takes nothing from the studio's code.
func (n *Node) limitSockets(ctx context.Context, _ runtime.Logger, _ *api.Event) {
	nk, userID, most := n.nakama.nk, callerOf(ctx).UserID, n.cluster.MaxSockets()
	if open, err := nk.StreamCount(notificationStream, userID, "", ""); err != nil || open <= most {
		return
	}
	sessionID, _ := ctx.Value(runtime.RUNTIME_CTX_SESSION_ID).(string)
	node, _ := ctx.Value(runtime.RUNTIME_CTX_NODE).(string)
	why := &rtapi.Error{Code: int32(rtapi.Error_MATCH_JOIN_REJECTED), Message: fmt.Sprintf("rate_limited: a user may have %d sockets open", most)}
	// Both fail only for ids that are not Nakama's own.
	_ = nk.StreamSendRaw(notificationStream, userID, "", "", &rtapi.Envelope{Message: &rtapi.Envelope_Error{Error: why}}, []runtime.Presence{socket{id: sessionID, node: node}}, true)
	go func() { _ = nk.SessionDisconnect(context.Background(), sessionID) }() // It waits for the client's goodbye.
	nk.MetricsCounterAdd("douki_user_refusals", nil, 1)
}

// socket is as much of a presence as sending takes.
type socket struct {
	runtime.Presence
	id, node string
}

func (s socket) GetSessionId() string { return s.id }   //nolint:revive // Nakama's name.
func (s socket) GetNodeId() string    { return s.node } //nolint:revive // Nakama's name.
