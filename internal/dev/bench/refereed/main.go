// The plugin that the benchmarks load: Douki as it ships, a referee that does next to nothing, a herd of monsters, and G.
package main

import (
	"context"
	"database/sql"
	"encoding/binary"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/bench/horde"
	"github.com/douki/douki/match"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// counter adds up the bytes of all ops.
type counter struct{ bytes uint64 }

func (c *counter) Step(turn *wire.Turn) {
	for _, input := range turn.Inputs {
		for _, op := range input.Ops {
			c.bytes += uint64(len(op))
		}
	}
}

func (c *counter) Save() []byte           { return binary.BigEndian.AppendUint64(nil, c.bytes) }
func (c *counter) Result() ([]byte, bool) { return nil, false }

func (c *counter) Load(state []byte) error {
	_, err := binary.Decode(state, binary.BigEndian, &c.bytes)
	return err
}

// InitModule is what Nakama calls in every Go plugin at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer,
		match.WithReferee("counter", func(*wire.Start, string) smooth.Referee { return new(counter) }),
		match.WithGame("still", func() game.Rules { return new(still) }),
		match.WithGame("horde", func() game.Rules { return horde.Rules{} }),
		match.WithGame("herd", func() game.Rules { return new(herd) }))
	return err
}

// main never runs. It lets `go build ./...` and `go vet` treat the plugin like any other package.
func main() {}
