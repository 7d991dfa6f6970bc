package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gorilla/websocket"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/devworker"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

// The workload G. Each player steers on every tick, and attacks once a second.
const (
	gMatches, gPlayers, gTickRate, gEdge = 100, 4, 20, 2000
	// gInGo is horde/presets.yml, for the rules in the plugin.
	gInGo = `{"preset": "mmo", "game": "horde", "tick_rate": 20, "max_players": 4,
		"world": {"bounds": [0, 0, 1999, 1999], "cell_size": 2000, "max_speed": 300}}`
	// gRounds keeps G's five sides within four minutes.
	gRounds = 3
	// The types of the messages of colyseus/horde.js.
	colyseusSteer, colyseusAttack = 1, 2
)

func horde(name, config string, udp bool) *side {
	d := douki(name, gMatches, gPlayers, config)
	d.tickRate, d.plan.UDP, d.plan.Command, d.plan.CommandTicks = gTickRate, udp, "Attack", gTickRate
	d.plan.WebSocket = !udp
	return d
}

// hired is a game and the worker that runs it now.
type hired struct {
	game   *devworker.Game
	worker *devworker.Worker
}

// replace starts a worker of a new version, activates that, and stops the last.
func (h *hired) replace(ctx context.Context, host *server, beforeActivating func()) error {
	if err := h.game.Edit(); err != nil {
		return err
	}
	next, err := h.game.Start(ctx, os.Stderr, host.URL())
	if err != nil {
		return err
	}
	last := h.worker
	beforeActivating()
	if h.worker, err = next, next.Activate(ctx); last != nil {
		err = errors.Join(err, pause(ctx, time.Second), last.Stop(syscall.SIGTERM))
	}
	return err
}

func (h *hired) side(name, language string, udp bool) *side {
	d := horde(name, fmt.Sprintf(`{"preset": "horde-%s"}`, language), udp)
	d.worker, d.jit = h.worker.Process.Pid, true
	return d
}

// rules plays G with its rules in Go, in TypeScript and in C#, and on Colyseus.
func (s *session) rules(ctx context.Context) error {
	if !s.wants("rules_vs_colyseus", "rules_vs_colyseus_csharp", "rules_vs_colyseus_socket", "worker_late", "worker_late_csharp") {
		return nil
	}
	host, err := s.lab.server(ctx, false)
	if err != nil {
		return err
	}
	scripts, err := s.lab.colyseus(ctx)
	if err != nil {
		return err
	}
	colyseus, err := scripts.horde()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "douki-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithCancel(ctx) // It ends the workers.
	defer cancel()
	var node, dotnet hired
	for language, h := range map[string]*hired{devworker.TypeScript: &node, devworker.CSharp: &dotnet} {
		if h.game, err = devworker.Prepare(ctx, "internal/dev/bench/horde", language, scratch); err != nil {
			return err
		}
		if language == devworker.TypeScript {
			h.game.Program[0] = scripts.node // The Node that runs Colyseus.
		}
		if err := h.replace(ctx, host, func() {}); err != nil {
			return err
		}
	}

	inGo, inNode, inDotnet := horde("go_udp", gInGo, true), node.side("typescript_udp", devworker.TypeScript, true), dotnet.side("csharp_udp", devworker.CSharp, true)
	bySocket := node.side("typescript_socket", devworker.TypeScript, false)
	sides := []*side{colyseus, inNode, inGo, inDotnet, bySocket}
	if err := s.measure(ctx, min(s.Rounds, gRounds), sides...); err != nil {
		return err
	}
	for i := 0; err == nil && s.Profiles != "" && i < len(sides); i++ {
		err = s.profile(ctx, sides[i])
	}
	s.printSides("G: 100 matches of 4 players and 50 monsters. The server's CPU includes its worker's", sides)
	s.record("rules_vs_colyseus", cpuRatio(inNode, colyseus))
	s.record("rules_vs_colyseus_csharp", cpuRatio(inDotnet, colyseus))
	s.record("rules_vs_colyseus_socket", cpuRatio(bySocket, colyseus))
	s.record("worker_late", inNode.series(p99Latency).Over(inGo.series(p99Latency)))
	s.record("worker_late_csharp", inDotnet.series(p99Latency).Over(inGo.series(p99Latency)))

	t := report.Table{{"Side", "Worker, cores", "Mean latency, ms", "p99 latency, ms", "Longest pause of a reload, ms"}}
	for _, d := range sides[1:] {
		var longest any = ""
		if h := map[*side]*hired{inNode: &node, inDotnet: &dotnet}[d]; h != nil && err == nil {
			longest, err = s.reloadPause(ctx, d, h)
		}
		t.Add(d.name, d.series(func(t trial) float64 { return t.worker }), d.series(meanLatency), d.series(p99Latency), longest)
	}
	s.printTable("Latency is from a command to the World after its reply", t)
	return err
}

// reloadPause is how late the latest World is, while a new worker takes all the matches over.
func (s *session) reloadPause(ctx context.Context, d *side, h *hired) (longest float64, _ error) {
	outcome, err := s.play(ctx, d, func(host *server, crowd *load.Crowd) error {
		defer func() { longest = crowd.Window().Lateness.Max }()
		return h.replace(ctx, host, func() { crowd.Window() })
	})
	s.noteLosses(d, outcome)
	return longest, err
}

// horde serves G on Colyseus.
func (c *scripts) horde() (*side, error) {
	g, err := parser.BuiltinPresets().Parse([]byte(gInGo))
	return &side{name: "colyseus", baseline: true, jit: true, tickRate: gTickRate, plan: load.Plan{Matches: gMatches, Players: gPlayers}, rival: &rival{
		command: func(ctx context.Context) (*exec.Cmd, error) {
			cmd := exec.CommandContext(ctx, c.node, filepath.Join(c.dir, "horde.js"))
			cmd.Env = append(cmd.Environ(), "NODE_ENV=production")
			return cmd, nil
		},
		join: func(ctx context.Context, address string, player int) (rivalBot, error) {
			conn, err := joinColyseus(ctx, address, "{}")
			at := aoi.Point{X: rand.Int32N(gEdge), Y: rand.Int32N(gEdge)}
			return &hordeBot{colyseusBot{Conn: conn, walker: load.NewWalker(g, at, uint64(player))}}, err
		},
	}}, err
}

type hordeBot struct{ colyseusBot }

func (b *hordeBot) act() (err error) {
	if rand.N(gTickRate) == 0 {
		err = b.WriteMessage(websocket.BinaryMessage, []byte{colyseusDataBytes, colyseusAttack, 0})
	}
	b.walker.Step()
	dx, dy := b.walker.Direction()
	b.out = binary.LittleEndian.AppendUint32(append(b.out[:0], colyseusDataBytes, colyseusSteer), uint32(dy)<<16|uint32(uint16(dx)))
	return errors.Join(err, b.WriteMessage(websocket.BinaryMessage, b.out))
}
