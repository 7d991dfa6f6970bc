package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire/worker"
)

const (
	// migrateTimeout is short, since a character is migrated on its zone's loop.
	migrateTimeout = time.Second
	// workerPoll is how often a request that has no worker looks for one.
	workerPoll = 50 * time.Millisecond
)

// Version is one version of a game on this node, with its workers. It is a host.Published.
type Version struct {
	*content
	hub *Hub
	// workers is replaced under the hub's lock, and never changed.
	workers atomic.Pointer[[]*connection]
}

func (v *Version) connections() []*connection {
	if list := v.workers.Load(); list != nil {
		return *list
	}
	return nil
}

// Version is the hash of the game.
func (v *Version) Version() string { return v.version }

// Schema is the game's.
func (v *Version) Schema() *declared.Schema { return v.schema }

// Hooks are those that its rules have.
func (v *Version) Hooks() []worker.Hook { return v.hooks }

// Map gives nil unless the game has one of that name.
func (v *Version) Map(name string) *world.Map { return v.maps[name] }

// Presets are the game's own.
func (v *Version) Presets() parser.Presets { return v.presets }

// Maps are the game's own.
func (v *Version) Maps() tiled.Maps { return v.maps }

// Start is never called: a match sends that to a worker.
func (*Version) Start(*game.Match) {}

// HasWorker reports whether this node has one.
func (v *Version) HasWorker() bool { return len(v.connections()) > 0 }

// IsInDevelopment reports whether the node is a developer's.
func (v *Version) IsInDevelopment() bool { return v.hub.Development }

// Successor is the game's active version, if that is another and this node has a worker of it.
func (v *Version) Successor() host.Published {
	if active := v.hub.published.Load().active[v.game]; active != nil && active != v && active.HasWorker() {
		return active
	}
	return nil
}

// idlest prefers a worker that answers.
func (v *Version) idlest() (best *connection) {
	for _, c := range v.connections() {
		if best == nil || c.burden() < best.burden() {
			best = c
		}
	}
	return best
}

// Hire gives a line to the worker with the fewest matches, or nil if there is none.
func (v *Version) Hire(employer host.Employer) host.Line {
	if c := v.idlest(); c != nil {
		return c.open(employer)
	}
	return nil
}

// ask waits for a worker, of this version or else of the active one. It never asks twice.
func (v *Version) ask(ctx context.Context, name string, body any) (json.RawMessage, error) {
	for {
		c := v.idlest()
		if active := v.hub.published.Load().active[v.game]; c == nil && active != nil {
			c = active.idlest()
		}
		if c != nil {
			return c.requests.ask(ctx, name, body)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("this node has no worker of the game %q", v.game)
		case <-time.After(workerPoll):
		}
	}
}

// Admit asks a worker.
func (v *Version) Admit(ctx context.Context, _ runtime.NakamaModule, a game.Arrival) (admission game.Admission, _ error) {
	answer, err := v.ask(ctx, "admit", map[string]any{
		"slot": a.Slot, "user_id": a.UserID, "username": a.Username, "key": a.Key, "zone": a.Zone, "tags": a.Tags,
		"character": a.Character, "entry": a.Entry, "returning": a.Returning,
	})
	var fields struct {
		At    *game.Point
		Value json.RawMessage
	}
	if err == nil {
		err = json.Unmarshal(answer, &fields)
	}
	return game.Admission{At: fields.At, Value: fields.Value}, err
}

// Migrate asks a worker of this very version.
func (v *Version) Migrate(old game.Stored) (declared.Message, error) {
	ctx, cancel := context.WithTimeout(context.Background(), migrateTimeout)
	defer cancel()
	c := v.idlest()
	if c == nil {
		return nil, errors.New("this node has no worker of its version")
	}
	now := &rules.Encoded{Type: v.schema.Kind(old.Kind)}
	if old.Match {
		now.Type = v.schema.MatchState()
	}
	answer, err := c.requests.ask(ctx, "migrate", map[string]any{
		"kind": old.Kind, "match": old.Match, "plain": old.Plain, "version": old.Version, "data": old.Data, "private": old.Private,
	})
	if err == nil {
		err = json.Unmarshal(answer, &now.Data)
	}
	return now, err
}

// Work has a worker do a piece of slow work.
func (v *Version) Work(name string, data []byte, done func([]byte, error)) game.Work {
	return func(ctx context.Context, _ runtime.NakamaModule) func() {
		answer, err := v.ask(ctx, "work", map[string]any{"name": name, "data": json.RawMessage(data)})
		if err != nil {
			answer = data
		}
		return func() { done(answer, err) }
	}
}

func (v *Version) add(c *connection) { v.workers.Store(new(append(slices.Clone(v.connections()), c))) }

func (v *Version) remove(c *connection) {
	v.workers.Store(new(slices.DeleteFunc(slices.Clone(v.connections()), func(other *connection) bool { return other == c })))
}
