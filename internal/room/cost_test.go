package room_test

import (
	"runtime"
	"testing"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// BenchmarkTurn is one turn of ten players with 8 bytes each, from their payloads to the one that goes out.
func BenchmarkTurn(b *testing.B) {
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		b.Run(encoding.String(), func(b *testing.B) {
			const turnsPerMatch = 10_000
			inputs := make([][]byte, turnsPerMatch)
			for i := range inputs {
				inputs[i] = encoding.Marshal(&wire.Input{Turn: uint32(i + 1), Ops: [][]byte{[]byte("8 bytes!")}})
			}
			var m *table
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%turnsPerMatch == 0 {
					m = newTable(b, `{"preset": "moba", "min_players": 10}`, false)
					m.do("join " + tenPlayers + " encoding=" + encoding.String())
				}
				for _, c := range m.clients {
					m.room.Receive(c, room.Message{Op: wire.OpInput, Data: inputs[i%turnsPerMatch]})
				}
				m.pass()
				m.room.Drain()
			}
		})
	}
}

func TestASteadyTurnAllocatesOnlyItsPayload(t *testing.T) {
	const turns = 200
	m := newTable(t, `{"preset": "moba", "min_players": 10}`, false)
	m.do("join " + tenPlayers)
	var inputs [][]byte
	for turn := range uint32(turns + 1) { // AllocsPerRun warms up with one more.
		inputs = append(inputs, wire.Protobuf.Marshal(&wire.Input{Turn: turn + 1, Ops: [][]byte{[]byte("8 bytes!")}}))
	}
	sent := 0
	allocations := testing.AllocsPerRun(turns, func() {
		for _, c := range m.clients {
			m.room.Receive(c, room.Message{Op: wire.OpInput, Data: inputs[0]})
		}
		inputs = inputs[1:]
		m.pass()
		sent += len(m.room.Drain().Messages)
	})
	if allocations > 1 || sent != turns+1 {
		t.Errorf("%v allocations a turn, and %d messages in all", allocations, sent)
	}
}

// BenchmarkHour reports the heap that a match holds after an hour of ten players at 15 turns a second.
func BenchmarkHour(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		before := heap()
		m := busyMatch(b, 60*60*15)
		b.ReportMetric(heap()-before, "MB")
		runtime.KeepAlive(m)
	}
}

// BenchmarkResumeAnHour is the part of a deploy's pause that grows with a match's age: walking the turns, once they are in memory.
func BenchmarkResumeAnHour(b *testing.B) {
	const turns = 60 * 60 * 15
	m := newTable(b, `{"preset": "moba", "min_players": 10, "durable": true}`, false)
	m.do("join " + tenPlayers)
	for turn := 1; turn <= turns; turn++ {
		input := wire.Protobuf.Marshal(&wire.Input{Turn: uint32(turn), Ops: [][]byte{[]byte("8 bytes!")}})
		for _, c := range m.clients {
			m.room.Receive(c, room.Message{Op: wire.OpInput, Data: input})
		}
		m.pass()
		for _, record := range m.room.Drain().Records {
			m.saved.Add(record)
			m.room.Saved(record)
		}
	}
	if len(m.saved.Turns) < turns-1 {
		b.Fatalf("only %d turns were saved", len(m.saved.Turns))
	}
	resume := func(b *testing.B, saved journal.Saved) {
		if _, err := room.Resume(saved, plainHost); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("crash", func(b *testing.B) {
		for b.Loop() {
			resume(b, m.saved)
		}
	})
	// The next node has read the turns before the pause. With none added since, one Past serves every round.
	b.Run("deploy", func(b *testing.B) {
		saved := m.saved
		var err error
		if saved.Ahead, err = m.saved.Past(); err != nil {
			b.Fatal(err)
		}
		for b.Loop() {
			resume(b, saved)
		}
	})
}
