package playground

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// This is client/js/playground/battle in Go, step for step and byte for byte, so that the page has a referee without
// a Node process. A studio would run its own code as a worker. The browser test fails if the two differ.

// Name is what the page's configs give as their referee, their game and their map.
const Name = "playground"

const (
	fieldHeight   = 72
	monsterHealth = 320
	unitsPerArmy  = 50
	maxMonsters   = 14
	lastTurn      = 9000
	turnsToReturn = 100

	rallyOp, finishOp = 1, 2
)

type battle struct {
	width                 int32
	camps, spawns, combat *rng.Stream

	turn     int32
	over     bool
	armies   []*army
	monsters []*monster
}

type army struct {
	slot, leftAt, score int32
	username            []byte
	flag                fixed.Vec
	units               []fixed.Vec
}

type monster struct {
	at     fixed.Vec
	health int32
}

var formation = func() (places [unitsPerArmy]fixed.Vec) {
	for i := range int32(unitsPerArmy) {
		places[i] = fixed.Vec{X: fixed.Int(i + 1).Sqrt().Mul(fixed.Ratio(9, 10))}.Rotate(fixed.Ratio(i*2400, 1000))
	}
	return places
}()

// NewReferee makes the page's battle in its first state.
func NewReferee(start *wire.Start, label string) smooth.Referee {
	b := &battle{
		width: fieldHeight * 11 / 6,
		camps: rng.NewStream(start.Seed, 1), spawns: rng.NewStream(start.Seed, 2), combat: rng.NewStream(start.Seed, 3),
	}
	if settings, _ := config.ParseLabel(label); settings.World != nil {
		b.width = fieldHeight
	}
	for _, player := range start.Players {
		b.enlist(player)
	}
	return b
}

func (b *battle) Step(turn *wire.Turn) {
	if b.over {
		return
	}
	b.turn, b.over = int32(turn.Turn), turn.Turn >= lastTurn
	for _, a := range b.armies {
		if slices.Contains(turn.Left, uint32(a.slot)) {
			a.leftAt = b.turn
		}
	}
	for _, player := range turn.Joined {
		b.enlist(player)
	}
	b.armies = slices.DeleteFunc(b.armies, func(a *army) bool { return a.leftAt != 0 && b.turn-a.leftAt >= turnsToReturn })
	for _, input := range turn.Inputs {
		for _, op := range input.Ops {
			b.obey(input.Slot, op)
		}
	}
	if dice := b.spawns.At(turn.Turn, 0); len(b.monsters) < maxMonsters && dice.Chance(1, 3) {
		b.monsters = append(b.monsters, &monster{b.anywhere(dice), monsterHealth})
	}
	for _, a := range b.armies {
		b.march(a)
	}
	for i, m := range b.monsters {
		b.hunt(m, b.combat.At(turn.Turn, uint32(i)))
	}
	b.monsters = slices.DeleteFunc(b.monsters, func(m *monster) bool { return m.health <= 0 })
}

// Result is the checksum of the last state, and then each slot that has the best score.
func (b *battle) Result() ([]byte, bool) {
	if !b.over {
		return nil, false
	}
	result := fmt.Appendf(nil, "%08x", terms.Checksum(b.Save()))
	for _, a := range b.armies {
		if !slices.ContainsFunc(b.armies, func(other *army) bool { return other.score > a.score }) {
			result = fmt.Appendf(result, " %d", a.slot)
		}
	}
	return result, true
}

func (b *battle) anywhere(dice *rng.Stream) fixed.Vec {
	return fixed.Vec{X: fixed.Int(dice.Between(4, b.width-4)), Y: fixed.Int(dice.Between(4, fieldHeight-4))}
}

func (b *battle) armyOf(slot uint32) *army {
	if i := slices.IndexFunc(b.armies, func(a *army) bool { return a.slot == int32(slot) }); i >= 0 {
		return b.armies[i]
	}
	return nil
}

func (b *battle) enlist(player *wire.Player) {
	if waiting := b.armyOf(player.Slot); waiting != nil {
		waiting.leftAt = 0
		return
	}
	flag := b.anywhere(b.camps.At(0, player.Slot))
	units := slices.Repeat([]fixed.Vec{flag}, unitsPerArmy)
	b.armies = append(b.armies, &army{slot: int32(player.Slot), username: []byte(player.Username), flag: flag, units: units})
}

func (b *battle) obey(slot uint32, op []byte) {
	switch a := b.armyOf(slot); {
	case len(op) > 0 && op[0] == finishOp:
		b.over = true
	case len(op) > 2 && op[0] == rallyOp && a != nil:
		a.flag = fixed.Vec{X: fixed.Int(min(int32(op[1]), b.width)), Y: fixed.Int(min(int32(op[2]), fieldHeight))}
	}
}

func (b *battle) march(a *army) {
	for i := range a.units {
		at := a.units[i].Toward(a.flag.Add(formation[i]), fixed.Ratio(3, 2)-fixed.Ratio(int32(i%7), 10))
		a.units[i] = at
		target := slices.IndexFunc(b.monsters, func(m *monster) bool { return m.health > 0 && at.Within(m.at, fixed.Int(7)) })
		if target < 0 {
			continue
		}
		if b.monsters[target].health--; b.monsters[target].health == 0 {
			a.score++
		}
	}
}

func (b *battle) hunt(m *monster, dice *rng.Stream) {
	if len(b.armies) == 0 {
		return
	}
	prey := slices.MinFunc(b.armies, func(p, q *army) int {
		return cmp.Or(cmp.Compare(m.at.Distance(p.flag), m.at.Distance(q.flag)), cmp.Compare(p.slot, q.slot))
	})
	m.at = m.at.Toward(prey.flag, fixed.Ratio(1, 2))
	for i, unit := range prey.units {
		if m.at.Within(unit, fixed.Int(2)) {
			prey.units[i] = unit.Add(fixed.Vec{X: fixed.Int(6)}.Rotate(fixed.Ratio(int32(dice.Below(628)), 100)))
		}
	}
}

// Save writes little-endian 32-bit words, each list after its length.
func (b *battle) Save() []byte {
	words := []int32{b.turn, 0, int32(len(b.armies))}
	if b.over {
		words[1] = 1
	}
	for _, a := range b.armies {
		words = append(words, a.slot, int32(len(a.username)))
		for _, letter := range a.username {
			words = append(words, int32(letter))
		}
		words = append(words, a.leftAt, a.score, int32(a.flag.X), int32(a.flag.Y), int32(len(a.units)))
		for _, unit := range a.units {
			words = append(words, int32(unit.X), int32(unit.Y))
		}
	}
	words = append(words, int32(len(b.monsters)))
	for _, m := range b.monsters {
		words = append(words, int32(m.at.X), int32(m.at.Y), m.health)
	}
	state, _ := binary.Append(nil, binary.LittleEndian, words) // It cannot fail on numbers.
	return state
}

func (b *battle) Load(state []byte) (err error) {
	word := func() int32 {
		if len(state) < 4 {
			err = errors.New("the state is cut short")
			return 0
		}
		value := int32(binary.LittleEndian.Uint32(state))
		state = state[4:]
		return value
	}
	point := func() fixed.Vec { return fixed.Vec{X: fixed.Num(word()), Y: fixed.Num(word())} }
	list := func(item func()) {
		for count := word(); count > 0 && err == nil; count-- {
			item()
		}
	}
	b.turn, b.over, b.armies, b.monsters = word(), word() == 1, nil, nil
	list(func() {
		a := &army{slot: word()}
		list(func() { a.username = append(a.username, byte(word())) })
		a.leftAt, a.score, a.flag = word(), word(), point()
		list(func() { a.units = append(a.units, point()) })
		b.armies = append(b.armies, a)
	})
	list(func() { b.monsters = append(b.monsters, &monster{point(), word()}) })
	return err
}
