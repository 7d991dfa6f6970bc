// Command run is `make run`: a development server, until Ctrl-C. It reads PORT, DATA and DATABASE_URL
// from the environment.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/douki/douki/internal/devserver"
)

const parentPollInterval = 200 * time.Millisecond

func main() {
	// Signals stay caught to the end: a second Ctrl-C must not cut the orderly stop short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	orphaned, cancel := context.WithCancel(ctx)
	go whenOrphaned(cancel)
	if err := run(orphaned); err != nil && orphaned.Err() == nil {
		fmt.Fprintln(os.Stderr, "douki:", err)
		os.Exit(1)
	}
	stop()
}

func run(ctx context.Context) error {
	options, err := readOptions()
	if err != nil {
		return err
	}
	server, err := devserver.Start(ctx, options)
	if err != nil {
		return err
	}
	defer server.Stop()
	fmt.Printf("\nDouki is ready: API %s, playground %s/douki/playground/, console %s (admin, password). Ctrl-C stops it.\n\n",
		server.URL(), server.URL(), server.ConsoleURL())
	return server.Wait(ctx)
}

func readOptions() (devserver.Options, error) {
	options := devserver.Options{
		Data:        cmp.Or(os.Getenv("DATA"), ".data"),
		DatabaseURL: strings.TrimSpace(os.Getenv("DATABASE_URL")),
		Output:      os.Stdout,
		Progress:    os.Stdout,
	}
	text := cmp.Or(strings.TrimSpace(os.Getenv("PORT")), "7350")
	port, err := strconv.Atoi(text)
	if err != nil || port <= 0 {
		return options, fmt.Errorf("PORT: %q is not a port; use a number such as 7350", text)
	}
	options.Port = port
	// Not every shell expands the tilde of DATA=~/game.
	if rest, ok := strings.CutPrefix(options.Data, "~/"); ok {
		home, err := os.UserHomeDir()
		options.Data = filepath.Join(home, rest)
		return options, err
	}
	return options, nil
}

// whenOrphaned calls stop once make has gone, which is the only sign of a make that was killed outright.
func whenOrphaned(stop func()) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(parentPollInterval)
	}
	stop()
}
