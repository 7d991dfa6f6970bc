// Package host runs one match: it gives a room its time, its sockets and its storage, and carries out what the room asks for.
// All three are passed in, so a host knows nothing of Nakama, and the simulator runs the same code.
package host

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/tiled"
)

const (
	keyBytes    = 16
	secretBytes = 32
)

// Studio is a studio's own code, by the names that configs give it.
type Studio struct {
	Games    map[string]func() game.Rules
	Referees map[string]NewReferee
}

// Env is what the matches of one node have in common.
type Env struct {
	Studio
	Log     telemetry.Log
	Metrics telemetry.Metrics
	Now     func() time.Time
	// Owe runs work in the background. A stopping server waits for it.
	Owe func(work func())

	Maps  tiled.Maps
	Zones Zones
	// These three are those of room.Host.
	MaxLogBytes, SocketQueue, MaxCallBytes int
}

// Zones is what a match needs of the rest of the world.
type Zones interface {
	jobs.Backend
	// Resolve checks a destination, and gives it with its zone named.
	Resolve(to game.Destination) (game.Destination, error)
}

// Factory makes a node's matches, and bounds the work that they do off their loops.
type Factory struct {
	Env
	refereeTurns, admissions, work *semaphore.Weighted
	// keepsCharacters says it of each game, and makes one set of its rules to find out.
	keepsCharacters map[string]func() bool
}

// NewFactory makes one.
func NewFactory(env Env) *Factory {
	f := &Factory{
		Env:             env,
		refereeTurns:    semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))),
		admissions:      semaphore.NewWeighted(maxAdmissions),
		work:            semaphore.NewWeighted(maxWork),
		keepsCharacters: map[string]func() bool{},
	}
	for name, newGame := range env.Games {
		f.keepsCharacters[name] = sync.OnceValue(func() bool {
			_, keeps := newGame().(game.CharacterKeeper)
			return keeps
		})
	}
	return f
}

// Identity is what makes a match the same match on any node.
type Identity = room.Identity

// NewIdentity draws a new match's key, seed and secret.
func NewIdentity(c config.Match) Identity {
	identity := Identity{
		Key:    hex.EncodeToString(randomBytes(keyBytes)),
		Config: c,
		Seed:   binary.BigEndian.Uint32(randomBytes(4)),
		Secret: randomBytes(secretBytes),
	}
	if c.Seed != nil {
		identity.Seed = *c.Seed
	}
	return identity
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	_, _ = rand.Read(data) // It never returns an error.
	return data
}

// New makes a match in its lobby. Open must follow.
func (f *Factory) New(identity Identity) (*Match, error) {
	return f.build(identity.Key, func(hostFor hostFunc) (*room.Room, error) {
		host, err := hostFor(identity.Config)
		if err != nil {
			return nil, err
		}
		return room.New(identity, host), nil
	})
}

// Resume makes a match from what storage holds. Open must follow.
func (f *Factory) Resume(key string, saved journal.Saved) (*Match, error) {
	return f.build(key, func(hostFor hostFunc) (*room.Room, error) {
		r, err := room.Resume(saved, hostFor)
		if err != nil {
			// Another node may have the game or the checkpoint's version, so this must not read as "ended".
			f.Log.With(telemetry.Fields{"key": key}).Warn("Douki cannot resume a match: %v", err)
			return nil, failure.New(failure.Unavailable, "this server cannot resume the match: %v", err)
		}
		return r, nil
	})
}

// Check gives the error that New would for a config.
func (f *Factory) Check(c config.Match) error {
	_, err := f.hostFor(c)
	return err
}

// KeepsCharacters reports whether there is a game of this name, and it does.
func (f *Factory) KeepsCharacters(name string) bool {
	keeps := f.keepsCharacters[name]
	return keeps != nil && keeps()
}

type hostFunc = func(config.Match) (room.Host, error)

func (f *Factory) build(key string, newRoom func(hostFunc) (*room.Room, error)) (_ *Match, err error) {
	defer telemetry.Recover(&err, f.Log.With(telemetry.Fields{"key": key}))
	watched := new(rules.Watched)
	r, err := newRoom(func(c config.Match) (room.Host, error) {
		host, err := f.hostFor(c)
		if host.Game != nil {
			watched.Rules, host.Game = host.Game, watched
		}
		return host, err
	})
	if err != nil {
		return nil, err
	}
	return newMatch(f, r, &watched.Trace), nil
}

// hostFor gives a room what this node has for its game and its map.
func (f *Factory) hostFor(c config.Match) (host room.Host, err error) {
	host = room.Host{MaxLogBytes: f.MaxLogBytes, SocketQueue: f.SocketQueue, MaxCallBytes: f.MaxCallBytes, ResolveZone: f.Zones.Resolve}
	if host.Walls, err = f.Maps.Find(c.MapName()); err != nil {
		return host, failure.New(failure.InvalidArgument, "world.map: %v", err)
	}
	if c.Game == "" {
		return host, nil
	}
	newGame := f.Games[c.Game]
	if newGame == nil {
		known := "this server has none; leave it out"
		if len(f.Games) > 0 {
			known = "use one of " + strings.Join(slices.Sorted(maps.Keys(f.Games)), ", ")
		}
		return host, failure.New(failure.InvalidArgument, "game: %q is not a registered game; %s", c.Game, known)
	}
	if host.Game = newGame(); host.Game == nil {
		return host, failure.New(failure.Internal, "game: the function registered for %q gave no rules", c.Game)
	}
	if _, keeps := host.Game.(game.CharacterKeeper); keeps && !c.IsLastingZone() {
		return host, failure.New(failure.InvalidArgument, "game: %q keeps characters, so it needs a zone and durable", c.Game)
	}
	return host, nil
}
