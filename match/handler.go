package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/room"
)

// handler is the runtime.Match that Nakama calls. Its state is an *instance.
type handler struct{ node *Node }

func (h handler) MatchInit(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, params map[string]any) (state any, loopRate int, label string) {
	m, err := h.instanceFor(params)
	if err == nil {
		label = m.room.Label()
		err = m.open(ctx, logger)
	}
	if err != nil {
		// MatchInit cannot return an error. With no state, MatchCreate fails, and the log says why.
		logger.Error("Douki made no match: %v", err)
		return nil, 1, ""
	}
	return m, room.LoopRate(m.room.Config), label
}

// instanceFor returns the match that an RPC prepared, or makes one from the label that server code passed.
func (h handler) instanceFor(params map[string]any) (*instance, error) {
	if key, ok := params["prepared"].(string); ok {
		if m := h.node.takePrepared(key); m != nil {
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
	return h.node.prepare(newIdentity(config))
}

func (handler) MatchLoop(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, messages []runtime.MatchData) any {
	m := state.(*instance)
	began := time.Now()
	m.run(dispatcher, func() {
		for _, message := range messages {
			m.receive(message, began)
		}
		m.receiveUDP(began)
		m.dropLeavers(func(*socket) bool { return true })
		m.room.Tick()
	})
	if done := m.endPass(began); done {
		return nil
	}
	return m
}

func (handler) MatchJoinAttempt(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presence runtime.Presence, metadata map[string]string) (any, bool, string) {
	m := state.(*instance)
	admitted, reason := false, "the match has failed"
	m.run(dispatcher, func() {
		// This join may need a leaver's place. Other players wait for the loop, which has their last messages.
		m.dropLeavers(func(s *socket) bool { return s.userID == presence.GetUserId() || !m.room.IsPlaying(s.client) })
		admitted, reason = m.admit(presence, metadata)
	})
	return m, admitted, reason
}

func (handler) MatchJoin(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	m := state.(*instance)
	m.run(dispatcher, func() {
		for _, presence := range presences {
			m.listed[presence.GetSessionId()] = true
			if s := m.sockets[presence.GetSessionId()]; s != nil {
				m.room.Enter(s.client)
			}
		}
	})
	return m
}

// MatchLeave only takes note. What the leavers sent last is still in Nakama's queue, until the next MatchLoop.
func (handler) MatchLeave(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	m := state.(*instance)
	m.run(dispatcher, func() {
		for _, presence := range presences {
			delete(m.listed, presence.GetSessionId())
			if s := m.sockets[presence.GetSessionId()]; s != nil {
				m.leavers = append(m.leavers, s)
			}
		}
	})
	return m
}

func (handler) MatchTerminate(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, _ int) any {
	m := state.(*instance)
	m.run(dispatcher, func() {
		m.terminating = true
		m.room.Shutdown()
	})
	return m
}

// MatchSignal is unused: its queue holds ten, so the RPCs take the match's lock instead.
func (handler) MatchSignal(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, _ string) (any, string) {
	return state, ""
}
