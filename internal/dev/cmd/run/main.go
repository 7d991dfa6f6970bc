// Command run is `make run`: a development server, until Ctrl-C. It reads PORT, DATA, DATABASE_URL,
// PLUGIN, PRESETS and the DOUKI_ settings from the environment. Its arguments name the settings typed after make.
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

	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/studio"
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
	addresses := "API " + server.URL()
	if playground := server.URL() + "/douki/playground/"; devserver.Answers(ctx, playground) {
		addresses += ", playground " + playground
	}
	addresses += ", inspector " + studio.Node{URL: server.URL(), HTTPKey: "defaulthttpkey"}.Inspector()
	fmt.Printf("\nDouki is ready: %s, console %s (admin, password). Ctrl-C stops it.\n\n", addresses, server.ConsoleURL())
	return server.Wait(ctx)
}

func readOptions() (devserver.Options, error) {
	options := devserver.Options{
		Data:        cmp.Or(readPath("DATA"), ".data"),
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
	if source := readPath("PLUGIN"); source != "" {
		options.Plugins = []string{source}
	}
	if options.Env, err = readSettings(os.Args[1:]); err != nil {
		return options, err
	}
	if presets := readPath("PRESETS"); presets != "" {
		if _, err := parser.LoadPresets(presets); err != nil {
			return options, fmt.Errorf("PRESETS: %w", err)
		}
		options.Env["DOUKI_PRESETS"], err = filepath.Abs(presets)
	}
	return options, err
}

// readSettings checks each setting, since Nakama would find a mistake only after the build.
// A name that was not typed and is no setting belongs to another program, such as the douki command.
func readSettings(typed []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, name := range append(operator.Names(), typed...) {
		if value, set := os.LookupEnv(name); set {
			if name == "DOUKI_MAPS" {
				value = readPath(name)
			}
			if err := operator.Check(name, value); err != nil {
				return nil, err
			}
			settings[name] = value
		}
	}
	return settings, nil
}

// readPath expands the tilde of DATA=~/game, which not every shell does.
func readPath(name string) string {
	path := os.Getenv(name)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// whenOrphaned calls stop once make has gone, which is the only sign of a make that was killed outright.
func whenOrphaned(stop func()) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(parentPollInterval)
	}
	stop()
}
