// Package gametest runs a game's rules in a real match with no server, network or clock, so that
// a test of them is fast and gives the same result each time. Like net/http/httptest, it panics
// when the test itself is wrong. A panic in the rules reaches the test too.
package gametest

import (
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/operator"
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

	room    *room.Room
	passes  int // Of the match loop, which may run faster than the tick rate.
	outcome *room.Outcome
}

// New opens a match in its lobby, from a config such as douki_create takes. The seed is 0 unless
// the config gives one.
func New(gameRules game.Rules, configJSON string) *Match { return Server{}.New(gameRules, configJSON) }

// Server is what a studio's server has besides the rules. The zero value has the built-in presets and no maps.
type Server struct {
	// Presets is the path of a file, as in DOUKI_PRESETS, and Maps that of a folder, as in DOUKI_MAPS.
	Presets, Maps string
}

// New is the function of that name, for a config that may use the server's presets and maps.
func (s Server) New(gameRules game.Rules, configJSON string) *Match {
	settings := must(operator.Load(map[string]string{"DOUKI_PRESETS": s.Presets, "DOUKI_MAPS": s.Maps}))
	parsed := must(settings.Presets.Parse([]byte(configJSON)))
	identity := room.Identity{Key: "gametest", Config: parsed, Secret: make([]byte, secretBytes)}
	if parsed.Seed != nil {
		identity.Seed = *parsed.Seed
	}
	watched := &rules.Watched{Rules: gameRules}
	r := room.New(identity, room.Host{MaxLogBytes: maxLogBytes, Game: watched, Walls: must(settings.Maps.Find(parsed.MapName()))})
	return &Match{Game: watched.Match, room: r}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("gametest: %v", err))
	}
	return value
}

// Join seats a player whose user id and username are both name. The same name again is a rejoin.
// The match starts as its config says, usually as soon as min_players have joined.
func (m *Match) Join(name string) *Player { return m.join(name, nil) }

// Watch lets a spectator in.
func (m *Match) Watch(name string) *Player {
	return m.join(name, map[string]string{"role": "spectator"})
}

func (m *Match) join(name string, metadata map[string]string) *Player {
	client, refusal := m.room.Admit(name, name, metadata)
	if refusal != nil {
		panic(fmt.Sprintf("gametest: %s cannot join: %v", name, refusal))
	}
	p := &Player{match: m, client: client}
	client.Socket = p
	m.room.Enter(client)
	m.deliver()
	return p
}

// Tick lets the time of count ticks pass.
func (m *Match) Tick(count int) {
	loopRate := room.LoopRate(m.room.Config)
	tickRate := m.room.Config.TickRate
	ticks := m.passes*tickRate/loopRate + count
	for m.passes*tickRate < ticks*loopRate {
		m.passes++
		m.room.SetTime(time.Duration(m.passes) * time.Second / time.Duration(loopRate))
		m.room.Tick()
		m.deliver()
	}
}

// Result gives what match.OnResult would get, and whether the match has ended `finished`.
func (m *Match) Result() (result []byte, finished bool) {
	if m.outcome == nil {
		return nil, false
	}
	return m.outcome.Result, true
}

// deliver plays the sockets, and a database that saves at once.
func (m *Match) deliver() {
	out := m.room.Drain()
	for _, message := range out.Messages {
		for _, to := range message.To {
			to.Socket.(*Player).receive(message)
		}
	}
	if out.Outcome != nil {
		m.outcome = out.Outcome
	}
	if len(out.Records) > 0 {
		for _, record := range slices.Clone(out.Records) {
			m.room.Saved(record)
		}
		m.deliver()
	}
}
