package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

const (
	fullHealth, shotDamage, stormDamage = 100, 20, 10
	reloadTicks, exposedTicks           = 6, 40
	bushRadius, earshot                 = 120, 100
	runSpeed, bushSpeed                 = 500, 250
	firstRadius, shrinkPerSecond        = 2300, 150
)

var (
	centre = game.Point{X: 1600, Y: 1600}
	bushes = []game.Point{{X: 700, Y: 700}, {X: 2500, Y: 700}, {X: 1600, Y: 2550}, {X: 1200, Y: 1800}}
)

type (
	royale  struct{}
	fighter = generated.Fighter
)

func newRoyale() game.Rules { return royale{} }

func (royale) Schema() *declared.Schema { return generated.Schema }

func teamOf(e game.Entity) wire.Slot { return (e.Slot + 1) / 2 }

// must is for calls that fail only through a bug in these rules. The panic ends this match alone.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (royale) Start(m *game.Match) {
	game.MatchState[generated.Storm](m).Radius = firstRadius
	for _, at := range bushes {
		_, err := m.World.Add(at, &generated.Bush{})
		must(err)
	}
}

func (royale) Joined(m *game.Match, p game.Player) {
	if f := game.PlayerState[fighter](m, p.Slot); f.Name == "" {
		*f = fighter{Name: p.Username, Health: fullHealth, Medkits: 1}
	}
}

// Left counts as a death, or pulling the plug would be the best cover.
func (royale) Left(m *game.Match, p game.Player) {
	e, _ := m.World.Player(p.Slot)
	hurt(m, e, fullHealth, "leaving")
}

func (royale) Tick(m *game.Match) {
	storm, newSecond := game.MatchState[generated.Storm](m), m.Tick%uint32(m.TickRate) == 1
	if newSecond {
		storm.Radius = max(0, storm.Radius-shrinkPerSecond)
	}
	for e, f := range game.All[fighter](m) {
		if f.Health > 0 {
			conceal(m, e, f)
		}
		if newSecond && (storm.Radius == 0 || !e.At.Within(centre, int64(storm.Radius))) {
			hurt(m, e, stormDamage, "the storm")
		}
	}
}

// conceal runs on every tick. Setting what is already set costs next to nothing.
func conceal(m *game.Match, e game.Entity, f *fighter) {
	inBush := slices.ContainsFunc(bushes, func(bush game.Point) bool { return e.At.Within(bush, bushRadius) })
	speed := int32(runSpeed)
	if inBush {
		speed = bushSpeed
	}
	must(m.World.SetSpeed(e.ID, speed))
	for viewer := range game.All[fighter](m) {
		switch {
		case teamOf(viewer) == teamOf(e):
			must(m.World.SetVisibility(e.ID, viewer.Slot, world.Always))
		case inBush && m.Tick >= f.ExposedUntil && !viewer.At.Within(e.At, earshot):
			must(m.World.SetVisibility(e.ID, viewer.Slot, world.Never))
		default:
			must(m.World.SetVisibility(e.ID, viewer.Slot, world.Nearby))
		}
	}
}

// AllowShot gets only claims that are in range, well aimed, and clear of walls.
func (royale) AllowShot(m *game.Match, shot game.Shot) bool {
	isEnemy := func(e game.Entity) bool {
		f := game.StateOf[fighter](m, e.ID)
		return f != nil && f.Health > 0 && teamOf(e) != teamOf(shot.Attacker)
	}
	shooter, target := game.StateOf[fighter](m, shot.Attacker.ID), shot.Victim
	if !isEnemy(target) || shooter.Health == 0 || m.Tick < shooter.LoadedAt {
		return false
	}
	shooter.LoadedAt, shooter.ExposedUntil = m.Tick+reloadTicks, m.Tick+exposedTicks
	// An enemy who stood in the way at that tick takes the bullet.
	line := shot.Line
	line.Radius = func(e game.Entity) int32 {
		if isEnemy(e) {
			return 30
		}
		return -1
	}
	first, met := m.World.Cast(line)
	if met && first.Entity.ID != 0 {
		target = first.Entity
	}
	if hurt(m, target, shotDamage, shooter.Name); game.StateOf[fighter](m, target.ID).Health == 0 {
		must(m.World.KillCam(target.Slot, shot.Attacker.Slot, 3*time.Second))
	}
	return true
}

func (royale) Heal(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	f := game.PlayerState[fighter](m, p.Slot)
	if f.Medkits == 0 || f.Health == 0 {
		return nil, game.Refusal("you cannot heal now")
	}
	f.Medkits, f.Health = f.Medkits-1, fullHealth
	return nil, nil
}

func hurt(m *game.Match, e game.Entity, damage uint32, cause string) {
	f := game.StateOf[fighter](m, e.ID)
	if f.Health == 0 {
		return
	}
	if f.Health -= min(damage, f.Health); f.Health > 0 {
		return
	}
	must(m.World.EmitAll(&generated.Fall{Name: f.Name, Cause: cause}))
	must(m.World.SetVisibilityForAll(e.ID, world.Never))
	must(m.World.SetSpeed(e.ID, 0))
	standing := map[wire.Slot]bool{}
	for other, f := range game.All[fighter](m) {
		if f.Health > 0 {
			if standing[teamOf(other)] = true; teamOf(other) == teamOf(e) {
				must(m.World.Follow(e.Slot, other.Slot))
			}
		}
	}
	for team := range standing {
		if len(standing) == 1 {
			m.End(fmt.Appendf(nil, "team %d wins", team))
		}
	}
}
