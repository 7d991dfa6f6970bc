// Package host runs one match: it gives a room its time, its sockets and its storage, and carries out what the room asks for.
// All three are passed in, so a host knows nothing of Nakama, and the simulator runs the same code.
package host

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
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
	"github.com/douki/douki/sync/declared"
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

// Check refuses rules with a hook that would never be called, or that do not suit a preset which names them.
func (s Studio) Check(presets []config.Match) error {
	for _, name := range slices.Sorted(maps.Keys(s.Games)) {
		sample := s.sample(name)
		if sample == nil {
			continue
		}
		if err := rules.Check(sample); err != nil {
			return fmt.Errorf("the game %q: %w", name, err)
		}
		for _, preset := range presets {
			// A preset of rules that keep characters may leave its zone to those who use it.
			if preset.Game != name || rules.KeepCharacters(sample, preset) && !preset.IsLastingZone() {
				continue
			}
			if err := rules.CheckNew(sample, preset); err != nil {
				return fmt.Errorf("the game %q, in the preset %q: %w", name, preset.Preset, err)
			}
		}
	}
	return nil
}

// sample makes a game's rules only to look at them. It gives nil if that fails, which each match of the game then reports.
func (s Studio) sample(name string) game.Rules {
	defer func() { _ = recover() }()
	if newGame := s.Games[name]; newGame != nil {
		return newGame()
	}
	return nil
}

// Env is what the matches of one node have in common.
type Env struct {
	Studio
	Log     telemetry.Log
	Metrics telemetry.Metrics
	Now     func() time.Time
	// Owe runs work in the background. A stopping server waits for it.
	Owe func(work func())

	// KeepEvidence stores the states behind a desync. It is called off the loop.
	KeepEvidence func(key string, e journal.Evidence)

	// Published, if not nil, gives the version of a config's game that its match is to run, or nil if no such game is published.
	Published func(config.Match) Published
	Maps      func() tiled.Maps
	Zones     Zones
	// Follow gives the config that a stored zone has today.
	Follow journal.Follow
	// These three are those of room.Host. The last may be nil.
	MaxLogBytes, SocketQueue int
	MaxCallBytes             func(config.Match) int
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
	steps                          stepQueue
}

// NewFactory makes one.
func NewFactory(env Env) *Factory {
	return &Factory{
		Env:          env,
		refereeTurns: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))),
		admissions:   semaphore.NewWeighted(maxAdmissions),
		work:         semaphore.NewWeighted(maxWork),
	}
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
	return f.build(identity.Key, func() (*room.Room, error) {
		host, err := f.hostFor(identity.Config, rules.CheckNew)
		if err != nil {
			return nil, err
		}
		return room.New(identity, host), nil
	})
}

// Resume makes a match from what storage holds. Open must follow.
func (f *Factory) Resume(key string, saved journal.Saved) (*Match, error) {
	return f.build(key, func() (*room.Room, error) {
		r, err := f.resume(saved)
		if err != nil {
			// Another node may have the game or the checkpoint's version, so this must not read as "ended".
			f.Log.With(telemetry.Fields{"key": key}).Warn("Douki cannot resume a match: %v", err)
			return nil, failure.New(failure.Unavailable, cannotResume+"%v", err)
		}
		return r, nil
	})
}

func (f *Factory) resume(saved journal.Saved) (*room.Room, error) {
	saved, err := saved.Following(f.Follow)
	if err != nil {
		return nil, err
	}
	return room.Resume(saved, func(c config.Match) (room.Host, error) { return f.hostFor(c, rules.CheckStored) })
}

// Check gives the error that New would for a config.
func (f *Factory) Check(c config.Match) error {
	_, err := f.hostFor(c, rules.CheckNew)
	return err
}

// KeepsCharacters reports whether there is a game of this name, and it does.
func (f *Factory) KeepsCharacters(name string) bool {
	sample := f.sample(name)
	return sample != nil && rules.KeepCharacters(sample, config.Match{})
}

// SchemaOf gives what a config's game declares today, or nil.
func (f *Factory) SchemaOf(c config.Match) *declared.Schema {
	rules := f.sample(c.Game)
	if rules == nil && c.Game != "" && f.Published != nil {
		rules = f.Published(c)
	}
	if declarer, declares := rules.(game.Declarer); declares {
		return declarer.Schema()
	}
	return nil
}

func (f *Factory) build(key string, newRoom func() (*room.Room, error)) (_ *Match, err error) {
	defer telemetry.Recover(&err, f.Log.With(telemetry.Fields{"key": key}))
	r, err := newRoom()
	if err != nil {
		return nil, err
	}
	return newMatch(f, r), nil
}

// hostFor gives a room what this node has for its game and its map.
func (f *Factory) hostFor(c config.Match, check func(game.Rules, config.Match) error) (host room.Host, err error) {
	host = room.Host{MaxLogBytes: f.MaxLogBytes, SocketQueue: f.SocketQueue, ResolveZone: f.Zones.Resolve}
	if f.MaxCallBytes != nil {
		host.MaxCallBytes = f.MaxCallBytes(c)
	}
	newGame := f.Games[c.Game]
	if newGame == nil && c.Game != "" && f.Published != nil {
		if published := f.Published(c); published != nil {
			newGame, host.Map = func() game.Rules { return published }, published.Map(c.MapName())
		}
	}
	if host.Map == nil && c.MapName() != "" {
		if host.Map, err = f.Maps().Find(c.MapName()); err != nil {
			return host, failure.New(failure.InvalidArgument, "world.map: %v", err)
		}
	}
	if c.Game == "" {
		return host, nil
	}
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
	if err := check(host.Game, c); err != nil {
		return host, failure.New(failure.InvalidArgument, "game: %q: %v", c.Game, err)
	}
	return host, nil
}
