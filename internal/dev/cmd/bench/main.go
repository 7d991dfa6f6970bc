// Command bench is `make bench`: it measures Douki beside its baselines, on servers of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/douki/douki/internal/dev/bench"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) == 2 && os.Args[1] == bench.BareLoop {
		return bench.ServeBare()
	}
	options := bench.Options{Out: os.Stdout, Progress: os.Stderr}
	only := flag.String("only", "", "measure only these, with commas between: "+strings.Join(bench.Names(), ", "))
	flag.IntVar(&options.Rounds, "rounds", 5, "how often each side of a pair is measured")
	flag.DurationVar(&options.Window, "window", 3*time.Second, "how long each measurement lasts")
	flag.StringVar(&options.Profiles, "profiles", "", "a `folder` for a CPU profile of the server under each side")
	flag.StringVar(&options.Chart, "chart", ".build/performance.svg", "the `file` for the chart")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; to pick figures, use -only", flag.Arg(0))
	}
	options.Only = strings.Fields(strings.ToLower(strings.ReplaceAll(*only, ",", " ")))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return bench.Run(ctx, options)
}
