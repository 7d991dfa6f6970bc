package match

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

const (
	// resultTimeout ends the context that one match's result callbacks share.
	resultTimeout = time.Minute
	// maxResultCalls is how many matches' callbacks run at once.
	maxResultCalls = 64
)

// Outcome is how a match ended `finished`.
type Outcome struct {
	Key  string
	Game string
	Tags map[string]string
	// Result is what the majority reported, or what the rules, the referee or server code gave.
	Result []byte
	// ByRules is set if the rules gave the Result. Players can end any lockstep match by their own reports,
	// also one that has rules, so check this before trusting a Result as the server's.
	ByRules bool
	// Players are, in slot order, all who played in a lockstep match, or those seated at the end of another.
	Players []*wire.Player
	// Origin is who made the match: "client", "matchmaker" or "server". Players can have a rematch of any, which is a client's.
	Origin string
}

// ResultFunc receives an Outcome. An error that it returns is logged.
type ResultFunc func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, outcome Outcome) error

// copyOutcome shares nothing with the room, which goes on while the callbacks run.
func (m *instance) copyOutcome(from *room.Outcome) Outcome {
	c := m.room.Config
	outcome := Outcome{Key: m.key, Game: c.Game, Tags: maps.Clone(c.Tags), Result: slices.Clone(from.Result), ByRules: from.ByRules, Origin: m.room.Origin()}
	for _, player := range from.Players {
		outcome.Players = append(outcome.Players, proto.CloneOf(player))
	}
	return outcome
}

func (m *instance) announce(outcome Outcome) {
	_ = m.node.resultCalls.Acquire(context.Background(), 1) // It fails only when its context ends.
	defer m.node.resultCalls.Release(1)
	ctx, cancel := context.WithTimeout(context.Background(), resultTimeout)
	defer cancel()
	for _, receive := range m.node.onResult {
		err := func() (err error) {
			defer recoverInto(&err, m.logger)
			return receive(ctx, m.logger, m.node.db, m.node.nk, outcome)
		}()
		if err != nil {
			m.logger.Error("Douki's result callback failed: %v", err)
		}
	}
}
