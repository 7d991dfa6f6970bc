package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/load"
)

const (
	// maxBots is about as many ports as one address has for sockets to one server.
	maxBots = 25000
	// benchWarmUp keeps the traffic of the joins out of the report.
	benchWarmUp  = time.Second
	progressStep = 100 * time.Millisecond
)

type benchCommand struct {
	Config    string        `arg:"" default:"hybrid" help:"A preset's name, or a config as a JSON object; ${default} if not given."`
	Matches   int           `default:"1" help:"How many matches to fill."`
	Players   int           `placeholder:"N" help:"Bots in each match; its max_players if not given."`
	Duration  time.Duration `default:"10s" help:"How long to measure, such as 30s or 5m."`
	Every     int           `default:"1" help:"Each bot acts on one tick in this many."`
	UDP       bool          `name:"udp" help:"Play by UDP."`
	JSON      bool          `name:"json" help:"Print the report as JSON."`
	Server    string        `env:"DOUKI_SERVER" default:"http://127.0.0.1:7350" placeholder:"URL" help:"Nakama's API address; ${default} if not given."`
	ServerKey string        `env:"DOUKI_SERVER_KEY" placeholder:"KEY" help:"Nakama's socket.server_key; Nakama's default if not given."`
}

func (cmd benchCommand) Run(ctx context.Context, c *console) error {
	address, err := serverFlags{Server: cmd.Server}.address()
	if err != nil {
		return err
	}
	plan, err := cmd.plan()
	if err != nil {
		return err
	}
	crowd, err := gather(ctx, c, load.NewUsers(address, strings.TrimSpace(cmd.ServerKey)), plan)
	if err != nil {
		return err
	}
	defer crowd.Close()
	watch(ctx, c, crowd, "warming up", benchWarmUp)
	crowd.Window()
	if whole := watch(ctx, c, crowd, "playing", cmd.Duration); !whole {
		c.note("stopped early; the report covers the time so far")
	}
	window := crowd.Window()
	report := newBenchReport(plan, window, crowd.Drain(context.WithoutCancel(ctx)))
	if err := report.print(c, cmd.JSON); err != nil {
		return err
	}
	if cmd.UDP && report.OnUDP < plan.Matches*plan.Players {
		c.note("warning: only %s ended on UDP; the others fell back to the socket", count(report.OnUDP, "bot"))
	}
	if report.Lost+report.Dropped > 0 {
		return verdict{errors.New(strings.TrimSpace(fmt.Sprintf("lost %s and %s. %s", count(report.Lost, "input"), count(report.Dropped, "client"), report.Cause)))}
	}
	return nil
}

func (cmd benchCommand) plan() (load.Plan, error) {
	text := strings.Trim(cmd.Config, "\ufeff \t\r\n")
	settings := map[string]any{}
	if !strings.HasPrefix(text, "{") {
		settings["preset"] = text
	} else if err := json.Unmarshal([]byte(text), &settings); err != nil {
		return load.Plan{}, fmt.Errorf("the config is not JSON: %w", err)
	}
	if cmd.Players == 0 {
		data, _ := json.Marshal(settings) // It came from JSON.
		match, err := parser.BuiltinPresets().Parse(data)
		if err != nil {
			return load.Plan{}, fmt.Errorf("%w; for a preset that only the server knows, give --players", err)
		}
		cmd.Players = match.MaxPlayers
	}
	return load.Plan{Matches: cmd.Matches, Players: cmd.Players, Open: load.Find(settings), IdleTicks: cmd.Every - 1, WebSocket: true, UDP: cmd.UDP}, cmd.checkSizes()
}

func (cmd benchCommand) checkSizes() error {
	switch {
	case cmd.Matches < 1 || cmd.Players < 1 || cmd.Matches > maxBots/cmd.Players:
		return fmt.Errorf("--matches %d with --players %d: each must be at least 1, for at most %d bots in all", cmd.Matches, cmd.Players, maxBots)
	case cmd.Duration < time.Second:
		return fmt.Errorf("--duration: %v is too short to measure; give at least 1s", cmd.Duration)
	case cmd.Every < 1:
		return fmt.Errorf("--every: %d is not a number of ticks; give 1 or more", cmd.Every)
	}
	return nil
}

// gather signs the bots in, and seats them.
func gather(ctx context.Context, c *console, users *load.Users, plan load.Plan) (*load.Crowd, error) {
	bots := plan.Matches * plan.Players
	advance, finish := showProgress(c, "seating bots", 2*bots)
	defer finish()
	if _, err := users.SignIn(ctx, bots, advance); err != nil {
		return nil, fmt.Errorf("%w; check --server and --server-key", err)
	}
	plan.Joined = advance
	return load.Start(ctx, users, plan)
}

// watch lets the bots play, and reports whether they did for all that time.
func watch(ctx context.Context, c *console, crowd *load.Crowd, title string, length time.Duration) (whole bool) {
	advance, finish := showProgress(c, title, int(length/progressStep))
	defer finish()
	for steps, end := time.Tick(progressStep), time.After(length); ; advance() {
		select {
		case <-end:
			return true
		case <-ctx.Done():
			return false
		case <-crowd.Deserted():
			return false
		case <-steps:
		}
	}
}

// showProgress draws a bar on a terminal, and writes one line anywhere else. A bar that cannot be drawn harms nothing.
func showProgress(c *console, title string, steps int) (advance, finish func()) {
	if file, ok := c.errors.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(file), progressbar.OptionSetDescription(title),
				progressbar.OptionThrottle(progressStep), progressbar.OptionClearOnFinish())
			return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
		}
	}
	c.note("%s", title)
	return func() {}, func() {}
}
