package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

const (
	wallsPerCell                              = 2
	monstersPerPlayer                         = 10
	monsterKind, monsterRadius, monstersSpeed = 1, 16, 300
)

// town has walls 40 thick and 300 to 800 long on a square. A third of them are slanted.
func town(edge int32, seed uint64) *walls.Map {
	random := rand.New(rand.NewPCG(3, 4+seed))
	list := make([]walls.Wall, int(wallsPerCell*float64(edge)*float64(edge)/(wCellSize*wCellSize)))
	for i := range list {
		x, y, length := float64(random.Int32N(edge)), float64(random.Int32N(edge)), 300+500*random.Float64()
		sin, cos := math.Sincos([]float64{0, math.Pi / 2, math.Pi * random.Float64()}[i%3])
		for _, c := range [][2]float64{{0, 0}, {length, 0}, {length, 40}, {0, 40}} {
			list[i].Points = append(list[i].Points, [2]int32{int32(math.Round(x + c[0]*cos - c[1]*sin)), int32(math.Round(y + c[0]*sin + c[1]*cos))})
		}
	}
	m, _ := walls.New(list) // They are within its limits.
	return m
}

// writeTown saves W's as a map.
func writeTown(folder string) error {
	text := []byte(`<map><objectgroup name="walls">`)
	for _, wall := range town(wCellsAcross*wCellSize, 0).Walls() {
		text = append(text, `<object><polygon points="`...)
		for _, p := range wall.Points {
			text = fmt.Appendf(text, "%d,%d ", p[0], p[1])
		}
		text = append(text, `"/></object>`...)
	}
	return os.WriteFile(filepath.Join(folder, "town.tmx"), append(text, `</objectgroup></map>`...), 0o644)
}

// sight plays W among walls, which hide things on one side and not on the other.
func (s *session) sight(ctx context.Context) error {
	if !s.wants("sight_cost") {
		return nil
	}
	sides := make([]*side, 2)
	for i, name := range []string{"douki_walls", "douki_walls_sight"} {
		c := strings.Replace(worldConfig(wPlayers, wPlayers), `"world": {`, fmt.Sprintf(`"world": {"map": "town", "line_of_sight": %t, `, i == 1), 1)
		sides[i] = douki(name, 1, wPlayers, c)
		sides[i].tickRate, sides[i].plan.Walls = wTickRate, town(wCellsAcross*wCellSize, 0)
	}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("W among %d walls, without and with line of sight", len(sides[0].plan.Walls.Walls())), sides)
	s.record("sight_cost", cpuRatio(sides[1], sides[0]))
	return nil
}

// hunt is a town in which each monster chases the nearest player, and looks for the nearest again on every tick.
type hunt struct {
	world    *world.World
	walkers  []*load.Walker
	monsters []wire.EntityID
	ticks    int
}

func (*hunt) Send(_ wire.Op, _ []wire.Slot, payload wire.Payload) { payload.Encode(wire.Protobuf) }

func newHunt(players int, seed uint64) (*hunt, error) {
	c, err := parser.BuiltinPresets().Parse([]byte(worldConfig(players, 1)))
	if err != nil {
		return nil, err
	}
	edge, h, random := c.World.Bounds[2], new(hunt), rand.New(rand.NewPCG(5, 6+seed))
	m := town(edge+1, seed)
	h.world = world.New(world.Config{
		TickRate: c.TickRate, CellSize: c.World.CellSize, Bounds: c.World.Bounds, MaxSpeed: c.World.MaxSpeed, HitRadius: c.World.HitRadius,
		Walls: m, HasRules: true,
	}, h, nil)
	stage := h.world.Stage()
	err = stage.SetKindBody(monsterKind, world.Body{Radius: monsterRadius})
	for i := range players {
		h.world.Join(wire.Slot(i+1), world.Terms{}, 0)
		player, _ := stage.Player(wire.Slot(i + 1))
		h.walkers = append(h.walkers, load.NewWalker(c, player.At, random.Uint64()))
		h.walkers[i].Walls = m
		for range monstersPerPlayer {
			id, failure := stage.Spawn(monsterKind, aoi.Point{X: random.Int32N(edge), Y: random.Int32N(edge)}, nil)
			h.monsters, err = append(h.monsters, id), errors.Join(err, failure, stage.SetSpeed(id, monstersSpeed))
		}
	}
	return h, err
}

// tick gives its time, and how many monsters moved in it.
func (h *hunt) tick() (took time.Duration, moved int) {
	stage, now := h.world.Stage(), time.Duration(h.ticks)*time.Second/wTickRate
	moves, before := make([]wire.Move, len(h.walkers)), make([]world.Entity, len(h.monsters))
	for i, walker := range h.walkers {
		at := walker.Step()
		moves[i].X, moves[i].Y = at.X, at.Y
	}
	for i, id := range h.monsters {
		before[i], _ = stage.Entity(id)
	}
	watch := startStopwatch()
	for i := range moves {
		_ = h.world.Move(wire.Slot(i+1), &moves[i], now) // They are all in the world.
	}
	for _, id := range h.monsters {
		prey, _ := stage.Nearest(id, 0)
		_ = stage.Chase(id, prey.ID, 0) // So are these.
	}
	h.world.Tick(now)
	took, h.ticks = watch.read(), h.ticks+1
	for i, id := range h.monsters {
		if after, _ := stage.Entity(id); after.At != before[i].At {
			moved++
		}
	}
	return took, moved
}

// chase sets 500 chasing monsters beside 5,000 on ten times the area. Searches have a budget, so the table
// also says how many moved: a world that left its monsters waiting for paths would only seem to be quick.
func (s *session) chase(context.Context) error {
	if !s.wants("chase_growth") {
		return nil
	}
	sizes := [2]int{wPlayers / 10, wPlayers}
	var mean, longest, moving [2]report.Series
	err := alternate(closeRounds*s.Rounds, len(sizes), func(round, side int) error {
		s.step("round %d of %d: chasing", round+1, closeRounds*s.Rounds)
		var sum, most time.Duration
		var movers int
		// One small town may need a third of the searches of the next, so each side plays the same area in all.
		towns := wPlayers / sizes[side]
		for i := range towns {
			h, err := newHunt(sizes[side], uint64(round*towns+i))
			if err != nil {
				return err
			}
			for tick := range warmTicks + timedTicks {
				took, moved := h.tick()
				if most = max(most, took); tick >= warmTicks {
					sum, movers = sum+took, movers+moved
				}
			}
		}
		mean[side], longest[side] = append(mean[side], sum.Seconds()*1000/timedTicks/float64(towns)), append(longest[side], most.Seconds()*1000)
		moving[side] = append(moving[side], float64(movers)/timedTicks/(wPlayers*monstersPerPlayer))
		return nil
	})
	if err != nil {
		return err
	}
	t := report.Table{{"Monsters", "A tick, ms", "The longest, from the first on, ms", "Share that moves in a tick"}}
	for side, players := range sizes {
		t.Add(players*monstersPerPlayer, mean[side], longest[side], moving[side].Median())
	}
	s.printTable("Monsters that chase the nearest player among walls, ten to a player", t)
	s.record("chase_growth", mean[1].Over(mean[0]))
	return nil
}
