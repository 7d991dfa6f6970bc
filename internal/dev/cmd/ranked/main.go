// Ranked is `make ranked`. It starts a server with the ranked example and its referee, and lets bots play.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/ranked"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ranked:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	data, err := os.MkdirTemp("", "douki-ranked-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	options, err := ranked.ServerOptions()
	if err != nil {
		return err
	}
	options.Progress = os.Stderr
	server, err := devserver.Start(ctx, options)
	if err != nil {
		return err
	}
	defer server.Stop()

	worker, err := ranked.Worker(ctx, data, server)
	if err != nil {
		return err
	}
	bots, err := ranked.Bots(ctx, data, server)
	if err != nil {
		return err
	}
	worker.Stderr, bots.Stdout, bots.Stderr = os.Stderr, os.Stdout, os.Stderr
	if err := worker.Start(); err != nil {
		return err
	}
	defer worker.Process.Kill() //nolint:errcheck // It may have exited.
	if err := bots.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = bots.Process.Kill() })()
	return bots.Wait()
}
