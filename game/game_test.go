package game_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// diary has every optional method, and notes each call.
type diary struct {
	entries []string
	allow   bool
}

func (d *diary) note(format string, args ...any) bool {
	d.entries = append(d.entries, fmt.Sprintf(format, args...))
	return d.allow
}

func (d *diary) Start(m *game.Match) { d.note("start %v at %d Hz", m.Tags, m.TickRate) }
func (d *diary) Tick(m *game.Match)  { d.note("tick %d", m.Tick) }

func (d *diary) Joined(m *game.Match, p game.Player) {
	_, inWorld := m.World.Player(p.Slot)
	d.note("%s joins, making %d; in the world %v", p.Username, len(m.Players), inWorld)
}

func (d *diary) Left(m *game.Match, p game.Player) {
	_, inWorld := m.World.Player(p.Slot)
	d.note("%s leaves %d; in the world %v", p.Username, len(m.Players), inWorld)
}

func (d *diary) Sight(_ *game.Match, viewer wire.Slot, other wire.EntityID, sees bool) {
	d.note("slot %d sees %d: %v", viewer, other, sees)
}

func (d *diary) Hit(_ *game.Match, attacker, victim game.Entity) {
	d.note("%d hits %d", attacker.ID, victim.ID)
}

func (d *diary) AllowMove(_ *game.Match, e game.Entity, to game.Point) bool {
	return d.note("%v to %v?", e.At, to)
}

func (d *diary) AllowShot(_ *game.Match, shot game.Shot) bool {
	return d.note("%d on %d?", shot.Attacker.ID, shot.Victim.ID)
}

func (d *diary) AllowEvent(_ *game.Match, _ game.Entity, data []byte) bool {
	return d.note("%s?", data)
}

func (d *diary) CheckOp(_ *game.Match, _ wire.Slot, op []byte) error {
	if d.note("%s?", op) {
		return nil
	}
	return errors.New("not in this game")
}

func (d *diary) reads(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(d.entries, want) {
		t.Errorf("the rules heard\n%q, want\n%q", d.entries, want)
	}
	d.entries = nil
}

const duel = `{"min_players": 2, "tags": {"map": "dust"}, "world": {"hits": "attacker", "spawns": [[0, 0]]}}`

func tryEverything(p, other *gametest.Player) {
	p.Move(5, 0)
	p.Hit(other.Entity, 0, 0)
	p.Event([]byte("wave"))
	p.Input(3, []byte("build"))
}

func TestRulesHearTheWholeMatchInOrder(t *testing.T) {
	d := &diary{allow: true}
	m := gametest.New(d, duel)
	ann := m.Join("ann")
	m.Tick(3)
	d.reads(t)

	bob := m.Join("bob")
	m.Tick(1)
	d.reads(t, "start map[map:dust] at 10 Hz", "ann joins, making 1; in the world true", "bob joins, making 2; in the world true",
		"tick 1", "slot 2 sees 1: true", "slot 1 sees 3: true")

	tryEverything(ann, bob)
	d.reads(t, "{0 0} to {5 0}?", "1 on 3?", "1 hits 3", "wave?", "build?")

	m.Join("bob").Leave() // The takeover is not news.
	m.Tick(1)
	d.reads(t, "bob leaves 1; in the world true", "tick 2", "slot 2 sees 1: false", "slot 1 sees 3: false")
	if last := slices.Max(ticksOf(ann)); last != m.Game.Tick {
		t.Errorf("the world is at tick %d and the rules at %d", last, m.Game.Tick)
	}
}

func ticksOf(p *gametest.Player) (ticks []uint32) {
	for _, update := range gametest.Received[*wire.World](p) {
		ticks = append(ticks, update.Tick)
	}
	return ticks
}

func TestEveryVetoIsAnswered(t *testing.T) {
	m := gametest.New(&diary{}, duel)
	ann, bob := m.Join("ann"), m.Join("bob")
	tryEverything(ann, bob)
	m.Tick(3)
	refusals, verdicts := gametest.Received[*wire.Refusal](ann), gametest.Received[*wire.Verdict](ann)
	if len(refusals) != 2 || !strings.Contains(refusals[1].Message, "not in this game") {
		t.Errorf("the event and the op got %v", refusals)
	}
	if len(verdicts) != 1 || verdicts[0].Reason != "vetoed" || len(gametest.Received[*wire.Correction](ann)) != 1 {
		t.Errorf("the hit got %v, or the move got no Correction", verdicts)
	}
	if len(ticksOf(bob)) != 1 || len(gametest.Received[*wire.Event](bob))+len(gametest.Received[*wire.Verdict](bob)) > 0 {
		t.Error("the other player noticed")
	}
}

func TestFirstEndStandsAndSilencesTheRules(t *testing.T) {
	d := &diary{allow: true}
	m := gametest.New(d, duel)
	ann, bob := m.Join("ann"), m.Join("bob")
	d.entries = nil
	m.Game.End([]byte("first"))
	m.Game.End([]byte("second"))
	tryEverything(ann, bob)
	bob.Leave()
	m.Tick(2)
	d.reads(t)
	if result, finished := m.Result(); string(result) != "first" || !finished {
		t.Errorf("got %q, %v", result, finished)
	}
}

type bare struct{}

func (bare) Start(*game.Match) {}

func TestLockstepMatchHasTicksAndSeededNumbersButNoWorld(t *testing.T) {
	draw := func(seed int) uint32 {
		m := gametest.New(bare{}, fmt.Sprintf(`{"preset": "rts", "tick_rate": 7, "min_players": 1, "seed": %d}`, seed))
		m.Join("ann")
		for range 100 {
			m.Tick(1)
		}
		if m.Game.World != nil || m.Game.Tick != 100 {
			t.Errorf("after 100 ticks: %+v", m.Game)
		}
		return m.Game.Rand.Uint32()
	}
	if first, again, other := draw(1), draw(1), draw(2); first != again || first == other {
		t.Errorf("seed 1 gives %d and %d, and seed 2 gives %d", first, again, other)
	}
}

func TestNothingSlipsPastTheJudgesOnceTheRulesHaveEnded(t *testing.T) {
	m := gametest.New(&diary{}, duel)
	ann, bob := m.Join("ann"), m.Join("bob")
	m.Tick(2)
	m.Game.End(nil)
	tryEverything(ann, bob)
	m.Tick(2)
	turns := gametest.Received[*wire.Turns](bob)
	if last := turns[len(turns)-1].Turns[0]; last.Turn != 3 || len(last.Inputs) > 0 {
		t.Errorf("the last turn is %v", last)
	}
	if len(ticksOf(bob)) != 1 || len(gametest.Received[*wire.Event](bob))+len(gametest.Received[*wire.Verdict](bob)) > 0 {
		t.Error("the other player saw a move, an event or a hit")
	}
}
