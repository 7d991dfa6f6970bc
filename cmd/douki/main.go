// Command douki is Douki's command line, for games, replays, configs and running servers.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has a field for each command group. A command's Run may ask for a *console and a context.Context.
type commands struct {
	New      newCommand      `cmd:"" help:"Make a small game that runs."`
	Dev      devCommand      `cmd:"" help:"Run the game in this folder, and follow every edit."`
	Publish  publishCommand  `cmd:"" help:"Activate a version of a game, or go back one."`
	Generate generateCommand `cmd:"" help:"Write the types of a game.proto for Go, TypeScript and C#."`
	Replay   replayCommands  `cmd:"" help:"Fetch, read, compare and verify replays."`
	Config   configCommands  `cmd:"" help:"Check a match config, or write a server config."`
	Map      mapCommands     `cmd:"" help:"Work with Tiled maps."`
	Match    matchCommands   `cmd:"" help:"List, inspect and end running matches, and remove players."`
	Desync   desyncCommand   `cmd:"" help:"Show how the states of a match's desyncs differ."`
	Bench    benchCommand    `cmd:"" help:"Fill a server with bots, and report latency, bytes and losses."`
	Room     roomCommand     `cmd:"" help:"Run one match over a pipe, for a test of rules in TypeScript or C#."`
}

const description = `The command line of Douki, netcode for Nakama.

Exit codes: 0 for success; 1 when a check says no (replays differ, a replay or a config is refused, bots lose an input or a socket); 2 when the command could not do its work.`

const (
	exitNo      = 1
	exitTrouble = 2
)

// verdict is the error of a check that ran and said no.
type verdict struct{ error }

func main() {
	os.Exit(run(os.Args[1:], &console{in: os.Stdin, out: os.Stdout, errors: os.Stderr}))
}

func run(args []string, c *console) int {
	err := execute(args, c)
	if err == nil {
		return 0
	}
	c.note("%v", err)
	if _, ok := errors.AsType[verdict](err); ok {
		return exitNo
	}
	return exitTrouble
}

func execute(args []string, c *console) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	helped := false
	parser := kong.Must(new(commands), kong.Name("douki"), kong.Description(description),
		kong.Writers(c.out, io.Discard), kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.Bind(c))
	command, err := parser.Parse(args)
	if helped {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w; see --help", err)
	}

	// Only a command that takes a context catches Ctrl-C. Any other just dies of it.
	stop := func() {}
	defer func() { stop() }()
	if err := command.BindSingletonProvider(func() (ctx context.Context) {
		ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return ctx
	}); err != nil {
		return err
	}
	if err := command.Run(); err != nil {
		return err
	}
	return c.err
}
