// Package moba is a small 3v3 MOBA in lockstep, on the geometry kit. moba.ts and Moba.cs are the same game, and
// `make crossplay` plays it with two heroes in each language.
//
// Each base sends minions round the rocks to the other. Whoever is near a foe strikes it. A team wins when the other's base falls.
package moba

import (
	"slices"

	"github.com/douki/douki/examples/moba/generated"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	turnsPerSecond   = 30
	heroes, perWave  = 6, 4
	waveTurns        = 5 * turnsPerSecond
	gateTurn         = 15 * turnsPerSecond
	sight, dashReach = 160, 200
)

// roles are by generated.Role. A reach is from the centre.
var roles = [...]struct{ radius, speed, health, reach, damage int32 }{{16, 180, 300, 60, 25}, {40, 0, 1500, 130, 15}, {10, 120, 60, 24, 10}}

var arena = func() *walls.Map {
	m, _ := walls.New([]walls.Wall{ // They are within its limits.
		{Points: [][2]int32{{780, 150}, {820, 150}, {820, 340}, {780, 340}}},
		{Points: [][2]int32{{790, 340}, {810, 340}, {810, 460}, {790, 460}}, Door: "gate"},
		{Points: [][2]int32{{780, 460}, {820, 460}, {820, 650}, {780, 650}}},
		{Points: [][2]int32{{400, 330}, {520, 380}, {470, 490}, {380, 440}}},
		{Points: [][2]int32{{1200, 470}, {1080, 420}, {1130, 310}, {1220, 360}}},
	})
	return m.Within([4]int32{0, 0, 1600, 800})
}()

// home is where the base of team 1 or 2 stands.
func home(team int32) walls.Point { return walls.Point{X: 1400*team - 1300, Y: 400} }

// Game is the declared state and its step.
type Game struct {
	generated.Arena
	// Space is as of the last step, for drawing. Each step loads it from the state, so it rolls back with the rest.
	Space *walls.Space
}

// New begins one. Odd slots are team 1, and even ones team 2.
func New() *Game {
	g := &Game{Space: walls.NewSpace(arena, turnsPerSecond)}
	for i := range int32(heroes) {
		g.enlist(generated.RoleHero, 1+i%2)
	}
	g.enlist(generated.RoleBase, 1)
	g.enlist(generated.RoleBase, 2)
	g.Bodies = g.Space.Save()
	return g
}

func (g *Game) enlist(role generated.Role, team int32) {
	g.LastID++
	g.Fighters = append(g.Fighters, generated.Fighter{ID: g.LastID, Role: role, Health: roles[role].health})
	g.place(g.LastID, role, team)
}

// place puts a body on top of its base, which pushes it out.
func (g *Game) place(id uint32, role generated.Role, team int32) {
	circle := walls.Circle{At: home(team), Radius: roles[role].radius}
	g.Space.Add(id, walls.Body{Circle: circle, Layer: team, Speed: roles[role].speed, Fixed: role == generated.RoleBase})
}

// Step plays a turn.
func (g *Game) Step(turn *wire.Turn) {
	if g.Winner != 0 {
		return
	}
	if err := g.Space.Load(g.Bodies); err != nil {
		panic(err) // Only Save writes them.
	}
	for slot, op := range generated.Ops(turn) {
		if slot <= heroes {
			g.obey(&g.Fighters[slot-1], op, turn.Turn)
		}
	}
	for i := int32(0); i < 2*perWave && turn.Turn%waveTurns == 1; i++ {
		g.enlist(generated.RoleMinion, 1+i%2)
	}
	g.Space.SetDoor("gate", turn.Turn >= gateTurn)
	for i := range g.Fighters {
		g.fight(&g.Fighters[i], turn.Turn)
	}
	g.bury()
	g.Space.Step()
	g.Bodies = g.Space.Save()
}

func (g *Game) obey(hero *generated.Fighter, op any, turn uint32) {
	switch op := op.(type) {
	case *generated.Walk:
		g.Space.Body(hero.ID).GoTo(walls.Point{X: op.X, Y: op.Y}, 0)
	case *generated.Hunt:
		g.Space.Body(hero.ID).Chase(op.Target, 30)
	case *generated.Dash:
		if turn >= hero.DashesAt {
			g.Space.Body(hero.ID).Dash(walls.Point{X: min(max(op.Dx, -dashReach), dashReach), Y: min(max(op.Dy, -dashReach), dashReach)}, 6)
			hero.DashesAt = turn + 3*turnsPerSecond
		}
	}
}

func (g *Game) fight(f *generated.Fighter, turn uint32) {
	body := g.Space.Body(f.ID)
	if f.Role == generated.RoleMinion {
		if foe := g.foe(body, sight); foe != nil {
			body.Chase(foe.ID(), 8)
		} else {
			body.GoTo(home(3-body.Layer), 100)
		}
	}
	if foe := g.foe(body, roles[f.Role].reach); foe != nil && turn >= f.StrikesAt {
		g.Fighters[slices.IndexFunc(g.Fighters, func(other generated.Fighter) bool { return other.ID == foe.ID() })].Health -= roles[f.Role].damage
		f.StrikesAt = turn + turnsPerSecond
	}
}

// foe gives the oldest of the other team that is within a distance, and not behind a wall.
func (g *Game) foe(body *walls.Body, distance int32) *walls.Body {
	for _, other := range g.Space.Overlap(walls.Circle{At: body.At, Radius: distance, Ignores: 1 << body.Layer}) {
		if g.Space.Map().Clear(walls.Circle{At: body.At}, other.At) {
			return other
		}
	}
	return nil
}

func (g *Game) bury() {
	for i := range g.Fighters {
		switch f := &g.Fighters[i]; {
		case f.Health > 0:
		case f.Role == generated.RoleHero:
			f.Health = roles[f.Role].health
			g.place(f.ID, f.Role, g.Space.Body(f.ID).Layer)
		case f.Role == generated.RoleBase:
			g.Winner = 3 - g.Space.Body(f.ID).Layer
		default:
			g.Space.Remove(f.ID)
		}
	}
	g.Fighters = slices.DeleteFunc(g.Fighters, func(f generated.Fighter) bool { return f.Health <= 0 })
}

// BotOp gives the nth op of a simple player.
func BotOp(slot uint32, n int32) []byte {
	switch (n + int32(slot)) % 16 / 4 {
	case 0:
		return generated.Walk{X: 800, Y: 100 * int32(slot)}.Op()
	case 1:
		return generated.Dash{Dx: 100 - n%200, Dy: 90}.Op()
	}
	return generated.Hunt{Target: slot%heroes + 1}.Op()
}
