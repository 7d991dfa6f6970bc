package world

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

// ruledTrial is a trial in which the rules also say who sees what, and spectators watch.
type ruledTrial struct {
	*trial
	usual     map[wire.EntityID]Visibility
	except    map[wire.EntityID]map[wire.Slot]Visibility
	sight     map[wire.Slot]int
	following map[wire.Slot]wire.Slot
	poses     map[wire.EntityID]Pose
	// past is what each slot should have seen, by tick.
	past       map[uint32]map[wire.Slot]sight
	spectators []*spectator
}

type sight map[wire.EntityID]posed

type posed struct {
	Entity
	pose Pose
}

type spectator struct {
	*screen
	watcher *Watcher
	slot    wire.Slot
}

func TestEveryViewEqualsAScanUnderVisibilitySightBudgetsAndSpectators(t *testing.T) {
	for seed := range uint64(48) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			config := defaults()
			config.Bounds, config.MaxSpeed, config.Spawns = wholePlane, 0, nil
			config.CellSize = []int32{1, 10, 1000, 1 << 29}[seed%4]
			config.CellMargin = []int32{0, config.CellSize / 3, config.CellSize + 1}[seed%3]
			config.ThreeD, config.MovesPerTick = seed/4%2 == 1, []int{0, 0, 1, 3}[seed/8%4]
			config.Spectators, config.FollowDelay = true, time.Duration(seed%5)*100*time.Millisecond
			tr := &ruledTrial{
				trial: &trial{rig: newRig(t, config, nil), random: rand.New(rand.NewPCG(seed, 1)), model: map[wire.EntityID]*modelled{}, teleported: map[wire.EntityID]bool{}},
				usual: map[wire.EntityID]Visibility{}, except: map[wire.EntityID]map[wire.Slot]Visibility{}, sight: map[wire.Slot]int{},
				following: map[wire.Slot]wire.Slot{}, poses: map[wire.EntityID]Pose{}, past: map[uint32]map[wire.Slot]sight{},
			}
			for i := range 3 {
				screen, watcher := tr.watch(wire.Slot(i), i == 1)
				tr.spectators = append(tr.spectators, &spectator{screen, watcher, wire.Slot(i)})
			}
			for round := range 80 {
				for range tr.random.IntN(20) {
					// Players on the shared path must be taken over in mid-match, so the rules start late.
					if tr.act(); round > 10 && tr.random.IntN(4) == 0 {
						tr.rule(round > 40)
					}
				}
				tr.step(config.MovesPerTick == 0)
			}
			for range len(tr.ids) + 5 {
				tr.step(false)
			}
			tr.step(true)
		})
	}
}

func (tr *ruledTrial) rule(forAll bool) {
	id, v := tr.ids[tr.random.IntN(len(tr.ids))], Visibility(tr.random.IntN(3))
	slot, other := wire.Slot(1+tr.random.IntN(10)), wire.Slot(tr.random.IntN(11))
	if tr.model[id] == nil || tr.seats.find(slot) == nil {
		return
	}
	switch roll := tr.random.IntN(100); {
	case roll < 45:
		if tr.must(tr.stage.SetVisibility(id, slot, v)); tr.except[id] == nil {
			tr.except[id] = map[wire.Slot]Visibility{}
		}
		if id != playerID(slot) {
			tr.except[id][slot] = v
		}
	case roll < 55 && forAll:
		tr.must(tr.stage.SetVisibilityForAll(id, v))
		tr.usual[id], tr.except[id] = v, nil
	case roll < 65:
		tr.sight[slot] = 1 + tr.random.IntN(3)
		tr.must(tr.stage.SetSight(slot, tr.sight[slot]))
	case roll < 70 && (other == 0 || tr.seats.find(other) != nil):
		tr.must(tr.stage.Follow(slot, other))
		tr.following[slot] = other
	case roll < 75:
		s := tr.spectators[tr.random.IntN(len(tr.spectators))]
		s.slot = other
		s.watcher.Follow(other)
	case roll < 80 && tr.screens[slot] != nil:
		tr.screens[slot] = newScreen()
		tr.Join(slot, Terms{Batch: true}, tr.now)
	case tr.config.ThreeD && tr.model[id].Slot == 0:
		tr.poses[id] = Pose{int32(tr.random.Uint32()) >> tr.random.IntN(32), uint16(tr.random.Uint32())}
		tr.must(tr.stage.SetHeight(id, tr.poses[id].Z))
		tr.must(tr.stage.SetFacing(id, tr.poses[id].Yaw))
	}
}

func (tr *ruledTrial) scan(slot wire.Slot) sight {
	eye, want := tr.model[playerID(slot)], sight{}
	if target := tr.following[slot]; target != 0 && tr.model[playerID(target)] != nil {
		eye = tr.model[playerID(target)]
	}
	for id, b := range tr.model {
		v, excepted := tr.except[id][eye.Slot]
		if !excepted {
			v = tr.usual[id]
		}
		near := max(math.Abs(b.cell[0]-eye.cell[0]), math.Abs(b.cell[1]-eye.cell[1])) <= float64(max(1, tr.sight[eye.Slot]))
		if b == eye || b.Slot == slot || v == Always || v == Nearby && near {
			want[id] = posed{b.Entity, tr.poses[id]}
		}
	}
	return want
}

// step runs a tick. Under a budget, only positions may lag.
func (tr *ruledTrial) step(exact bool) {
	tr.ticks(1)
	tr.past[tr.tick] = map[wire.Slot]sight{}
	for _, slot := range slices.Sorted(maps.Keys(tr.screens)) {
		tr.past[tr.tick][slot] = tr.scan(slot)
		tr.compare(fmt.Sprint("slot ", slot), tr.screens[slot], tr.past[tr.tick][slot], exact)
	}
	for _, s := range tr.spectators {
		tr.compare(fmt.Sprint("a spectator of slot ", s.slot), s.screen, tr.past[tr.tick-s.lag][s.slot], exact)
	}
}

func (tr *ruledTrial) compare(who string, s *screen, want sight, exact bool) {
	if budget := tr.config.MovesPerTick; budget > 0 && len(s.last.GetMoved()) > budget {
		tr.t.Fatalf("tick %d: %s got %d moves", tr.tick, who, len(s.last.Moved))
	}
	same := maps.EqualFunc(s.view, want, func(got Entity, want posed) bool {
		if !exact {
			got.At = want.At
		}
		return sameEntity(got, want.Entity) && (!exact || s.poses[got.ID] == want.pose)
	})
	if !same {
		tr.t.Fatalf("tick %d: %s sees %v with %v\nbut the scan gives %v", tr.tick, who, s.view, s.poses, want)
	}
}
