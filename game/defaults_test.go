package game_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// idle are rules with no hook but Start.
type idle struct{}

func (idle) Start(*game.Match) {}

type typo struct{ idle }

func (typo) AllowMoves(*game.Match, game.Entity, game.Point) bool { return false }

func TestATestRefusesTheRulesThatAServerWould(t *testing.T) {
	for want, open := range map[string]func(){
		"name it AllowMove":    func() { gametest.New(typo{}, duel) },
		"has no Save and Load": func() { gametest.New(idle{}, `{"preset": "mmo", "durable": true}`) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want %q", got, want)
				}
			}()
			open()
		}()
	}
}

func TestAVoteEndsAMatchWithRulesOnlyIfItsConfigSaysSo(t *testing.T) {
	for _, vote := range []bool{false, true} {
		for _, second := range []string{"ann won", "bob won"} {
			m := gametest.New(idle{}, fmt.Sprintf(`{"min_players": 2, "result": {"vote": %v}}`, vote))
			ann, bob := m.Join("ann"), m.Join("bob")
			ann.Send(wire.OpResult, &wire.Result{Data: []byte("ann won")})
			bob.Send(wire.OpResult, &wire.Result{Data: []byte(second)})
			m.Tick(2)
			if ends := gametest.Received[*wire.End](ann); len(ends) > 0 != vote {
				t.Errorf("with vote %v and a report of %q, the ends are %v", vote, second, ends)
			}
		}
	}
}

type lenient struct{ idle }

func (lenient) AllowState(*game.Match, game.Entity, []byte) bool { return true }

func refusalsOf(p *gametest.Player) (codes []string) {
	for _, refusal := range gametest.Received[*wire.Refusal](p) {
		codes = append(codes, refusal.Code)
	}
	return codes
}

func TestAPlayerSetsStateOnlyWithTheRulesLeave(t *testing.T) {
	for rules, want := range map[game.Rules][]string{idle{}: {wire.NotAllowed}, lenient{}: nil, nil: nil} {
		m := gametest.New(rules, duel)
		ann, _ := m.Join("ann"), m.Join("bob")
		ann.Send(wire.OpSetState, &wire.SetState{State: []byte("invincible")})
		if got := refusalsOf(ann); !slices.Equal(got, want) {
			t.Errorf("%T: the refusals are %v", rules, got)
		}
	}
}

// chat passes each command on to everyone.
type chat struct{ idle }

func (chat) Command(m *game.Match, _ game.Player, data []byte) ([]byte, error) {
	return nil, m.World.Broadcast(data)
}

func TestOnePlayerHasARateOfBytesByAnyRoute(t *testing.T) {
	for config, kb := range map[string]int{`"sender_kb_per_sec": null`: 16, `"sender_kb_per_sec": 4`: 4} {
		m := gametest.New(chat{}, `{"world": {"spawns": [[0, 0]]}, `+config+`}`)
		bob := m.Join("bob")
		flood := func() int {
			ann := m.Join("ann") // A new socket brings no new burst.
			for range 50 {
				ann.Event(make([]byte, 1024))
				ann.Command(make([]byte, 1024))
			}
			m.Tick(m.Game.TickRate)
			return len(gametest.Received[*wire.Event](bob))
		}
		if atOnce, later := flood(), flood(); atOnce != 4*kb || later != 5*kb {
			t.Errorf("%s: %d KB came at once, and %d with the next second's", config, atOnce, later)
		}
	}
}
