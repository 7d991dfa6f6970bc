package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// handler is the runtime.Match that Nakama calls. Its state is an *instance.
type handler struct{ node *Node }

func (h handler) MatchInit(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, params map[string]any) (state any, loopRate int, label string) {
	m, err := h.instanceFor(ctx, params)
	if err == nil {
		label = m.room.View().Label()
		if err = m.open(ctx, logger); err != nil {
			h.node.retire(m)
		}
	}
	if err != nil {
		// MatchInit cannot return an error. With no state, MatchCreate fails, and the log says why.
		logger.Error("Douki made no match: %v", err)
		return nil, 1, ""
	}
	loopRate = room.LoopRate(m.config)
	h.node.beats.await(loopRate, m.room.Found)
	return m, loopRate, label
}

// instanceFor returns the match that an RPC prepared, or makes one from the label that server code passed.
func (h handler) instanceFor(ctx context.Context, params map[string]any) (*instance, error) {
	if key, ok := params["prepared"].(string); ok {
		if m := h.node.prepared.Get(key); h.node.prepared.Remove(key, m) {
			return m, nil
		}
		return nil, errors.New(`pass the config as "label"`)
	}
	text, isText := params["label"].(string)
	if given := params["label"]; !isText && given != nil {
		data, err := json.Marshal(given)
		if err != nil {
			return nil, err
		}
		text = string(data)
	}
	config, err := h.node.settings.Presets.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	identity := newIdentity(config)
	identity.ByServer = true
	return h.node.prepareNew(ctx, identity, registry.Origin{})
}

func (handler) MatchLoop(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, messages []runtime.MatchData) any {
	m := state.(*instance)
	if done := m.pass(dispatcher, messages); done {
		return nil
	}
	return m
}

func (handler) MatchJoinAttempt(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presence runtime.Presence, metadata map[string]string) (any, bool, string) {
	m := state.(*instance)
	if isRefereeSession(ctx) && !strings.EqualFold(strings.TrimSpace(metadata["role"]), "referee") {
		return m, false, wire.Refuse(wire.NotInvited, "a referee's session can only join its match as the referee").Error()
	}
	admitted, reason := false, "the match has failed"
	m.run(dispatcher, func() {
		if refusal := m.sockets.Admit(presence, metadata); refusal != nil {
			reason = refusal.Error()
			return
		}
		admitted, reason = true, ""
		m.summary.expect(m.room.View(), presence.GetUserId())
	})
	return m, admitted, reason
}

func (handler) MatchJoin(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	m := state.(*instance)
	m.run(dispatcher, func() { m.sockets.Enter(presences) })
	return m
}

func (handler) MatchLeave(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	m := state.(*instance)
	m.run(dispatcher, func() { m.sockets.Leave(presences) })
	return m
}

func (handler) MatchTerminate(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, _ int) any {
	m := state.(*instance)
	if !m.node.stopping.Swap(true) {
		go m.node.cluster.announce(context.Background())
	}
	m.run(dispatcher, m.room.Shutdown)
	return m
}

func (handler) MatchSignal(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, data string) (any, string) {
	m := state.(*instance)
	return m, m.signal(dispatcher, data)
}
