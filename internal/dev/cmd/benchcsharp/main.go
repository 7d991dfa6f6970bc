// Command benchcsharp measures what the C# client allocates on the game's thread in a steady frame, against a real Nakama.
// Frames.cs describes the frame. It runs on Mono, or on .NET 8 with CSHARP_RUNTIME=dotnet.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
)

func main() {
	seconds := flag.Int("seconds", 30, "how long to measure, after as long to warm up")
	flag.Parse()
	if err := run(*seconds); err != nil {
		fmt.Fprintln(os.Stderr, "benchcsharp:", err)
		os.Exit(1)
	}
}

func run(seconds int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	plugin, err := devserver.BuildPlugin(ctx, "./internal/dev/e2e/testdata/worldgames")
	if err != nil {
		return err
	}
	server, err := devserver.Start(ctx, devserver.Options{Plugins: []string{plugin}, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer server.Stop()
	sources := []string{"internal/dev/cmd/benchcsharp/*.cs", "internal/dev/skirmish/*.cs", "internal/dev/skirmish/generated/*.cs", "internal/dev/stall/generated/*.cs"}
	cmd, err := mono.Command(ctx, sources, server.URL(), strconv.Itoa(seconds), "1")
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
