package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/transport"
)

const (
	// handlerName is the module name that nk.MatchCreate takes.
	handlerName = "douki"
	// Its parameters are a config from server code, or the key of a match that the node has prepared.
	labelParam    = "label"
	preparedParam = "prepared"
)

// handler is the runtime.Match that Nakama calls. Its state is a *loop.
type handler struct{ node *Node }

// loop is a match under Nakama's goroutine.
type loop struct {
	match   *cluster.Match
	sockets *transport.Sockets
}

// String is what Nakama's console shows as the match's state, in place of the seed, the secret and the log.
func (l *loop) String() string { return "Douki match " + l.match.Key }

func loopOf(state any, dispatcher runtime.MatchDispatcher) *loop {
	l := state.(*loop)
	l.sockets.Attach(dispatcher)
	return l
}

// launch has Nakama call MatchInit for a prepared match.
func (n *Node) launch(ctx context.Context, key string) error {
	_, err := n.nakama.nk.MatchCreate(ctx, handlerName, map[string]any{preparedParam: key})
	return err
}

func (h handler) MatchInit(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, params map[string]any) (state any, loopRate int, label string) {
	m, err := h.matchFor(ctx, params)
	if err == nil {
		id, _ := ctx.Value(runtime.RUNTIME_CTX_MATCH_ID).(string)
		own := nakamaLog{logger.WithField("key", m.Key)}
		sockets := transport.New(&h.node.transport, id, own)
		if err = h.node.cluster.Local.Start(ctx, m, id, own, sockets); err == nil {
			return &loop{m, sockets}, m.LoopRate(), m.Label()
		}
	}
	// MatchInit cannot return an error. With no state, MatchCreate fails, and the log says why.
	logger.Error("Douki made no match: %v", err)
	return nil, 1, ""
}

func (h handler) matchFor(ctx context.Context, params map[string]any) (*cluster.Match, error) {
	if key, ok := params[preparedParam].(string); ok {
		return h.node.cluster.Local.Prepared(key)
	}
	text, isText := params[labelParam].(string)
	if given := params[labelParam]; !isText && given != nil {
		data, err := json.Marshal(given)
		if err != nil {
			return nil, err
		}
		text = string(data)
	}
	return h.node.api.Prepare(ctx, text)
}

func (handler) MatchLoop(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, messages []runtime.MatchData) any {
	l := loopOf(state, dispatcher)
	if finished := l.sockets.Pass(messages); finished && !l.match.IsKept() {
		return nil
	}
	return l
}

func (h handler) MatchJoinAttempt(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presence runtime.Presence, metadata map[string]string) (any, bool, string) {
	err := h.node.api.CheckJoin(callerOf(ctx), metadata)
	if err == nil {
		err = loopOf(state, dispatcher).sockets.Admit(presence, metadata)
	}
	if err != nil {
		return state, false, err.Error()
	}
	return state, true, ""
}

func (handler) MatchJoin(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	loopOf(state, dispatcher).sockets.Enter(presences)
	return state
}

func (handler) MatchLeave(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	loopOf(state, dispatcher).sockets.Leave(presences)
	return state
}

func (handler) MatchTerminate(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, graceSeconds int) any {
	state.(*loop).match.Terminate(time.Duration(graceSeconds) * time.Second)
	return state
}

func (h handler) MatchSignal(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, data string) (any, string) {
	return state, h.node.api.Signal(ctx, state.(*loop).match, data)
}
