package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/load"
)

// The workloads L and W.
const (
	lMatches, lPlayers, lTickRate     = 100, 10, 15
	wPlayers, wCellsAcross, wTickRate = 500, 20, 10
	wCellSize                         = 1000
)

// lockstepConfig is L's. It accepts very late inputs, so that a stall of the bots shows as latency and not as a loss.
func lockstepConfig(mode string, players int, durable bool) string {
	return fmt.Sprintf(`{"preset": "moba", "tick_rate": %d, "min_players": %d, "max_players": %[2]d, "durable": %t,
		"lockstep": {"mode": %q, "late_turns": 60, "kick_turns": 120}}`, lTickRate, players, durable, mode)
}

// worldConfig is W's, with an area in proportion to its players. Seats are not what limits the world, so
// the recordings use it for more players than a match may have.
func worldConfig(players, seats int) string {
	edge := int(wCellsAcross*wCellSize*math.Sqrt(float64(players)/wPlayers)) - 1
	return fmt.Sprintf(`{"preset": "mmo", "tick_rate": %d, "min_players": %d, "max_players": %[2]d,
		"world": {"authority": "client", "cell_size": %d, "bounds": [0, 0, %d, %[4]d]}}`, wTickRate, seats, wCellSize, edge)
}

// douki has each match made by one of its own players, since one user may own only so many.
func douki(name string, matches, players int, config string) *side {
	open := func(ctx context.Context, members []*client.Client) (string, error) {
		ref, err := members[0].Create(ctx, config)
		return ref.ID, err
	}
	return &side{name: name, plan: load.Plan{Matches: matches, Players: players, Open: open}}
}

// byWebSocket has a side play as Douki's clients do by default, on a server with the flood guard that production needs.
// Every other side that has no datagrams is on Nakama's socket.
func byWebSocket(d *side, tickRate int) *side {
	d.plan.WebSocket, d.guarded, d.tickRate = true, true, tickRate
	return d
}

// baseline is served by the baseline plugin's handler of that name.
func baseline(handler string, matches, players int, config string) *side {
	open := func(ctx context.Context, members []*client.Client) (string, error) {
		request, err := json.Marshal(map[string]string{"handler": handler, "config": config})
		if err != nil {
			return "", err
		}
		matchID, err := members[0].RPC(ctx, "bench_create", request)
		return string(matchID), err
	}
	return &side{name: handler, baseline: true, plan: load.Plan{Matches: matches, Players: players, Open: open}}
}
