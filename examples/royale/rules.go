package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

const (
	kindBush, kindZone = 1, 2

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

type royale struct {
	fighters []*fighter
	zone     wire.EntityID
	radius   int32
}

type fighter struct {
	game.Player
	id      wire.EntityID
	team    wire.Slot
	health  int
	medkits byte
	// These are ticks.
	loadedAt, exposedUntil uint32
}

var _ interface {
	game.Ticker
	game.JoinListener
	game.LeaveListener
	game.ShotJudge
	game.CommandHandler
} = (*royale)(nil)

func newRoyale() game.Rules { return &royale{radius: firstRadius} }

// must is for calls that fail only through a bug in these rules. The panic ends this match alone.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (r *royale) Start(m *game.Match) {
	var err error
	for _, at := range bushes {
		_, err = m.World.Spawn(kindBush, at, nil)
		must(err)
	}
	r.zone, err = m.World.Spawn(kindZone, centre, nil)
	must(err)
	must(m.World.SetVisibilityForAll(r.zone, world.Always))
}

func (r *royale) find(slot wire.Slot) *fighter {
	if i := slices.IndexFunc(r.fighters, func(f *fighter) bool { return f.Slot == slot }); i >= 0 {
		return r.fighters[i]
	}
	return nil
}

func (r *royale) Joined(m *game.Match, p game.Player) {
	if r.find(p.Slot) == nil {
		e, _ := m.World.Player(p.Slot)
		f := &fighter{Player: p, id: e.ID, team: (p.Slot + 1) / 2, health: fullHealth, medkits: 1}
		r.fighters = append(r.fighters, f)
		f.publish(m)
	}
}

// Left counts as a death, or pulling the plug would be the best cover.
func (r *royale) Left(m *game.Match, p game.Player) {
	r.hurt(m, r.find(p.Slot), fullHealth, "leaving")
}

// publish shows a fighter's health to all who see them, and their medkits to them alone.
func (f *fighter) publish(m *game.Match) {
	must(m.World.SetState(f.id, []byte{byte(f.health)}))
	must(m.World.SetPrivateState(f.Slot, []byte{f.medkits}))
}

func (r *royale) Tick(m *game.Match) {
	newSecond := m.Tick%uint32(m.TickRate) == 1
	if newSecond {
		r.radius = max(0, r.radius-shrinkPerSecond)
		must(m.World.SetState(r.zone, binary.BigEndian.AppendUint16(nil, uint16(r.radius))))
	}
	for _, f := range r.fighters {
		if e, present := m.World.Entity(f.id); present && f.health > 0 {
			r.conceal(m, f, e.At)
			if newSecond && (r.radius == 0 || !e.At.Within(centre, int64(r.radius))) {
				r.hurt(m, f, stormDamage, "the storm")
			}
		}
	}
}

// conceal runs on every tick. Setting what is already set costs next to nothing.
func (r *royale) conceal(m *game.Match, f *fighter, at game.Point) {
	inBush := slices.ContainsFunc(bushes, func(bush game.Point) bool { return at.Within(bush, bushRadius) })
	speed := int32(runSpeed)
	if inBush {
		speed = bushSpeed
	}
	must(m.World.SetSpeed(f.id, speed))
	for _, viewer := range r.fighters {
		eye, present := m.World.Entity(viewer.id)
		switch {
		case !present:
		case viewer.team == f.team:
			must(m.World.SetVisibility(f.id, viewer.Slot, world.Always))
		case inBush && m.Tick >= f.exposedUntil && !eye.At.Within(at, earshot):
			must(m.World.SetVisibility(f.id, viewer.Slot, world.Never))
		default:
			must(m.World.SetVisibility(f.id, viewer.Slot, world.Nearby))
		}
	}
}

// AllowShot gets only claims that are in range, well aimed, and clear of walls.
func (r *royale) AllowShot(m *game.Match, shot game.Shot) bool {
	shooter, target := r.find(shot.Attacker.Slot), r.find(shot.Victim.Slot)
	if target == nil || shooter.health == 0 || target.team == shooter.team || m.Tick < shooter.loadedAt {
		return false
	}
	shooter.loadedAt, shooter.exposedUntil = m.Tick+reloadTicks, m.Tick+exposedTicks
	// An enemy who stood in the way at that tick takes the bullet.
	line := shot.Line
	line.Radius = func(e game.Entity) int32 {
		if f := r.find(e.Slot); f != nil && f.health > 0 && f.team != shooter.team {
			return 30
		}
		return -1
	}
	first, met := m.World.Cast(line)
	if met && first.Entity.ID != 0 {
		target = r.find(first.Entity.Slot)
	}
	r.hurt(m, target, shotDamage, shooter.Username)
	return true
}

func (r *royale) Command(m *game.Match, p game.Player, data []byte) ([]byte, error) {
	f := r.find(p.Slot)
	switch {
	case string(data) != "heal":
		return nil, errors.New("the only command is heal")
	case f.medkits == 0 || f.health == 0:
		return nil, errors.New("you cannot heal now")
	}
	f.medkits, f.health = f.medkits-1, fullHealth
	f.publish(m)
	return []byte("healed"), nil
}

func (r *royale) hurt(m *game.Match, f *fighter, damage int, cause string) {
	if f.health == 0 {
		return
	}
	f.health = max(0, f.health-damage)
	if f.publish(m); f.health > 0 {
		return
	}
	must(m.World.Broadcast(fmt.Appendf(nil, "%s fell to %s", f.Username, cause)))
	must(m.World.SetVisibilityForAll(f.id, world.Never))
	must(m.World.SetSpeed(f.id, 0))
	standing := map[wire.Slot]bool{}
	for _, other := range r.fighters {
		if other.health > 0 {
			if standing[other.team] = true; other.team == f.team {
				must(m.World.Follow(f.Slot, other.Slot))
			}
		}
	}
	for team := range standing {
		if len(standing) == 1 {
			m.End(fmt.Appendf(nil, "team %d wins", team))
		}
	}
}
