// Bots fills a match of the royale example, and prints its kill feed.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

func main() {
	server := flag.String("server", "http://127.0.0.1:7350", "the server's address")
	count := flag.Int("bots", 6, "how many of the six seats to take")
	flag.Parse()
	bots, ctx := errgroup.WithContext(context.Background())
	for i := range *count {
		bots.Go(func() error { return play(ctx, *server, i == 0) })
	}
	if err := bots.Wait(); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context, server string, narrates bool) error {
	user, err := client.Authenticate(ctx, client.Server{Addresses: []string{server}}, rand.Text())
	if err != nil {
		return err
	}
	island, err := user.Map(ctx, "island")
	if err != nil {
		return err
	}
	ref, err := user.Find(ctx, `{"preset": "royale"}`)
	if err != nil {
		return err
	}
	m, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	defer m.Close()
	defer context.AfterFunc(ctx, m.Close)()
	for event := range m.Events() {
		switch e := event.(type) {
		case *wire.World:
			act(m, island, e.Tick)
		case *wire.Event:
			if fall := new(generated.Fall); narrates && client.Decode(e, fall) {
				fmt.Println(fall.Name, "fell to", fall.Cause)
			}
		case *wire.KillCam:
			if killCam, err := client.NewKillCamPlayback(e); err == nil { // A game would give it to a WorldView.
				fmt.Printf("slot %d sees ticks %d to %d as slot %d did\n", m.Welcome().Slot, killCam.First(), killCam.Last(), e.Slot)
			}
		case *wire.End:
			if narrates {
				fmt.Printf("%s: %s\n", e.Reason, e.Result)
			}
			return nil
		}
	}
	return m.Err()
}

// act runs for the middle, and shoots at an enemy who is in the open. A send fails only once the match has closed.
func act(m *client.Match, island *walls.Map, tick uint32) {
	view := m.View()
	i := slices.IndexFunc(view, func(e *wire.Entity) bool { return e.Id == m.Welcome().Entity })
	if i < 0 {
		return
	}
	self := view[i]
	sin, cos := math.Sincos(math.Atan2(float64(1600-self.Y), float64(1600-self.X)) + math.Sin(float64(tick)/20+float64(self.Slot)))
	_ = m.Send(&wire.Steer{Seq: tick, Dx: int32(1000 * cos), Dy: int32(1000 * sin)})
	if f := new(generated.Fighter); f.Decode(self.State) == nil && f.Health == 40 && f.Medkits > 0 {
		_ = m.Send(&wire.Command{Id: tick, Name: &generated.Commands.Heal.Name})
	}
	for _, e := range view {
		_, covered := island.Cast(aoi.Point{X: self.X, Y: self.Y}, aoi.Point{X: e.X, Y: e.Y}, 0, 0)
		if e.Slot != 0 && (e.Slot+1)/2 != (self.Slot+1)/2 && !covered {
			_ = m.Send(&wire.Hit{Id: tick, Other: e.Id, Tick: tick, Dx: e.X - self.X, Dy: e.Y - self.Y})
			return
		}
	}
}
