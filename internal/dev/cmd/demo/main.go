// Demo starts a server, lets bots play a short hybrid match on it, and fails if their checksums differ.
// It reads PORT, DATA and DATABASE_URL as `make run` does, but by default takes a free port and a
// temporary folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
)

const (
	botCount    = 3
	lastTurn    = 50
	playTimeout = time.Minute

	// The bots start in a row of cells, and walk out of each other's sight and back.
	matchConfig = `{"preset": "hybrid", "min_players": 3, "max_players": 3,
		"world": {"cell_size": 200, "spawns": [[-100, 100], [100, 100], [300, 100]]}}`
)

// out keeps whole the lines that bots print at the same moment.
var out = log.New(os.Stdout, "", 0)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	options := devserver.Options{Data: os.Getenv("DATA"), DatabaseURL: os.Getenv("DATABASE_URL"), Progress: os.Stderr}
	if port := strings.TrimSpace(os.Getenv("PORT")); port != "" {
		var err error
		if options.Port, err = strconv.Atoi(port); err != nil {
			return fmt.Errorf("PORT is %q; give a number such as 7350", port)
		}
	}
	server, err := devserver.Start(ctx, options)
	if err != nil {
		return err
	}
	defer server.Stop()

	ctx, cancel := context.WithTimeout(ctx, playTimeout)
	defer cancel()
	checksums, err := play(ctx, client.Server{Addresses: []string{server.URL()}})
	if err != nil {
		return err
	}
	return compare(checksums)
}

// play gives each bot's checksum after the last turn.
func play(ctx context.Context, server client.Server) ([]uint32, error) {
	var ref client.Ref
	bots := make([]*bot, botCount)
	for i := range bots {
		user, err := client.Authenticate(ctx, server, fmt.Sprint("douki-demo-bot-", i+1))
		if err == nil && i == 0 {
			ref, err = user.Create(ctx, matchConfig)
		}
		if err == nil {
			bots[i], err = join(ctx, user, ref)
		}
		if err != nil {
			return nil, err
		}
		defer bots[i].match.Close()
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range bots {
		group.Go(func() error { return b.play(ctx) })
	}
	err := group.Wait()
	var checksums []uint32
	for _, b := range bots {
		checksums = append(checksums, b.checksum)
	}
	return checksums, err
}

func compare(checksums []uint32) (err error) {
	for i, checksum := range checksums {
		out.Printf("bot %d: checksum %08x after turn %d", i+1, checksum, lastTurn)
		if checksum != checksums[0] {
			err = fmt.Errorf("the checksums of bots 1 and %d differ", i+1)
		}
	}
	if err == nil {
		out.Print("All checksums agree.")
	}
	return err
}
