// Tug is a lockstep game for two terminals: a tug of war, in which Enter pulls the rope.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/tug/generated"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func main() {
	address := flag.String("server", "http://127.0.0.1:7350", "Nakama's API address")
	flag.Parse()
	log.SetFlags(0)
	match, err := join(context.Background(), *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Waiting for another player")
	err = play(match, readPresses())
	match.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func join(ctx context.Context, address string) (*client.Match, error) {
	user, err := client.Authenticate(ctx, client.Server{Addresses: []string{address}}, rand.Text())
	if err != nil {
		return nil, err
	}
	ref, err := user.Find(ctx, `{"preset": "rts", "tags": {"game": "tug"}}`)
	if err != nil {
		return nil, err
	}
	return user.Join(ctx, ref, client.JoinOptions{})
}

func readPresses() chan struct{} {
	presses := make(chan struct{}, 1)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			presses <- struct{}{}
		}
	}()
	return presses
}

func play(match *client.Match, presses <-chan struct{}) error {
	game := new(tug)
	runner, err := client.NewRunner(match, func(start *wire.Start) smooth.Game {
		game.Dice.Seed = start.Seed
		fmt.Println("Press Enter to pull")
		return game
	}, client.RunnerOptions{Confirmed: func(turn *wire.Turn, state []byte) {
		var agreed tug // With rollback, game itself would be ahead of this turn.
		if agreed.Load(state) != nil || len(turn.Inputs) == 0 {
			return
		}
		fmt.Printf("turn %d: the rope is at %d\n", turn.Turn, agreed.Rope)
		if winner := agreed.winner(); winner != "" {
			_ = match.Send(&wire.Result{Data: []byte(winner)}) // It fails only once the match has closed.
		}
	}})
	if err != nil {
		return err
	}
	for began, frames := time.Now(), time.Tick(time.Second/60); ; <-frames {
		select {
		case <-presses:
			_ = runner.Queue(generated.Pull{}.Op()) // A press is lost if 1,024 are waiting.
		default:
		}
		events, err := runner.Update(time.Since(began))
		if err != nil {
			return err
		}
		for _, event := range events {
			switch e := event.(type) {
			case *wire.End:
				fmt.Printf("Match %s: %s, won by %q\n", match.Welcome().Key, e.Reason, e.Result)
			case client.Status:
				if e.State == client.Closed {
					return e.Err
				}
			}
		}
	}
}
