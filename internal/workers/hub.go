// Package workers is a node's side of the processes that run games' rules: their connections, and the versions of the games
// that they have registered and an operator has published. docs/workers.md describes what they say to each other.
package workers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/wire/worker"
)

const storeTimeout = 5 * time.Second

// Store is the database, where nodes agree on games. It is a *store.Store, which describes each method.
type Store interface {
	RegisterGame(ctx context.Context, game, version string, hello []byte) error
	GameHello(ctx context.Context, game, version string) ([]byte, error)
	GameVersions(context.Context) ([]store.GameVersion, error)
	Releases(context.Context) ([]store.Release, error)
	Release(ctx context.Context, game, version string, last int64) (done bool, _ error)
	TakeBack(ctx context.Context, id int64) (done bool, _ error)
	SampleZones(ctx context.Context, limit int) ([]journal.Saved, error)
}

// Options are all that a Hub is given.
type Options struct {
	Log telemetry.Log
	// Presets and Maps are the operator's own, and InGo reports whether the plugin has a game of some name.
	Presets     parser.Presets
	Maps        tiled.Maps
	InGo        func(game string) bool
	Development bool
	// Answer takes a worker's requests.
	Answer func(ctx context.Context, from *Version, name string, body []byte) (any, error)
}

// Hub is one node's workers and games. It is safe for concurrent use.
type Hub struct {
	Options
	// Store, IsPlayed and IsKept must be set before any method but Presets and Maps is called.
	Store Store
	// IsPlayed reports whether any node may have a match of a game.
	IsPlayed func(game string) bool
	// IsKept reports whether this node has a lockstep match that began with a version.
	IsKept func(version string) bool

	published atomic.Pointer[published]
	presets   atomic.Pointer[parser.Presets]
	// refreshing keeps an older list of releases from being stored after a newer one.
	refreshing sync.Mutex
	edits      edits

	mu sync.Mutex
	// versions holds each only while it is active, or a worker or a match has it. The others are read again from the Store.
	versions map[id]weak.Pointer[Version]
}

// New makes one that knows of no games.
func New(options Options) *Hub {
	h := &Hub{Options: options, versions: map[id]weak.Pointer[Version]{}}
	h.edits.previous, h.edits.good, h.edits.started = map[string]*Version{}, map[string]*Version{}, map[string]*Version{}
	h.publish(nil)
	return h
}

// AllPresets are the operator's and those of the active games, from moment to moment.
func (h *Hub) AllPresets() parser.Presets { return parser.Following(&h.presets) }

// AllMaps are the same for maps, as they are now.
func (h *Hub) AllMaps() tiled.Maps { return h.published.Load().maps }

// Published gives the version of a config's game that its match is to run, or nil.
func (h *Hub) Published(c config.Match) host.Published {
	v := h.published.Load().active[c.Game]
	if v == nil {
		return nil
	}
	if c.Lockstep != nil && c.Version != v.version { // It keeps the version that it began with.
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		if earlier, _ := h.load(ctx, id{c.Game, c.Version}); earlier != nil {
			return earlier
		}
	}
	return v
}

func (h *Hub) known(name id) *Version {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.versions[name].Value()
}

// learn gives the one Version that this node has for an id.
func (h *Hub) learn(name id, hello *worker.Hello) (*Version, error) {
	if v := h.known(name); v != nil {
		return v, nil
	}
	c, err := read(name, hello, h.Maps)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	v := h.versions[name].Value()
	if v == nil {
		maps.DeleteFunc(h.versions, func(_ id, old weak.Pointer[Version]) bool { return old.Value() == nil })
		v = &Version{content: c, hub: h}
		h.versions[name] = weak.Make(v)
	}
	return v, nil
}

// load gives nil for a version that is not stored.
func (h *Hub) load(ctx context.Context, name id) (*Version, error) {
	if v := h.known(name); v != nil {
		return v, nil
	}
	data, err := h.Store.GameHello(ctx, name.game, name.version)
	if data == nil {
		return nil, err
	}
	hello := new(worker.Hello)
	if err := proto.Unmarshal(data, hello); err != nil {
		return nil, err
	}
	return h.learn(name, hello)
}

// errStorage makes a worker connect again, where any other error is final.
var errStorage = errors.New("the database does not answer")

// Serve runs one worker's connection to its end, and closes it.
func (h *Hub) Serve(socket Socket) (err error) {
	defer func() { _ = socket.Close() }()
	defer telemetry.Recover(&err, h.Log)
	v, err := h.greet(socket)
	if err != nil {
		h.Log.Warn("Douki refuses a worker: %v", err)
		if !errors.Is(err, errStorage) {
			data, _ := proto.Marshal(&worker.ToWorker{Welcome: &worker.Welcome{Error: asText(err)}})
			_ = socket.Write(data) // There is nobody else to tell.
		}
		return err
	}
	c, log := newConnection(v, socket), h.Log.With(telemetry.Fields{"game": v.game, "version": v.version})
	h.mu.Lock()
	c.change(func() {
		c.next.Welcome = &worker.Welcome{Version: v.version, Referees: v.referees()}
		v.add(c)
	})
	h.mu.Unlock()
	log.Info("Douki has a new worker")

	err = c.run()
	h.mu.Lock()
	v.remove(c)
	h.mu.Unlock()
	c.lose()
	log.Info("Douki has lost a worker: %v", err)
	return err
}

func (h *Hub) greet(socket Socket) (*Version, error) {
	data, err := socket.Read()
	if err != nil {
		return nil, err
	}
	first := new(worker.FromWorker)
	if proto.Unmarshal(data, first) != nil || first.Hello == nil {
		return nil, errors.New("its first message is not a Hello")
	}
	name, stored, err := identify(first.Hello)
	if err != nil {
		return nil, err
	}
	if h.InGo(name.game) {
		return nil, fmt.Errorf("the server has rules in Go for a game called %q; give this one another name", name.game)
	}
	v, err := h.learn(name, first.Hello)
	if err != nil {
		return nil, err
	}
	if err := h.Store.RegisterGame(context.Background(), name.game, name.version, stored); err != nil {
		return nil, fmt.Errorf("%w: %w", errStorage, err)
	}
	return v, nil
}
