package game_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// armoury counts bullets, deals damage in AllowShot, and keeps those who leave.
type armoury struct {
	bullets, wounds int
	back            uint32
}

func (*armoury) Start(*game.Match) {}

func (*armoury) Left(m *game.Match, p game.Player) { _ = m.World.SetLinger(p.Slot, 3*time.Second) }

func (a *armoury) AllowFire(m *game.Match, shot game.Shot) bool {
	a.bullets, a.back = a.bullets-1, m.Tick-shot.Tick
	return a.bullets >= 0
}

func (a *armoury) AllowShot(*game.Match, game.Shot) bool {
	a.wounds++
	return true
}

const shootout = `{"preset": "casual", "tick_rate": 20, "rejoin_sec": 1, "world": {"spawns": [[0, 0], [500, 0]]%s}}`

func TestEveryShotCostsABulletAndOnlyHitsWound(t *testing.T) {
	rules := &armoury{bullets: 3}
	m := gametest.New(rules, fmt.Sprintf(shootout, ""))
	ann, bob := m.Join("ann"), m.Join("bob")
	m.Tick(1)
	ann.Hit(bob.Entity, 0, 1)
	ann.Hit(0, 1, 1)
	ann.Hit(bob.Entity, 1, 0)
	ann.Hit(bob.Entity, 1, 0)
	m.Tick(1)
	var reasons []string
	for _, verdict := range gametest.Received[*wire.Verdict](ann) {
		reasons = append(reasons, verdict.Reason)
	}
	if got := fmt.Sprintf("%q", reasons); got != `["missed" "unknown_entity" "" "vetoed"]` || rules.wounds != 1 {
		t.Errorf("the verdicts are %s, with %d wounds", got, rules.wounds)
	}
}

func TestTheDefaultRewindFollowsTheLinkAndOneThatIsSetStands(t *testing.T) {
	for _, c := range []struct {
		setting   string
		roundTrip time.Duration
		back      uint32
	}{{"", 0, 3}, {"", 80 * time.Millisecond, 4}, {`, "rewind_ms": 250`, 0, 5}, {`, "rewind_ms": 500`, 0, 10}} {
		rules := &armoury{}
		m := gametest.New(rules, fmt.Sprintf(shootout, c.setting))
		ann, bob := m.Join("ann"), m.Join("bob")
		ann.RoundTrip = c.roundTrip
		m.Tick(40)
		if ann.Send(wire.OpHit, &wire.Hit{Id: 1, Other: uint32(bob.Entity), Tick: 1, Dx: 1}); rules.back != c.back {
			t.Errorf("%+v: it went %d ticks back", c, rules.back)
		}
	}
}

func TestNeitherLeavingNorQuittingEndsAFight(t *testing.T) {
	for _, quits := range []bool{false, true} {
		rules := &armoury{bullets: 9}
		m := gametest.New(rules, fmt.Sprintf(shootout, ""))
		ann, bob := m.Join("ann"), m.Join("bob")
		if m.Tick(1); quits {
			bob.Send(wire.OpQuit, &wire.Quit{})
		}
		bob.Leave()
		m.Tick(55)
		if ann.Hit(bob.Entity, 1, 0); rules.wounds != 1 {
			t.Errorf("quits %v: he could not be hit", quits)
		}
		if m.Tick(10); ann.Sees(bob.Entity) || m.Game.World.SetLinger(bob.Slot, 0) == nil {
			t.Errorf("quits %v: his entity or his seat is still there", quits)
		}
	}
}

func TestASilentPlayerStopsAndARestartedOneStandsStill(t *testing.T) {
	m := gametest.New(&armoury{}, fmt.Sprintf(shootout, ""))
	ann, bob := m.Join("ann"), m.Join("bob")
	ann.Steer(0, 1000)
	bob.Steer(0, 1000)
	m.Tick(120)
	ann.Silent, bob = true, m.Join("bob")
	m.Tick(200)
	silent, _ := m.Game.World.Entity(ann.Entity)
	restarted, _ := m.Game.World.Entity(bob.Entity)
	if silent.At.Y <= 3000 || silent.At.Y > 3000+5*500 || restarted.At.Y != 3000 {
		t.Errorf("from 3,000 they have come to %d and %d", silent.At.Y, restarted.At.Y)
	}
}
