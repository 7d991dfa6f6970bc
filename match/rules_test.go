package match

import (
	"strings"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
)

type misspelt struct{ stateless }

func (misspelt) AllowMoves(*game.Match, game.Entity, game.Point) bool { return false }

func TestRulesAreCheckedAtStartUp(t *testing.T) {
	lasting := []config.Match{{Preset: "town", Game: "test", Durable: true, World: new(config.World)}}
	for want, newGame := range map[string]func() Game{
		`the game "test": match.misspelt: AllowMoves is not a hook`:                   func() Game { return misspelt{} },
		`the game "test", in the preset "town": match.stateless has no Save and Load`: func() Game { return stateless{} },
		"": func() Game { panic("this is for each match to report") },
	} {
		n, err := newNode(nakama{}, []Option{WithGame("test", newGame)})
		must(t, err)
		if err = n.studio.Check(lasting); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
