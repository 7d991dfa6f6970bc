package rules_test

import (
	"strings"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/rules"
)

type bare struct{}

func (bare) Start(*game.Match) {}

type (
	misspelt     struct{ bare }
	longerName   struct{ bare }
	swapped      struct{ bare }
	otherEngine  struct{ bare }
	wrongCase    struct{ bare }
	twoMistakes  struct{ bare }
	wrongShape   struct{ bare }
	oldVeto      struct{ bare }
	onlySaves    struct{ bare }
	needsPointer struct{ bare }
)

func (misspelt) AlowMove(*game.Match, game.Entity, game.Point) bool        { return false }
func (longerName) AllowMovement(*game.Match, game.Entity, game.Point) bool { return false }
func (swapped) Tikc(*game.Match)                                           {}
func (otherEngine) OnJoin(*game.Match, game.Player)                        {}
func (wrongCase) Checkop(*game.Match, []byte) error                        { return nil }
func (twoMistakes) AllowShots(*game.Match, *game.Shot) bool                { return false }
func (wrongShape) AllowEvent(*game.Match, game.Entity, string) bool        { return false }
func (oldVeto) AllowHit(*game.Match, game.Entity, game.Entity) bool        { return false }
func (oldVeto) AllowShot(*game.Match, game.Shot) bool                      { return true }
func (onlySaves) Save(*game.Match) ([]byte, error)                         { return nil, nil }
func (*needsPointer) Tick(*game.Match)                                     {}

func TestAHookThatWouldNeverBeCalledIsRefused(t *testing.T) {
	for want, faulty := range map[string]game.Rules{
		"rules_test.misspelt: AlowMove is not a hook, so it would never be called; name it AllowMove": &misspelt{},
		"name it AllowMove": longerName{},
		"name it Tick":      swapped{},
		"name it Joined":    otherEngine{},
		"name it CheckOp":   wrongCase{},
		"name it AllowShot": twoMistakes{},
		"the hook of that name is a func(*game.Match, world.Entity, []uint8) bool": wrongShape{},
		"AllowHit is no longer called; move it into AllowShot":                     oldVeto{},
		"only one of Save and Load":                                                onlySaves{},
		"register &needsPointer{}":                                                 needsPointer{},
	} {
		if err := rules.Check(faulty); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want %q", faulty, err, want)
		}
	}
}

// helpful has helpers that are near a hook in name or in signature.
type helpful struct{ bare }

func (helpful) Joined(*game.Match, game.Player)                       {}
func (helpful) Join(*game.Match, game.Player)                         {}
func (helpful) Kick(*game.Match, game.Player)                         {}
func (helpful) Pick(*game.Match)                                      {}
func (helpful) Restart(*game.Match)                                   {}
func (helpful) Loot(*game.Match, game.Player)                         {}
func (helpful) Heal(*game.Match, game.Entity, game.Entity)            {}
func (helpful) Hits(*game.Match) int                                  { return 0 }
func (helpful) Ticks() int                                            { return 0 }
func (helpful) Commands() []string                                    { return nil }
func (helpful) CanMove(*game.Match, game.Entity, game.Point) bool     { return true }
func (helpful) AllowTrade(*game.Match, game.Player, game.Player) bool { return true }
func (helpful) String() string                                        { return "" }

func TestHelpersAreLegal(t *testing.T) {
	for _, fine := range []game.Rules{helpful{}, &helpful{}, &needsPointer{}} {
		if err := rules.Check(fine); err != nil {
			t.Error(err)
		}
	}
}

type counting struct {
	bare
	count int
}

type saving struct{ counting }

func (s *saving) Save(*game.Match) ([]byte, error)       { return []byte{byte(s.count)}, nil }
func (s *saving) Load(_ *game.Match, state []byte) error { s.count = int(state[0]); return nil }

func TestDurableRulesMustSaveWhatTheyHave(t *testing.T) {
	world, turns := config.Match{Durable: true, World: &config.World{}}, config.Match{Durable: true, Lockstep: &config.Lockstep{}}
	for _, c := range []struct {
		rules   game.Rules
		config  config.Match
		refused bool
	}{
		{bare{}, world, true}, {&counting{}, turns, true}, {&bare{}, turns, false}, {&saving{}, world, false},
		{&counting{}, config.Match{World: world.World}, false},
	} {
		if err := rules.CheckNew(c.rules, c.config); (err != nil) != c.refused {
			t.Errorf("%T in %+v: %v", c.rules, c.config, err)
		}
		if err := rules.CheckStored(c.rules, c.config); err != nil {
			t.Errorf("a stored match of %T does not open: %v", c.rules, err)
		}
	}
}
