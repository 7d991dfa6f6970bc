package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/ballbattle/generated"
	"github.com/douki/douki/wire"
)

// play steers one ball until the round ends.
func play(ctx context.Context, user *client.Client, ref client.Ref) error {
	m, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	defer m.Close()
	defer context.AfterFunc(ctx, m.Close)()
	for event := range m.Events() {
		switch event := event.(type) {
		case *wire.World:
			dx, dy := direction(m.Welcome().Entity, m.View())
			// The match may have closed with its End still queued behind this World.
			if err := m.Send(&wire.Steer{Seq: event.Tick, Dx: dx, Dy: dy}); err != nil && !errors.Is(err, client.ErrClosed) {
				return err
			}
		case *wire.End:
			if event.Reason != wire.EndFinished {
				return fmt.Errorf("the round ended with %s: %s", event.Reason, event.Message)
			}
			return nil
		}
	}
	return errors.Join(errors.New("a bot's match closed before its end"), ctx.Err())
}

// direction is drawn to the smaller things in view and pushed from the larger, most by the nearest.
func direction(own uint32, view []*wire.Entity) (dx, dy int32) {
	i := slices.IndexFunc(view, func(e *wire.Entity) bool { return e.Id == own })
	if i < 0 {
		return 0, 0
	}
	self := view[i]
	var x, y float64
	for _, e := range view {
		towardsX, towardsY := float64(e.X-self.X), float64(e.Y-self.Y)
		pull := math.Sqrt(mass(e)) / math.Pow(1+math.Hypot(towardsX, towardsY), 4)
		if mass(e) >= mass(self) {
			pull = -pull
		}
		x, y = x+pull*towardsX, y+pull*towardsY
	}
	sin, cos := math.Sincos(math.Atan2(y, x))
	return int32(1000 * cos), int32(1000 * sin)
}

func mass(e *wire.Entity) float64 {
	switch state := generated.New(generated.Schema.Kind(e.Kind)).(type) {
	case *generated.Ball:
		_ = state.Decode(e.State) // The server wrote it.
		return float64(state.Mass)
	case *generated.Monster:
		return 100
	}
	return 1
}
