// Bots starts a private server with the ballbattle plugin, plays a round, and prints the leaderboard.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
)

const (
	example  = "examples/ballbattle"
	botCount = 8
)

func main() {
	seconds := flag.Int("seconds", 15, "the length of the round, from 1 to 60")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *seconds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ballbattle:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, seconds int) error {
	if seconds < 1 || seconds > 60 {
		return fmt.Errorf("-seconds is %d; a round lasts from 1 to 60", seconds)
	}
	server, err := startServer(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()

	users := make([]*client.Client, botCount)
	for i := range users {
		device := fmt.Sprint("ballbattle-bot-", i)
		if users[i], err = client.Authenticate(ctx, client.Server{Addresses: []string{server.URL()}}, device); err != nil {
			return err
		}
	}
	fmt.Printf("%d bots play for %d seconds\n", botCount, seconds)
	if err := playRound(ctx, users, seconds); err != nil {
		return err
	}
	return printLeaderboard(ctx, server.URL(), users[0])
}

func startServer(ctx context.Context) (*devserver.Server, error) {
	root, err := devserver.Root()
	if err != nil {
		return nil, err
	}
	return devserver.Start(ctx, devserver.Options{
		Plugins:  []string{filepath.Join(root, example)},
		Env:      map[string]string{"DOUKI_PRESETS": filepath.Join(root, example, "presets.yml"), "DOUKI_CLIENT_CONFIG": "presets"},
		Progress: os.Stderr,
	})
}

func playRound(ctx context.Context, users []*client.Client, seconds int) error {
	ref, err := users[0].Create(ctx, fmt.Sprintf(`{"preset": "ballbattle", "tags": {"seconds": "%d"}}`, seconds))
	if err != nil {
		return err
	}
	bots, ctx := errgroup.WithContext(ctx)
	for _, user := range users {
		bots.Go(func() error { return play(ctx, user, ref) })
	}
	return bots.Wait()
}
