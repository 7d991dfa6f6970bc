// Package gametest runs a game's rules in a real match with no server, network or clock, so that
// a test of them is fast and gives the same result each time. Like net/http/httptest, it panics
// when the test itself is wrong. A panic in the rules reaches the test too.
package gametest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
)

const (
	maxLogBytes = 64 << 20
	secretBytes = 32
)

// Match is a match under test.
type Match struct {
	// Game is the value that the rules are given. Once the match has started, a test can set the
	// scene and inspect it through Game.World.
	Game *game.Match
	// Faults are what the server would have logged of failures to admit a player, to run a command or to save the match.
	Faults []string

	// Characters is the Server's, or else the match's own.
	Characters *Characters

	room    *room.Room
	passes  int // Of the match loop, which may run faster than the tick rate.
	server  Server
	storage *storage
	players []*Player
	now     time.Duration
}

// New opens a match in its lobby, from a config such as douki_create takes. The seed is 0 unless
// the config gives one. It panics over rules that the server would refuse, with the same error.
func New(gameRules game.Rules, configJSON string) *Match { return Server{}.New(gameRules, configJSON) }

// Server is what a studio's server has besides the rules. The zero value has the built-in presets and no maps.
type Server struct {
	// Presets is the path of a file, as in DOUKI_PRESETS, and Maps that of a folder, as in DOUKI_MAPS.
	Presets, Maps string
	// Nakama is given to Admit and to work. Embed the interface in a type of your own, with the methods that they call.
	Nakama runtime.NakamaModule
	// Characters, if nil, is one of the match's own.
	Characters *Characters

	remote remote
}

// New is the function of that name, for a config that may use the server's presets and maps.
func (s Server) New(gameRules game.Rules, configJSON string) *Match {
	s.remote, _ = gameRules.(remote)
	parsed := must(s.settings().Presets.Parse([]byte(configJSON)))
	identity := room.Identity{Key: "gametest", Config: parsed, Secret: make([]byte, secretBytes), Own: s.settings().Presets.Own(parsed)}
	if parsed.Seed != nil {
		identity.Seed = *parsed.Seed
	}
	if gameRules != nil {
		must(gameRules, rules.CheckNew(gameRules, parsed))
	}
	r := room.New(identity, s.host(gameRules, parsed))
	s.Characters = cmp.Or(s.Characters, new(Characters))
	return s.open(r, &storage{characters: s.Characters, nakama: s.Nakama, zone: parsed.Zone, saved: journal.Saved{State: identity.Checkpoint().Encode()}})
}

func (s Server) open(r *room.Room, stored *storage) *Match {
	m := &Match{Game: r.Rules().Match(), Characters: s.Characters, room: r, server: s, storage: stored}
	s.Characters.noteRunning(m)
	return m
}

func (s Server) settings() operator.Settings {
	if s.remote != nil {
		return s.remote.Settings()
	}
	return must(operator.Load(map[string]string{"DOUKI_PRESETS": s.Presets, "DOUKI_MAPS": s.Maps}))
}

func (s Server) host(gameRules game.Rules, c config.Match) room.Host {
	settings := s.settings()
	resolve := func(to game.Destination) (game.Destination, error) {
		zone, err := settings.Presets.Destination(to.Preset, to.Zone, func(name string) bool { return name != "" })
		return game.Destination{Preset: zone.Preset, Zone: zone.Zone, Entry: to.Entry}, err
	}
	return room.Host{MaxLogBytes: maxLogBytes, Game: gameRules, Map: must(settings.Maps.Find(c.MapName())), ResolveZone: resolve}
}

// Shutdown stops the match as a graceful stop of its server does.
func (m *Match) Shutdown() {
	m.room.Shutdown()
	for m.deliver(); !m.room.View().Ended(); {
		m.Tick(1)
	}
}

// Resume gives a durable match as it was last saved, with new rules and nobody connected. Without Shutdown first, that is a crash.
func (m *Match) Resume(gameRules game.Rules) (*Match, error) { return m.ResumeAfter(0, gameRules) }

// ResumeAfter is Resume after so long asleep. A zone takes its preset as the file now has it, and expires if its time is up.
func (m *Match) ResumeAfter(sleep time.Duration, gameRules game.Rules) (*Match, error) {
	if !m.room.Config.Durable || m.storage.ended {
		return nil, errors.New("the match is not durable, or has ended")
	}
	saved, err := m.storage.saved.Following(m.server.settings().Presets.Follow)
	if saved.Idle = sleep; err != nil {
		return nil, err
	}
	r, err := room.Resume(saved, func(c config.Match) (room.Host, error) {
		if gameRules == nil {
			return m.server.host(nil, c), nil
		}
		return m.server.host(gameRules, c), rules.CheckStored(gameRules, c)
	})
	if err != nil {
		return nil, err
	}
	r.Zone.Expire()
	return m.server.open(r, m.storage), nil
}

// Post gives the rules a message from server code.
func (m *Match) Post(data []byte) (reply []byte, err error) {
	defer m.deliver()
	return m.room.Post(data)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("gametest: %v", err))
	}
	return value
}

// Join seats a player whose user id and username are both name. The same name again is a rejoin.
// The match starts as its config says, usually as soon as min_players have joined.
// One whom Admit refuses has Received a *wire.Refusal, and one whose character is elsewhere a *wire.Travel. Neither has a Slot.
func (m *Match) Join(name string) *Player { return m.join(name, "player") }

// Watch lets a spectator in.
func (m *Match) Watch(name string) *Player {
	return m.join(name, "spectator")
}

func (m *Match) join(name, role string) *Player {
	client, refusal := m.room.Admit(name, name, map[string]string{"role": role, "deltas": "true", "probes": "true"})
	if refusal != nil {
		panic(fmt.Sprintf("gametest: %s cannot join: %v", name, refusal))
	}
	p := &Player{match: m, client: client}
	client.Socket, m.players = p, append(m.players, p)
	m.room.Enter(client)
	m.deliver()
	return p
}

// Tick lets the time of count ticks pass.
func (m *Match) Tick(count int) {
	m.deliver()
	loopRate := room.LoopRate(m.room.Config)
	tickRate := m.room.Config.TickRate
	ticks := m.passes*tickRate/loopRate + count
	for m.passes*tickRate < ticks*loopRate {
		m.passes++
		m.now = time.Duration(m.passes) * time.Second / time.Duration(loopRate)
		m.room.SetTime(m.now)
		for _, p := range m.players {
			p.answerProbes()
		}
		m.room.Tick()
		m.deliver()
	}
}

// Ended reports whether the match has ended for good, as a zone does when it expires.
func (m *Match) Ended() bool { return m.storage.ended }

// Result gives the match's, and whether it has ended `finished`.
func (m *Match) Result() (result []byte, finished bool) { return m.room.View().Result() }

// deliver plays the sockets, a database that saves at once, and slow work that takes no time.
func (m *Match) deliver() {
	if m.server.remote != nil {
		m.server.remote.Drive(m.room)
	}
	out := m.room.Drain()
	for _, message := range out.Messages {
		for _, to := range message.To {
			to.Socket.(*Player).receive(message)
		}
	}
	m.Faults = append(m.Faults, out.Faults...)
	if len(out.Records)+len(out.Jobs) > 0 {
		for _, record := range slices.Clone(out.Records) {
			m.storage.save(record)
			m.room.Saved(record)
		}
		for _, job := range out.Jobs {
			m.room.Resolve(job, jobs.Run(context.Background(), m.storage, job))
		}
		m.deliver()
	}
}
