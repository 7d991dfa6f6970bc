package rules_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/bench/horde/generated"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

const (
	heroes, monsters = 4, 50
	hordeConfig      = `{"preset": "mmo", "durable": false, "tick_rate": 20, "world": {"bounds": [0, 0, 1999, 1999], "cell_size": 2000, "max_speed": 300}}`
)

// horde is a match of the benchmarks' workload G. Each monster chases one hero for good.
type horde struct {
	*room.Room
	heroes []*room.Client
}

func newHordeStage(t testing.TB, hooks ...worker.Hook) *stage {
	c, err := parser.BuiltinPresets().Parse([]byte(hordeConfig))
	if err != nil {
		t.Fatal(err)
	}
	rules := program{schema: generated.Schema, hooks: hooks}
	s := &stage{TB: t, Room: room.New(room.Identity{Config: c, Secret: make([]byte, 32)}, room.Host{Game: rules})}
	s.remote = s.Rules().Remote()
	return s
}

func newHorde(b *testing.B) *horde {
	s := newHordeStage(b, worker.Hook_HOOK_TICK)
	h, start := &horde{Room: s.Room}, new(worker.Answer)
	for i := range heroes {
		h.heroes = append(h.heroes, s.join(fmt.Sprint(i)))
	}
	for id := uint32(2); id <= 2*monsters; id += 2 {
		start.Effects = append(start.Effects,
			&worker.Effect{Op: worker.Op_OP_SPAWN, Entity: id, Other: 1, X: rand.Int32N(2000), Y: rand.Int32N(2000)},
			&worker.Effect{Op: worker.Op_OP_SPEED, Entity: id, N: 150},
			&worker.Effect{Op: worker.Op_OP_CHASE, Entity: id, Other: id%(2*heroes) + 1})
	}
	s.tick()
	s.hear(start)
	return h
}

// BenchmarkHorde is the server's part of one tick of one match. They take turns as on a node, so that each has left the cache.
func BenchmarkHorde(b *testing.B) {
	const beats, perBeat = 3, 33
	var all [beats][perBeat]*horde
	for i := range beats * perBeat {
		all[i%beats][i/beats] = newHorde(b)
	}
	var steers [64][]byte
	for i := range steers {
		steers[i] = wire.Protobuf.Marshal(&wire.Steer{Seq: 1, Dx: rand.Int32N(2001) - 1000, Dy: rand.Int32N(2001) - 1000})
	}
	result, buffer := &worker.Result{Answers: []*worker.Answer{{}}}, []byte(nil)
	b.ReportAllocs()
	b.ResetTimer()
	for beat := 0; beat*perBeat < b.N; beat++ {
		for i, h := range all[beat%beats] {
			h.SetTime(time.Second + time.Duration(beat)*time.Second/60)
			for j, c := range h.heroes {
				h.Receive(c, room.Message{Op: wire.OpSteer, Data: steers[(beat/60*7+i+13*j)%len(steers)]})
			}
			h.Tick()
			e, _ := h.Rules().Remote().Next()
			buffer, _ = proto.MarshalOptions{}.MarshalAppend(buffer[:0], e)
		}
		for _, h := range all[beat%beats] {
			if h.Hear(result); len(h.Drain().Messages) == 0 {
				b.Fatal("the players were sent nothing")
			}
		}
	}
}
