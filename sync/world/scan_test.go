package world

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// trial plays at random, and keeps a model of the world with no grid in it.
type trial struct {
	*rig
	random *rand.Rand
	model  map[wire.EntityID]*modelled
	ids    []wire.EntityID // Every entity that there has been.

	teleported map[wire.EntityID]bool // In this tick.
	jumps      int
}

type modelled struct {
	Entity
	cell [2]float64
}

func TestEveryViewEqualsAScanOfAllPairs(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			config := defaults()
			config.Bounds, config.MaxSpeed, config.Spawns = wholePlane, 0, nil
			config.CellSize = []int32{1, 10, 1000, 1 << 29}[seed%4]
			config.CellMargin = []int32{0, config.CellSize / 3, config.CellSize + 1}[seed%3]
			tr := &trial{rig: newRig(t, config, nil), random: rand.New(rand.NewPCG(seed, 0)), model: map[wire.EntityID]*modelled{}}
			for range 60 {
				tr.teleported = map[wire.EntityID]bool{}
				for range tr.random.IntN(20) {
					tr.act()
				}
				before := map[wire.Slot]map[wire.EntityID]Entity{}
				for slot, s := range tr.screens {
					before[slot] = maps.Clone(s.view)
				}
				tr.ticks(1)
				tr.check()
				tr.checkJumps(before)
			}
			if tr.jumps == 0 {
				t.Error("nobody saw a jump")
			}
		})
	}
}

func (tr *trial) act() {
	slot := wire.Slot(1 + tr.random.IntN(10))
	switch roll := tr.random.IntN(100); {
	case roll < 10 || len(tr.ids) == 0:
		tr.arrive(slot)
	case roll < 14:
		tr.leave(slot)
		delete(tr.model, playerID(slot))
	case roll < 20:
		at, state := tr.point(), []byte{byte(roll)}
		id, err := tr.stage.Spawn(uint32(roll), at, state)
		tr.must(err)
		tr.add(Entity{ID: id, Kind: uint32(roll), At: at, State: state})
	default:
		if b := tr.model[tr.ids[tr.random.IntN(len(tr.ids))]]; b != nil {
			tr.alter(b)
		}
	}
}

// arrive is a first join, a rejoin or a takeover.
func (tr *trial) arrive(slot wire.Slot) {
	if tr.seats.find(slot) == nil {
		at := tr.point()
		tr.Reserve(slot)
		tr.SetPlace(slot, at.X, at.Y)
	}
	tr.join(slot)
	if tr.model[playerID(slot)] == nil {
		tr.add(tr.seats.find(slot).Entity)
	}
}

func (tr *trial) add(e Entity) {
	size := float64(tr.config.CellSize)
	tr.model[e.ID] = &modelled{e, [2]float64{math.Floor(float64(e.At.X) / size), math.Floor(float64(e.At.Y) / size)}}
	tr.ids = append(tr.ids, e.ID)
}

func (tr *trial) alter(b *modelled) {
	switch roll := tr.random.IntN(100); {
	case roll < 8 && b.Slot == 0:
		tr.must(tr.stage.Remove(b.ID))
		delete(tr.model, b.ID)
	case roll < 25:
		b.State = []byte("ab")[:roll%3]
		tr.must(tr.stage.SetState(b.ID, b.State))
	case roll < 35:
		tr.must(tr.stage.Send(b.ID, nil))
	case roll < 45:
		tr.place(b, point(b.At.X+tr.offset(1), b.At.Y))
		tr.must(tr.stage.Teleport(b.ID, b.At))
		tr.teleported[b.ID] = true
	case roll < 70:
		tr.place(b, point(b.At.X+tr.offset(1), b.At.Y+tr.offset(1)))
	default:
		tr.place(b, tr.point())
	}
}

func (tr *trial) place(b *modelled, to aoi.Point) {
	if b.At = to; b.Slot != 0 {
		tr.move(b.Slot, to.X, to.Y)
	} else {
		tr.must(tr.stage.Move(b.ID, to))
	}
	size, margin := float64(tr.config.CellSize), float64(tr.config.CellMargin)
	for axis, position := range [2]float64{float64(to.X), float64(to.Y)} {
		if position < b.cell[axis]*size-margin || position >= (b.cell[axis]+1)*size+margin {
			b.cell[axis] = math.Floor(position / size)
		}
	}
}

func (tr *trial) offset(cells int64) int32 {
	reach := cells * int64(tr.config.CellSize)
	return int32(tr.random.Int64N(2*reach+1) - reach)
}

// point is near the origin, or near a corner of the plane and so wrapped to any of the four.
func (tr *trial) point() aoi.Point {
	base := []int32{0, 0, 0, math.MaxInt32}[tr.random.IntN(4)]
	return point(base+tr.offset(2), base+tr.offset(2))
}

func sameEntity(a, b Entity) bool {
	return a.ID == b.ID && a.Kind == b.Kind && a.Slot == b.Slot && a.At == b.At && bytes.Equal(a.State, b.State)
}

func (tr *trial) checkJumps(before map[wire.Slot]map[wire.EntityID]Entity) {
	for slot, s := range tr.screens {
		var got, want []uint32
		if s.last.GetTick() == tr.tick {
			got = slices.Sorted(slices.Values(s.last.Jumped))
		}
		for id, e := range s.view {
			old, seen := before[slot][id]
			distance := math.Hypot(float64(e.At.X)-float64(old.At.X), float64(e.At.Y)-float64(old.At.Y))
			if seen && distance > 0 && (tr.teleported[id] || distance > float64(tr.config.CellSize)) {
				want = append(want, uint32(id))
			}
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			tr.t.Fatalf("tick %d: slot %d is told that %v jumped, but it was %v", tr.tick, slot, got, want)
		}
		tr.jumps += len(got)
	}
}

func (tr *trial) check() {
	for slot, s := range tr.screens {
		viewer, want := tr.model[playerID(slot)], map[wire.EntityID]Entity{}
		for id, b := range tr.model {
			if math.Abs(b.cell[0]-viewer.cell[0]) <= 1 && math.Abs(b.cell[1]-viewer.cell[1]) <= 1 {
				want[id] = b.Entity
			}
		}
		if !maps.EqualFunc(s.view, want, sameEntity) {
			tr.t.Fatalf("tick %d: slot %d sees %v\nbut the scan gives %v", tr.tick, slot, s.view, want)
		}
	}
	occupied := map[[2]float64]bool{}
	for _, b := range tr.model {
		occupied[b.cell] = true
	}
	if len(tr.views.areas) != len(occupied) {
		tr.t.Fatalf("%d areas are kept for %d occupied cells", len(tr.views.areas), len(occupied))
	}
}
