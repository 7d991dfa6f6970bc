package main

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/douki/douki/examples/ballbattle/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// round is so large that nothing meets unless a test brings it there.
type round struct {
	*gametest.Match
	rules    *arena
	ann, bob *gametest.Player
}

var centre = game.Point{}

func newRound(seed int, seconds string) round {
	rules := newArena().(*arena)
	m := gametest.New(rules, fmt.Sprintf(`{"preset": "mmo", "seed": %d, "tags": {"seconds": %q},
		"world": {"bounds": [-1000000, -1000000, 1000000, 1000000], "spawns": [[0, 0], [500, 0]]}}`, seed, seconds))
	return round{m, rules, m.Join("ann"), m.Join("bob")}
}

func (r round) all(kind uint32) (found []game.Entity) {
	for _, e := range r.Game.World.Entities() {
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// meet brings entities to the centre, where Ann starts.
func (r round) meet(entities ...game.Entity) {
	for _, e := range entities {
		must(r.Game.World.Move(e.ID, centre))
	}
	r.Tick(1)
}

func (r round) weighs(t *testing.T, ann, bob int32) {
	t.Helper()
	mass := func(p *gametest.Player) int32 { return game.PlayerState[generated.Ball](r.Game, p.Slot).Mass }
	if got := [2]int32{mass(r.ann), mass(r.bob)}; got != [2]int32{ann, bob} {
		t.Errorf("the masses are %v, want %d and %d", got, ann, bob)
	}
}

func TestFoodMakesABallGrowAndGrowsAgain(t *testing.T) {
	r := newRound(1, "")
	r.Tick(1)
	r.meet(r.all(kindFood)[:6]...)
	r.weighs(t, startMass+6, startMass)
	if len(r.all(kindFood)) != foodCount {
		t.Errorf("%d pieces of food are left", len(r.all(kindFood)))
	}
	if seen := gametest.StateOf[generated.Ball](r.bob, r.ann.Entity); seen.Mass != startMass+6 {
		t.Errorf("the other player saw a mass of %d", seen.Mass)
	}
}

func TestFoodThatTwoBallsTouchIsEatenOnce(t *testing.T) {
	r := newRound(1, "")
	r.meet(r.all(kindBall)[1], r.all(kindFood)[0])
	r.weighs(t, startMass+1, startMass)
}

func TestOnlyAClearlyLargerBallEatsAnother(t *testing.T) {
	r := newRound(1, "")
	r.meet(r.all(kindFood)[:2]...)
	r.meet(r.all(kindBall)...)
	r.weighs(t, 12, 10)
	r.meet(r.all(kindFood)[0])
	r.Tick(1)
	r.weighs(t, 23, 10)
	if len(gametest.Received[*wire.Event](r.ann)) != 1 || r.all(kindBall)[1].At == centre {
		t.Error("the eaten ball did not pop and start again elsewhere")
	}
}

func TestMonsterEatsASmallBallAndFeedsALargeOne(t *testing.T) {
	r := newRound(1, "")
	r.meet(r.all(kindFood)[:115]...)
	r.meet(r.all(kindMonster)[0])
	r.weighs(t, 225, 10)

	r = newRound(1, "")
	r.meet(r.all(kindFood)[:5]...)
	r.meet(r.all(kindMonster)[0])
	r.weighs(t, 10, 10)
}

func TestSeedDecidesFoodAndMonsters(t *testing.T) {
	play := func(seed int) []game.Entity {
		r := newRound(seed, "")
		before := r.all(kindMonster)
		if r.Tick(50); reflect.DeepEqual(before, r.all(kindMonster)) {
			t.Error("the monsters stood still")
		}
		return r.Game.World.Entities()
	}
	if first := play(1); !reflect.DeepEqual(first, play(1)) || reflect.DeepEqual(first, play(2)) {
		t.Error("the same seed gave another round, or another seed the same")
	}
}

func TestRoundEndsWithEveryonesBestMass(t *testing.T) {
	r := newRound(1, "2")
	r.meet(r.all(kindFood)[:5]...)
	r.meet(r.all(kindMonster)[0])
	r.bob.Leave()
	r.Tick(17)
	if _, finished := r.Result(); finished {
		t.Fatal("the round ended early")
	}
	r.Tick(1)
	want := `[{"user_id":"ann","username":"ann","mass":15},{"user_id":"bob","username":"bob","mass":10}]`
	if result, _ := r.Result(); string(result) != want {
		t.Errorf("got %s, want %s", result, want)
	}
}

func TestTagCannotLengthenTheRound(t *testing.T) {
	for _, seconds := range []string{"61", "0", "-1", "long"} {
		if got := newRound(1, seconds).rules.lastTick; got != 600 {
			t.Errorf("%q gives %d ticks", seconds, got)
		}
	}
}
