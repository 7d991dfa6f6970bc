package world

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/allocs"
	"github.com/douki/douki/wire"
)

type discard struct{}

func (discard) Send(wire.Op, []wire.Slot, wire.Payload) {}

// town is players and monsters who all keep moving at the top speed, with 1.25 players to a cell.
type town struct {
	*World
	encoding        wire.Encoding
	headings        [][2]int32
	move            wire.Move
	steer           wire.Steer
	payloads, bytes int
}

func newTown(players, monsters int, serverAuthority bool, encoding wire.Encoding) *town {
	random := rand.New(rand.NewPCG(3, 3))
	side := int32(1000 * math.Sqrt(float64(players)/1.25))
	config := defaults()
	config.Bounds, config.ServerAuthority = [4]int32{0, 0, side - 1, side - 1}, serverAuthority
	t := &town{encoding: encoding}
	t.World = New(config, t, nil)
	heading := func() [2]int32 {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		return [2]int32{int32(50 * cos), int32(50 * sin)}
	}
	for slot := range wire.Slot(players) {
		t.Join(slot+1, Terms{}, 0)
		t.headings = append(t.headings, heading())
	}
	for range monsters {
		id, _ := t.stage.Spawn(1, point(random.Int32N(side), random.Int32N(side)), nil)
		h := heading()
		t.stage.steer(t.stage.entities.find(id), 20*h[0], 20*h[1])
	}
	t.step()
	return t
}

func (t *town) Send(_ wire.Op, to []wire.Slot, payload wire.Payload) {
	t.payloads++
	t.bytes += len(to) * len(payload.Encode(t.encoding))
}

func (t *town) step() {
	now := time.Duration(t.tick) * time.Second / 10
	for i, p := range t.present {
		h := &t.headings[i]
		for axis, position := range [2]int32{p.At.X, p.At.Y} {
			if next := position + h[axis]; next < 0 || next > t.config.Bounds[2] {
				h[axis] = -h[axis]
			}
		}
		if t.config.ServerAuthority {
			t.steer.Seq, t.steer.Dx, t.steer.Dy = t.tick, 20*h[0], 20*h[1]
			_ = t.Steer(p.Slot, &t.steer)
		} else {
			t.move.X, t.move.Y = p.At.X+h[0], p.At.Y+h[1]
			_ = t.Move(p.Slot, &t.move, now)
		}
	}
	for _, e := range t.stage.steered {
		for axis, position := range [2]int32{e.At.X, e.At.Y} {
			if v := &e.motion.velocity[axis]; e.Slot == 0 && (position == 0 && *v < 0 || position == t.config.Bounds[2] && *v > 0) {
				*v = -*v
			}
		}
	}
	t.Tick(now)
}

// bytesPerMover is whole payloads, entering and leaving included, over the moving entities in view.
func (t *town) bytesPerMover(ticks int) float64 {
	t.tick += 1000 // Past the first seconds, whose tick numbers are shorter.
	t.bytes = 0
	movers := 0
	for range ticks {
		t.step()
		for _, p := range t.present {
			for range t.stage.grid.Around(p.spot.Cell()) {
				movers++
			}
		}
	}
	return float64(t.bytes) / float64(movers)
}

func TestAVisibleMoverTakesUnderFiveBytes(t *testing.T) {
	for _, c := range []struct {
		monsters        int
		serverAuthority bool
	}{{0, false}, {0, true}, {5000, true}, {20_000, false}} {
		got := newTown(500, c.monsters, c.serverAuthority, wire.Protobuf).bytesPerMover(3)
		if t.Logf("%+v: %.2f bytes", c, got); got > 4.95 {
			t.Errorf("%+v: %.2f bytes for each moving entity in view", c, got)
		}
	}
}

// pace has the players walk up and down, so that in the end every list has the room that it needs.
func (t *town) pace() {
	t.payloads = 0
	for range 2 {
		for range 10 {
			t.step()
		}
		for i, h := range t.headings {
			t.headings[i] = [2]int32{-h[0], -h[1]}
		}
	}
}

func TestSteadyTickAllocatesOnlyItsPayloads(t *testing.T) {
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		var town *town
		allocations := allocs.Count(func() func() {
			town = newTown(50, 0, false, encoding)
			for range 20 {
				town.pace()
			}
			return town.pace
		})
		if allocations != town.payloads {
			t.Errorf("%v: %d allocations for %d payloads", encoding, allocations, town.payloads)
		}
	}
}

func BenchmarkTick(b *testing.B) {
	for _, c := range []struct {
		players, monsters int
		encoding          wire.Encoding
	}{{500, 0, wire.Protobuf}, {5000, 0, wire.Protobuf}, {500, 0, wire.JSON}, {500, 5000, wire.Protobuf}, {500, 5000, wire.JSON}} {
		b.Run(fmt.Sprintf("players=%d/monsters=%d/%v", c.players, c.monsters, c.encoding), func(b *testing.B) {
			town := newTown(c.players, c.monsters, false, c.encoding)
			size := town.bytesPerMover(20)
			town.payloads = 0
			b.ReportAllocs()
			for b.Loop() {
				town.step()
			}
			b.ReportMetric(size, "B/mover")
			b.ReportMetric(float64(town.payloads)/float64(b.N), "payloads/op")
		})
	}
}

func BenchmarkTickWithIdleMonsters(b *testing.B) {
	town := newTown(500, 0, false, wire.Protobuf)
	for i := range int32(50_000) {
		if _, err := town.stage.Spawn(1, point(i%200*100, i/200*80), nil); err != nil {
			b.Fatal(err)
		}
	}
	town.Tick(0)
	for b.Loop() {
		town.Tick(0)
	}
}
