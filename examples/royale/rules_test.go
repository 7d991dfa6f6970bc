package main

import (
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// start gives two teams' first members, and the second team's other one.
func start(annAt, catAt game.Point) (m *gametest.Match, ann, cat, dan *gametest.Player) {
	m = gametest.Server{Presets: "presets.yml", Maps: "maps"}.New(newRoyale(), `{"preset": "royale"}`)
	ann, _, cat, dan, _, _ = m.Join("ann"), m.Join("bob"), m.Join("cat"), m.Join("dan"), m.Join("eve"), m.Join("fay")
	must(m.Game.World.Teleport(ann.Entity, annAt))
	must(m.Game.World.Teleport(cat.Entity, catAt))
	m.Tick(10)
	return m, ann, cat, dan
}

func lastVerdict(m *gametest.Match, p *gametest.Player) *wire.Verdict {
	m.Tick(reloadTicks)
	verdicts := gametest.Received[*wire.Verdict](p)
	return verdicts[len(verdicts)-1]
}

func TestTheBarnIsCover(t *testing.T) {
	m, ann, cat, _ := start(game.Point{X: 950, Y: 800}, game.Point{X: 1300, Y: 800})
	ann.Hit(cat.Entity, 1, 0)
	if got := lastVerdict(m, ann); got.Reason != "blocked" {
		t.Errorf("got %v", got)
	}
}

func TestABushHidesUntilYouFire(t *testing.T) {
	m, ann, cat, dan := start(game.Point{X: 400, Y: 700}, bushes[0])
	ann.Hit(cat.Entity, 1, 0)
	if got := lastVerdict(m, ann); ann.Sees(cat.Entity) || !dan.Sees(cat.Entity) || got.Reason != "unknown_entity" {
		t.Errorf("the enemy or the teammate has the wrong view, or the shot got %v", got)
	}
	cat.Hit(ann.Entity, -1, 0)
	if !lastVerdict(m, cat).Accepted || !ann.Sees(cat.Entity) {
		t.Error("the shot failed, or did not give its sender away")
	}
}

func TestTheFallenAreAnnouncedAndFollowTheirTeammate(t *testing.T) {
	m, ann, cat, dan := start(centre, game.Point{X: 1700, Y: 1600})
	_, first := gametest.Call(cat, generated.Commands.Heal, &generated.Empty{})
	if _, second := gametest.Call(cat, generated.Commands.Heal, &generated.Empty{}); first != nil || second == nil {
		t.Errorf("one medkit gave %v and %v", first, second)
	}
	for range fullHealth / shotDamage {
		ann.Hit(cat.Entity, 1, 0)
		m.Tick(reloadTicks)
	}
	follows := slices.ContainsFunc(gametest.Received[*wire.World](cat), func(w *wire.World) bool { return w.GetFollowing() == uint32(dan.Slot) })
	if feed := gametest.Events[generated.Fall](dan); len(feed) != 1 || feed[0].Name != "cat" || feed[0].Cause != "ann" || !follows || cat.Sees(ann.Entity) {
		t.Errorf("the feed is %v; following: %v", feed, follows)
	}
}

func TestTheFallenSeeTheirLastSecondsAsTheirKillerDid(t *testing.T) {
	m, ann, cat, dan := start(centre, game.Point{X: 1700, Y: 1600})
	m.Tick(60)
	for range fullHealth / shotDamage {
		ann.Hit(cat.Entity, 1, 0)
		m.Tick(reloadTicks)
	}
	killCams := gametest.Received[*wire.KillCam](cat)
	if len(killCams) != 1 || killCams[0].Slot != uint32(ann.Slot) || len(gametest.Received[*wire.KillCam](dan)) > 0 {
		t.Fatalf("got %v", killCams)
	}
	playback, err := client.NewKillCamPlayback(killCams[0])
	must(err)
	view, err := client.NewWorldView(playback, client.WorldViewOptions{})
	must(err)
	var health []uint32
	for now := time.Duration(0); playback.ShownTick() < float64(playback.Last()); now += time.Second / 60 {
		view.Update(now)
		if victim := smooth.StateOf[fighter](view, cat.Entity); victim != nil {
			health = append(health, victim.Health)
		}
		if eye, _ := view.Own(); eye.ID != ann.Entity {
			t.Fatalf("the camera follows entity %d", eye.ID)
		}
		if killer := smooth.StateOf[fighter](view, ann.Entity); killer.Name != "ann" || killer.Medkits+killer.LoadedAt != 0 {
			t.Fatalf("the killer shows as %v", killer)
		}
	}
	if got := slices.Compact(health); !slices.Equal(got, []uint32{100, 80, 60, 40, 20}) || playback.Last()-playback.First() != 60 {
		t.Errorf("in ticks %d to %d the health goes %v", playback.First(), playback.Last(), got)
	}
}

func TestTheStormEndsAMatchInWhichNobodyFights(t *testing.T) {
	m, _, _, _ := start(game.Point{}, centre)
	m.Tick(30 * 20)
	if result, _ := m.Result(); string(result) != "team 2 wins" {
		t.Errorf("got %q", result)
	}
}
