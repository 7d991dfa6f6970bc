// Chaos is `make chaos`. It fails if a client or an op is lost, a player diverges, the gold does not add up,
// a command to a worker is lost or run twice, a replay has a hole, or a find is refused.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/douki/douki/internal/dev/chaos"
)

func main() {
	options := chaos.Options{Log: os.Stderr}
	flag.IntVar(&options.Matches, "matches", 50, "how many matches, of four or five players each")
	flag.DurationVar(&options.Length, "for", 3*time.Minute, "how long faults keep coming")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	result, err := chaos.Run(ctx, options)
	stop()
	if out := log.New(os.Stdout, "", 0); result.Clients > 0 {
		out.Printf("%d clients queued %d ops, and traders made %d hops.", result.Clients, result.Ops, result.Hops)
		out.Printf("Workers ran %d commands, and %d of them were killed, frozen or replaced.", result.CommandsRun, result.WorkersLost)
		out.Print("figure clients_lost ", result.ClientsLost)
		out.Print("figure ops_lost ", result.OpsLost+result.OpsDropped)
		out.Print("figure diverged ", result.Diverged)
		out.Print("figure gold_duplicated ", result.GoldDuplicated)
		out.Print("figure gold_lost ", result.GoldLost)
		out.Print("figure wallet_error ", result.WalletError)
		out.Print("figure characters_stranded ", result.CharactersStranded)
		out.Print("figure commands_lost ", result.CommandsLost)
		out.Print("figure commands_run_twice ", result.CommandsRunTwice)
		out.Printf("%d duels from the queue were rated.", result.Duels)
		out.Print("figure ratings_wrong ", result.RatingsWrong)
		out.Print("figure replay_holes ", result.ReplayHoles)
		out.Print("figure finds_refused ", result.FindsRefused)
		out.Print("figure deploy_pause_ms ", result.DeployPause.Milliseconds())
	}
	if err = cmp.Or(err, result.Err()); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}
