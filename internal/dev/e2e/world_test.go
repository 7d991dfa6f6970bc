package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func TestWorldWithRules(t *testing.T) {
	plugin, err := devserver.BuildPlugin(t.Context(), "./internal/dev/e2e/testdata/worldgames")
	check(t, err)
	maps, err := filepath.Abs("../../../game/testdata/maps")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{plugin}, Env: map[string]string{"DOUKI_MAPS": maps}})

	t.Run("a panic ends its match alone", func(t *testing.T) {
		open := func() *client.Match {
			user := newUser(t, server.URL())
			match := join(t, user, create(t, user, `{"preset": "mmo", "game": "fragile"}`), client.JoinOptions{NoReconnect: true})
			await[*wire.World](t, match)
			return match
		}
		doomed, bystander := open(), open()
		check(t, doomed.Send(&wire.ClientEvent{Data: []byte("crash")}))
		if end := await[*wire.End](t, doomed); end.Reason != wire.EndError {
			t.Errorf("the match ended with %v", end)
		}
		check(t, bystander.Send(&wire.ClientEvent{Data: []byte("still here")}))
		await[*wire.Event](t, bystander)
		eventually(t, "the log has the panic's stack", func() bool { return strings.Contains(server.Log(), "AllowEvent") })
	})

	t.Run("500 players and 5,000 monsters", func(t *testing.T) {
		crowd := throng{players: 500, ticks: 30, config: `"preset": "mmo", "game": "horde"`}
		seen := 0
		for _, match := range crowd.walk(t, server) {
			seen += len(match.View())
		}
		// Nine of 400 cells hold 124 of the 5,500 on average, and those at the edges fewer.
		if mean := seen / crowd.players; mean < 80 || mean > 150 {
			t.Errorf("a player sees %d entities on average", mean)
		}
	})

	t.Run("TypeScript shops", func(t *testing.T) { shopsInTypeScript(t, server) })
	t.Run("C# shops", func(t *testing.T) { shopsInCSharp(t, server) })
	t.Run("a silent link", func(t *testing.T) { aRunnerStopsOnlyWhileTheirLinkIsSilent(t, server) })
	t.Run("bodies", func(t *testing.T) { aWolfComesThroughADoorAfterARestart(t, server) })
	t.Run("a command runs once", func(t *testing.T) { buysOnceThroughDropsAndARestart(t, server) })
}

func TestWorldOf200PlayersAt20Hz(t *testing.T) {
	// The speed makes each step whole units. With fractions, all may stand still on the tick that they turn.
	crowd := throng{players: 200, ticks: 40, config: `"preset": "mmo", "tick_rate": 20, "world": {"max_speed": 100, "cell_size": 10000, "spawns": [[5000, 5000]]}`}
	for _, match := range crowd.walk(t, sharedServer(t)) {
		if seen := len(match.View()); seen != crowd.players {
			t.Fatalf("slot %d sees %d of the crowd", match.Welcome().Slot, seen)
		}
	}
}

// throng is a match full of players who steer on every tick.
type throng struct {
	players, ticks int
	config         string
}

// walk returns once every player has had a World for each of enough ticks in a row.
func (c throng) walk(t *testing.T, server *devserver.Server) []*client.Match {
	ref := create(t, newUser(t, server.URL()), fmt.Sprintf(`{%s, "min_players": %d}`, c.config, c.players))
	matches := c.gather(t, server, ref)
	outcomes := make(chan error, c.players)
	for _, match := range matches {
		go func() {
			outcomes <- c.follow(match)
			for range match.Events() { // It stays, and keeps reading, until the slowest is through.
				continue
			}
		}()
	}
	ctx := soon(t)
	for done := range matches {
		select {
		case err := <-outcomes:
			check(t, err)
		case <-ctx.Done():
			t.Fatalf("only %d of %d players got their ticks", done, c.players)
		}
	}
	return matches
}

// gather joins all the players, one in 25 with JSON.
func (c throng) gather(t *testing.T, server *devserver.Server, ref client.Ref) []*client.Match {
	matches := make([]*client.Match, c.players)
	t.Cleanup(func() {
		for _, match := range slices.DeleteFunc(matches, func(m *client.Match) bool { return m == nil }) {
			match.Close()
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	var joins errgroup.Group
	joins.SetLimit(8)
	for i := range matches {
		joins.Go(func() error {
			options := client.JoinOptions{NoReconnect: true, Silence: patience}
			if i%25 == 0 {
				options.Encoding = wire.JSON
			}
			user, err := client.Authenticate(ctx, client.Server{Addresses: []string{server.URL()}}, rand.Text())
			if err == nil {
				matches[i], err = user.Join(ctx, ref, options)
			}
			return err
		})
	}
	check(t, joins.Wait())
	return matches
}

// follow walks to and fro. From its first answered Steer on, something in view moves on every tick.
func (c throng) follow(match *client.Match) error {
	slot, counted, lastTick := match.Welcome().Slot, 0, uint32(0)
	for event := range match.Events() {
		switch event := event.(type) {
		case *wire.World:
			if counted > 0 && event.Tick != lastTick+1 {
				return fmt.Errorf("slot %d got tick %d after %d", slot, event.Tick, lastTick)
			}
			if lastTick = event.Tick; event.Seq > 0 {
				counted++
			}
			if counted == c.ticks {
				return nil
			}
			sign := 1 - 2*int32((slot+event.Tick/10)%2)
			if err := match.Send(&wire.Steer{Seq: event.Tick, Dx: 800 * sign, Dy: 600 * sign}); err != nil {
				return err
			}
		case *wire.Refusal, *wire.End, *client.Fault, client.Status:
			return fmt.Errorf("slot %d got %T %v", slot, event, event)
		}
	}
	return fmt.Errorf("slot %d was closed", slot)
}
