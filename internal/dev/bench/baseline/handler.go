package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/pace"
	"github.com/douki/douki/wire"
)

// lobbySeconds is how long a match waits for its first player.
const lobbySeconds = 10

// A loop is all that one baseline does differently from another. It runs once a tick, from when the match is full.
type loop func(dispatcher runtime.MatchDispatcher, messages []runtime.MatchData)

// table is the state of a match. It greets players as Douki does, so that the bots cannot tell them apart.
type table struct {
	config  config.Match
	label   string
	players []runtime.Presence // By slot, from 1.
	slots   map[string]uint32  // By session id.
	present int
	loop    loop
}

type handler struct {
	begin func(*table, runtime.MatchDispatcher) loop
}

func handlerOf(begin func(*table, runtime.MatchDispatcher) loop) func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule) (runtime.Match, error) {
	return func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule) (runtime.Match, error) {
		return handler{begin}, nil
	}
}

// send reaches everyone if the audience is nil. It fails only once the match has stopped.
func send(dispatcher runtime.MatchDispatcher, op wire.Op, message proto.Message, audience []runtime.Presence) {
	_ = dispatcher.BroadcastMessage(int64(op), wire.Protobuf.Marshal(message), audience, nil, true)
}

func (handler) MatchInit(_ context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, params map[string]any) (state any, tickRate int, label string) {
	text, _ := params["config"].(string)
	c, err := parser.BuiltinPresets().Parse([]byte(text))
	if err != nil {
		logger.Error("no baseline match: %v", err)
		return nil, 1, ""
	}
	t := &table{config: c, label: c.Label("", config.Status{}), slots: map[string]uint32{}}
	return t, pace.LoopRate(c), t.label
}

func (handler) MatchJoinAttempt(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, _ runtime.Presence, _ map[string]string) (any, bool, string) {
	return state, state.(*table).loop == nil, "already_started"
}

func (h handler) MatchJoin(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	t := state.(*table)
	for _, p := range presences {
		t.players = append(t.players, p)
		t.present++
		slot := uint32(len(t.players))
		t.slots[p.GetSessionId()] = slot
		send(dispatcher, wire.OpWelcome, &wire.Welcome{Slot: slot, Entity: slot, Label: t.label}, []runtime.Presence{p})
	}
	if t.loop == nil && t.present >= t.config.MinPlayers {
		send(dispatcher, wire.OpStart, new(wire.Start), nil)
		t.loop = h.begin(t, dispatcher)
	}
	return t
}

func (handler) MatchLeave(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, presences []runtime.Presence) any {
	state.(*table).present -= len(presences)
	return state
}

func (handler) MatchLoop(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, dispatcher runtime.MatchDispatcher, tick int64, state any, messages []runtime.MatchData) any {
	t := state.(*table)
	if t.present == 0 && (len(t.players) > 0 || tick > int64(lobbySeconds*t.config.TickRate)) {
		return nil
	}
	if t.loop != nil {
		t.loop(dispatcher, messages)
	}
	return t
}

func (handler) MatchTerminate(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, runtime.MatchDispatcher, int64, any, int) any {
	return nil
}

func (handler) MatchSignal(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, _ runtime.MatchDispatcher, _ int64, state any, _ string) (any, string) {
	return state, ""
}
