package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// mapRetry is the wait after a map could not be fetched.
const mapRetry = 2 * time.Second

type mapSource interface {
	Map(ctx context.Context, name string) (*walls.Map, error)
}

// Map is [Client.Map]. Closing the match cancels it.
func (m *Match) Map(ctx context.Context, name string) (*walls.Map, error) {
	if m.client == nil {
		return walls.New(nil) // A replay has no server to ask.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.ctx, cancel)()
	return m.client.Map(ctx, name)
}

// ground fetches the walls of the map that the match is on, and follows its doors.
type ground struct {
	source  mapSource
	name    string
	walls   *walls.Map
	open    []int32         // Doors may open before the walls have come.
	fetch   chan fetchedMap // Nil unless one is under way.
	retryAt time.Duration
}

type fetchedMap struct {
	walls *walls.Map
	err   error
}

func (g *ground) use(name string) {
	if name != g.name {
		*g = ground{source: g.source, name: name}
	}
}

func (g *ground) receive(update *wire.World) {
	if len(update.Opened)+len(update.Closed) == 0 {
		return
	}
	g.open = slices.DeleteFunc(g.open, func(door int32) bool {
		return slices.Contains(update.Closed, uint32(door)) || slices.Contains(update.Opened, uint32(door))
	})
	for _, door := range update.Opened {
		g.open = append(g.open, int32(door))
	}
	if g.walls != nil {
		g.walls = g.walls.WithOpen(g.open)
	}
}

// poll reports whether the walls have just come, or why they have not.
func (g *ground) poll(now time.Duration) (came bool, err error) {
	if g.fetch == nil && g.walls == nil && g.name != "" && g.source != nil && now >= g.retryAt {
		source, name, fetch := g.source, g.name, make(chan fetchedMap, 1)
		g.fetch = fetch
		go func() {
			m, err := source.Map(context.Background(), name)
			fetch <- fetchedMap{m, err}
		}()
	}
	select {
	case fetched := <-g.fetch:
		if g.fetch, g.retryAt = nil, now+mapRetry; fetched.err != nil {
			return false, fmt.Errorf("fetching the map %q: %w", g.name, fetched.err)
		}
		g.walls = fetched.walls.WithOpen(g.open)
		return true, nil
	default:
		return false, nil
	}
}
