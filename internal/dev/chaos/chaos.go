// Package chaos plays durable matches and zones on two real nodes with default clients, while it does its worst to the nodes,
// the database and the sockets.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/devserver"
)

// Options size a run.
type Options struct {
	// Matches have two players in Go by WebSocket, one in Go by UDP, and one in TypeScript. One in five also has one in C#,
	// which is on UDP in every other match.
	Matches int
	// Length is how long faults keep coming. Each kind comes at least once.
	Length time.Duration
	Log    io.Writer
}

// Result is what the players saw.
type Result struct {
	bot.Tally
	Ledger
	Commands
	Recount
	Clients int
	// DeployPause is the longest wait for a turn that began during a graceful stop.
	DeployPause time.Duration
	// ReplayHoles counts the matches whose replay is not whole.
	ReplayHoles, FindsRefused int
}

// Err says whether any promise was broken.
func (r Result) Err() error {
	if r.ClientsLost+r.OpsLost+r.OpsDropped+r.Diverged > 0 || r.Ops == 0 {
		return fmt.Errorf("players came to harm: %+v", r.Tally)
	}
	if r.GoldDuplicated+r.GoldLost+r.TradersLost+r.WalletError+r.CharactersStranded > 0 || r.Hops == 0 || r.Payments == 0 {
		return fmt.Errorf("traders came to harm: %+v", r.Ledger)
	}
	if r.CommandsLost+r.CommandsRunTwice > 0 || r.CommandsRun == 0 {
		return fmt.Errorf("commands to workers came to harm: %+v", r.Commands)
	}
	if r.RatingsWrong > 0 || r.Duels == 0 {
		return fmt.Errorf("ratings came to harm: %+v", r.Recount)
	}
	if r.ReplayHoles+r.FindsRefused > 0 {
		return fmt.Errorf("%d replays have holes, and %d finds were refused", r.ReplayHoles, r.FindsRefused)
	}
	return nil
}

// Run starts the nodes and the crowd, and stops them again.
func Run(ctx context.Context, options Options) (result Result, err error) {
	s := &storm{log: options.Log}
	scratch, err := os.MkdirTemp("", "douki-chaos-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(scratch)
	if s.database, err = startDatabase(ctx, scratch); err != nil {
		return result, err
	}
	defer s.database.stop()
	var stop func()
	if s.nodes, stop, err = startNodes(ctx, s.database.url(), options.Log); err != nil {
		return result, err
	}
	defer stop()
	if err := s.recordReplay(ctx); err != nil {
		return result, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.crews, err = hire(ctx, s.nodes, scratch, options.Log); err != nil {
		return result, err
	}
	if s.crowd, err = gather(ctx, s.nodes, options.Matches, scratch); err != nil {
		return result, err
	}
	traders, err := openMarket(ctx, s.nodes, 2+options.Matches/2)
	if err != nil {
		return result, err
	}
	duels, err := openLadder(ctx, s.nodes)
	if err != nil {
		return result, err
	}
	stormErr := s.rage(ctx, options.Length)
	recount, ladderErr := duels.close(ctx, s.database.url())
	commands := s.crews.dismiss()
	reports, err := s.crowd.disperse(cancel)
	for _, report := range reports {
		if report.Lost != "" {
			_, _ = fmt.Fprintf(options.Log, "A %s client of match %s was lost: %s\n", report.Client, report.Key, report.Lost)
		}
		if report.Dropped > 0 {
			_, _ = fmt.Fprintf(options.Log, "A %s client of match %s gave up on %d ops\n", report.Client, report.Key, report.Dropped)
		}
	}
	for _, name := range []string{"Go", "TypeScript", "C#"} {
		theirs := slices.DeleteFunc(slices.Clone(reports), func(r bot.Report) bool { return r.Client != name })
		_, _ = fmt.Fprintf(options.Log, "The longest pause of a %s client in a deploy: %v\n", name, s.longestDeployPause(theirs))
	}
	holes, replayErr := s.countHoles(ctx, reports)
	ledger, marketErr := traders.close(ctx)
	result = Result{bot.Count(reports), ledger, commands, recount, len(reports), s.longestDeployPause(reports), holes, s.findsRefused}
	return result, errors.Join(stormErr, ladderErr, err, replayErr, marketErr)
}

// startNodes gives two that share a database, and have the gold example's zones. With no URL, the first starts one.
func startNodes(ctx context.Context, databaseURL string, log io.Writer) (nodes [2]*devserver.Server, stop func(), err error) {
	root, err := devserver.Root()
	if err != nil {
		return nodes, nil, err
	}
	example := filepath.Join(root, goldExample)
	options := devserver.Options{Plugins: []string{example}, Env: map[string]string{"DOUKI_PRESETS": filepath.Join(example, "presets.yml")}, Progress: log}
	if options.Env["DOUKI_PRESETS"], err = withDuel(options.Env["DOUKI_PRESETS"], filepath.Join(root, ".build")); err != nil {
		return nodes, nil, err
	}
	options.DatabaseURL = databaseURL
	if nodes[0], err = devserver.Start(ctx, options); err != nil {
		return nodes, nil, err
	}
	options.DatabaseURL = nodes[0].DatabaseURL()
	if nodes[1], err = devserver.Start(ctx, options); err != nil {
		nodes[0].Stop()
		return nodes, nil, err
	}
	return nodes, func() { nodes[1].Stop(); nodes[0].Stop() }, nil
}
