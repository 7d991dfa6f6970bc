// Walk joins a world under server authority, paces east and west, and prints what a game would draw.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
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
	terms, err := readTerms(match.Welcome())
	if err != nil {
		return err
	}
	return walk(match, terms)
}

// readTerms takes what prediction needs from the match's label.
func readTerms(welcome *wire.Welcome) (smooth.SteerConfig, error) {
	var label struct {
		TickRate int `json:"tick_rate"`
		World    struct {
			Authority string
			MaxSpeed  int32 `json:"max_speed"`
			Bounds    [4]int32
		}
	}
	err := json.Unmarshal([]byte(welcome.Label), &label)
	if err == nil && label.World.Authority != "server" {
		err = errors.New("-config: the match needs a world under server authority, as in the preset mmo")
	}
	return smooth.SteerConfig{
		Entity:   wire.EntityID(welcome.Entity),
		TickRate: label.TickRate,
		MaxSpeed: label.World.MaxSpeed,
		Bounds:   label.World.Bounds,
		Easing:   smooth.DefaultEasing(),
	}, err
}

func walk(match *client.Match, terms smooth.SteerConfig) error {
	self := smooth.NewSteerPredictor(terms)
	buffer, others := smooth.NewBuffer(terms.TickRate), new(smooth.Interpolator)
	frames, turnAround := time.Tick(time.Second/2), time.Tick(3*time.Second)
	began, dx := time.Now(), int32(1000)
	now := func() time.Duration { return time.Since(began) }
	steer := func() { _ = match.Send(self.Steer(dx, 0, now())) } // It fails only once the match has closed.
	for {
		select {
		case event, open := <-match.Events():
			if !open {
				return match.Err()
			}
			switch e := event.(type) {
			case *wire.Start:
				steer()
			case *wire.World:
				buffer.Arrived(e.Tick, now())
				others.Receive(e)
				self.Receive(e, now())
			case *wire.Correction:
				self.Correct(e, now())
			case *wire.End:
				fmt.Printf("%s: %s\n", e.Reason, e.Result)
			}
		case <-turnAround:
			dx = -dx
			steer()
		case <-frames:
			if at, entered := self.At(now()); entered {
				draw(terms.Entity, at, others.At(buffer.Tick(now())))
			}
		}
	}
}

func draw(own wire.EntityID, at smooth.Point, view []smooth.Entity) {
	fmt.Printf("me (%.0f, %.0f)", at.X, at.Y)
	for _, e := range view {
		if e.ID != own {
			fmt.Printf("; entity %d of kind %d (%.0f, %.0f)", e.ID, e.Kind, e.X, e.Y)
		}
	}
	fmt.Println()
}
