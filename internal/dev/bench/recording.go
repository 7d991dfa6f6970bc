package bench

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/bench/stats/generated"
	"github.com/douki/douki/internal/load"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// The warm-up is for Node's compiler, and keeps everyone's first full view out of the figures.
const warmTicks, timedTicks = 100, 200

// recording is the movement of W's bots, the same in every run. Its JSON goes to the Colyseus side.
type recording struct {
	CellSize    int32     `json:"cellSize"`
	CellsAcross int32     `json:"cellsAcross"`
	WarmTicks   int       `json:"warmTicks"`
	Filtered    bool      `json:"filtered"`
	Frames      [][]int32 `json:"frames"` // For each tick, x and y of each player in turn.
	// Changes has, for each tick, a player, a field and its new value for each change. It is nil without declared state.
	Changes [][][3]int32 `json:"changes"`

	config  config.Match
	players int
}

func record(players int) (*recording, error) {
	c, err := parser.BuiltinPresets().Parse([]byte(worldConfig(players, 1)))
	if err != nil {
		return nil, err
	}
	edge := c.World.Bounds[2]
	r := &recording{CellSize: wCellSize, CellsAcross: edge/wCellSize + 1, WarmTicks: warmTicks, config: c, players: players}
	r.Frames = make([][]int32, warmTicks+timedTicks)
	random := rand.New(rand.NewPCG(1, 2))
	for range players {
		walker := load.NewWalker(c, aoi.Point{X: random.Int32N(edge + 1), Y: random.Int32N(edge + 1)}, random.Uint64())
		for tick := range r.Frames {
			at := walker.Step()
			r.Frames[tick] = append(r.Frames[tick], at.X, at.Y)
		}
	}
	return r, nil
}

func (r *recording) at(tick, player int) aoi.Point {
	return aoi.Point{X: r.Frames[tick][2*player], Y: r.Frames[tick][2*player+1]}
}

// hides picks every tenth entity and every other viewer, as colyseus/world.js does.
func (r *recording) hides(viewer, other int) bool {
	return r.Filtered && viewer%2 == 1 && other%10 == 0
}

// cost is that of a recording's timed ticks.
type cost struct {
	Bytes int64         `json:"bytes"` // Of payload, counted for each player who gets it.
	Time  time.Duration `json:"nanoseconds"`
}

func (c cost) millisecondsPerTick() float64 { return c.Time.Seconds() * 1000 / timedTicks }

// playback runs a recording through Douki's world. It is the world's outbox, and encodes as a match does.
type playback struct {
	*recording
	world     *world.World
	match     game.Match
	stats     map[uint32]*generated.Stats // Only when verifying.
	cost      cost
	viewers   []viewer // Only when verifying.
	sightings int
	err       error
}

// viewer is what one client has decoded.
type viewer struct {
	unpacker wire.Unpacker
	sees     map[uint32]aoi.Point
	states   map[uint32][]byte
}

func (r *recording) newPlayback() *playback {
	c, p := r.config.World, &playback{recording: r}
	spawns := make([][2]int32, r.players)
	for i := range spawns {
		spawns[i] = [2]int32(r.Frames[0][2*i:])
	}
	var schema *declared.Schema
	if r.Changes != nil {
		schema = generated.Schema
	}
	p.world = world.New(world.Config{
		TickRate: r.config.TickRate, CellSize: c.CellSize, Bounds: c.Bounds, Spawns: spawns, MaxSpeed: c.MaxSpeed,
		Hits: c.Hits, Rewind: time.Duration(c.RewindMS) * time.Millisecond, Schema: schema,
	}, p, nil)
	p.match.World = p.world.Stage()
	for i := range r.players {
		p.world.Join(wire.Slot(i+1), world.Terms{Deltas: true}, 0)
	}
	for viewer := 0; r.Filtered && viewer < r.players; viewer++ {
		for other := range r.players {
			if r.hides(viewer, other) {
				p.err = errors.Join(p.err, p.world.Stage().SetVisibility(p.world.Reserve(wire.Slot(other+1)), wire.Slot(viewer+1), world.Never))
			}
		}
	}
	return p
}

func (p *playback) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	data := payload.Encode(wire.Protobuf)
	p.cost.Bytes += int64(len(data) * len(to))
	if op != wire.OpWorld {
		p.err = fmt.Errorf("the world answered a recorded move with op code %d", op)
	}
	for i := 0; p.viewers != nil && p.err == nil && i < len(to); i++ {
		p.err = p.viewers[to[i]-1].apply(data)
	}
}

// run times all that the world does: checking the moves, filtering and encoding.
func (p *playback) run() (cost, error) {
	var watch stopwatch
	var move wire.Move
	for tick, frame := range p.Frames {
		if tick == warmTicks {
			p.cost.Bytes, watch = 0, startStopwatch()
		}
		now := time.Duration(tick) * time.Second / wTickRate
		for i := range p.players {
			move.X, move.Y = frame[2*i], frame[2*i+1]
			if refusal := p.world.Move(wire.Slot(i+1), &move, now); refusal != nil {
				return cost{}, refusal
			}
		}
		if p.Changes != nil {
			p.changeState(tick)
		}
		p.world.Tick(now)
		if p.viewers != nil && p.err == nil {
			p.err = p.checkViews(tick)
		}
	}
	p.cost.Time = watch.read()
	return p.cost, p.err
}

// verify decodes every message, and holds each view to a scan of all pairs. It returns the number
// of entities in all the views of the timed ticks.
func (r *recording) verify() (sightings int, err error) {
	p := r.newPlayback()
	p.viewers = make([]viewer, r.players)
	_, err = p.run()
	return p.sightings, err
}

func (p *playback) checkViews(tick int) error {
	cells, ids := make([]aoi.Cell, p.players), make([]uint32, p.players)
	for i := range cells {
		at := p.at(tick, i)
		cells[i], ids[i] = aoi.Cell{X: at.X / p.CellSize, Y: at.Y / p.CellSize}, uint32(p.world.Reserve(wire.Slot(i+1)))
	}
	expected := map[uint32]aoi.Point{}
	for i := range p.viewers {
		clear(expected)
		for other, cell := range cells {
			if cells[i].Sees(cell) && !p.hides(i, other) {
				expected[ids[other]] = p.at(tick, other)
			}
		}
		if !maps.Equal(p.viewers[i].sees, expected) {
			return fmt.Errorf("tick %d: slot %d decoded %v, and should see %v", tick+1, i+1, p.viewers[i].sees, expected)
		}
		if tick >= warmTicks {
			p.sightings += len(expected)
		}
	}
	if p.Changes != nil {
		return p.checkState(tick)
	}
	return nil
}

func (v *viewer) apply(data []byte) error {
	var m wire.World
	if err := errors.Join(wire.Protobuf.Unmarshal(data, &m), m.Unpack(&v.unpacker)); err != nil {
		return err
	}
	if v.sees == nil {
		v.sees, v.states = map[uint32]aoi.Point{}, map[uint32][]byte{}
	}
	for _, id := range m.Left {
		delete(v.sees, id)
	}
	for _, e := range m.Entered {
		v.sees[e.Id], v.states[e.Id] = aoi.Point{X: e.X, Y: e.Y}, e.State
	}
	for _, e := range m.Changed {
		v.states[e.Id] = e.State
	}
	for _, e := range m.Moved {
		v.sees[e.Id] = aoi.Point{X: e.X, Y: e.Y}
	}
	return nil
}
