package client

import (
	"context"
	"fmt"
	"time"

	"github.com/douki/douki/sync/walls"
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

// ground fetches the walls of the map that the match is on.
type ground struct {
	source  mapSource
	name    string
	walls   *walls.Map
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
		g.walls = fetched.walls
		return true, nil
	default:
		return false, nil
	}
}
