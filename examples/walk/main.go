// Walk joins a world, paces east and west, and prints what a game would draw.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func main() {
	address := flag.String("server", "http://127.0.0.1:7350", "Nakama's API address")
	config := flag.String("config", `{"preset": "mmo", "world": {"spawns": [[0, 0]]}}`, "the config of the match to find")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *address, *config); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address, config string) error {
	user, err := client.Authenticate(ctx, client.Server{Addresses: []string{address}}, rand.Text())
	if err != nil {
		return err
	}
	ref, err := user.Find(ctx, config)
	if err != nil {
		return err
	}
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	defer match.Close()
	return walk(match)
}

func walk(match *client.Match) error {
	view, err := client.NewWorldView(match, client.WorldViewOptions{})
	if err != nil {
		return err
	}
	began, printed := time.Now(), time.Duration(0)
	for ; ; time.Sleep(time.Second / 60) {
		now := time.Since(began)
		for _, event := range view.Update(now) {
			switch e := event.(type) {
			case *wire.End:
				fmt.Printf("%s: %s\n", e.Reason, e.Result)
			case client.Status:
				if e.State == client.Closed {
					return e.Err
				}
			}
		}
		if now%(6*time.Second) < 3*time.Second {
			view.Steer(1, 0)
		} else {
			view.Steer(-1, 0)
		}
		if own, entered := view.Own(); entered && now-printed >= time.Second/2 {
			printed = now
			draw(own, view.Entities())
		}
	}
}

func draw(own smooth.Entity, view []smooth.Entity) {
	fmt.Printf("me (%.0f, %.0f)", own.X, own.Y)
	for _, e := range view {
		if e.ID != own.ID {
			fmt.Printf("; entity %d of kind %d (%.0f, %.0f)", e.ID, e.Kind, e.X, e.Y)
		}
	}
	fmt.Println()
}
