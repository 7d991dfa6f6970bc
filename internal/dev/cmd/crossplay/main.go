// Crossplay is `make crossplay`. It fails unless the Go, TypeScript and C# players end with the same checksum.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/douki/douki/internal/dev/crossplay"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/skirmish"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "crossplay:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	first, err := devserver.Start(ctx, devserver.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer first.Stop()
	second, err := devserver.Start(ctx, devserver.Options{DatabaseURL: first.DatabaseURL()})
	if err != nil {
		return err
	}
	defer second.Stop()
	players, err := crossplay.Run(ctx, [2]*devserver.Server{first, second}, os.Stderr)
	if err != nil {
		return err
	}
	out := log.New(os.Stdout, "", 0)
	for _, p := range players {
		if p.UDPTurns > 0 {
			fmt.Fprintf(os.Stderr, "%s played %d of %d turns on UDP\n", p.Language, p.UDPTurns, len(p.Checksums))
		}
	}
	for _, p := range players {
		if checksum, ok := p.Checksum(); ok {
			word := p.Game
			if word == skirmish.Tag {
				word = "checksum"
			}
			out.Printf("%s %s %08x", word, p.Language, checksum)
		}
	}
	return crossplay.Check(players)
}
