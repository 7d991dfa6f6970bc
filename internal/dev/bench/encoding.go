package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/douki/douki/internal/dev/report"
)

// encoding sets Douki's world beside @colyseus/schema, with no server or socket on either side.
func (s *session) encoding(ctx context.Context) error {
	for _, v := range []variant{
		{"W's recorded movement, filtered and encoded", "world_bytes", "world_encode", func(*recording) {}},
		{"The same, with a tenth hidden from half of the viewers", "", "world_filtered", func(r *recording) { r.Filtered = true }},
		{"W with four fields an entity, one of which changes in a tenth of them each tick", "state_bytes", "state_encode", (*recording).addState},
	} {
		if !s.wants(v.bytesFigure, v.timeFigure) {
			continue
		}
		if err := s.encode(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// variant is one way to play the recording.
type variant struct {
	title                   string
	bytesFigure, timeFigure string // The first may be empty.
	prepare                 func(*recording)
}

func (s *session) encode(ctx context.Context, v variant) error {
	r, err := record(wPlayers)
	if err != nil {
		return err
	}
	v.prepare(r)
	s.step("Decoding Douki's messages and those of @colyseus/schema")
	sightings, err := r.verify()
	if err != nil {
		return err
	}
	colyseus, err := s.lab.colyseus(ctx)
	if err != nil {
		return err
	}
	text, err := json.Marshal(r)
	for i := 0; err == nil && i < len(colyseusLayouts); i++ {
		_, err = colyseus.play(ctx, text, "verify", colyseusLayouts[i])
	}
	if err != nil {
		return err
	}
	costs := make([][]cost, 1+len(colyseusLayouts)) // Douki's, and then each layout's.
	err = alternate(s.Rounds, len(costs), func(round, side int) (err error) {
		var c cost
		if side == 0 {
			s.step("round %d of %d: encoding", round+1, s.Rounds)
			c, err = r.newPlayback().run()
		} else {
			c, err = colyseus.play(ctx, text, "time", colyseusLayouts[side-1])
		}
		costs[side] = append(costs[side], c)
		return err
	})
	if err == nil {
		s.reportEncoding(costs, sightings, v)
	}
	return err
}

func (s *session) reportEncoding(costs [][]cost, sightings int, v variant) {
	t := report.Table{{"Side", "Payload B/s a client", "Bytes for an entity in view", "A tick, ms"}}
	var ourSize, ourTime, smallest, fastest report.Series
	for side, rounds := range costs {
		size := report.SeriesOf(rounds, func(c cost) float64 { return float64(c.Bytes) })
		took := report.SeriesOf(rounds, cost.millisecondsPerTick)
		name := "douki"
		if side == 0 {
			ourSize, ourTime = size, took
		} else {
			name = "@colyseus/schema: " + colyseusLayouts[side-1]
			smallest, fastest = lesser(smallest, size), lesser(fastest, took)
		}
		t.Add(name, size.Median()*wTickRate/timedTicks/wPlayers, size.Median()/float64(sightings), took)
	}
	s.printTable(fmt.Sprintf("%s: %d ticks, %.1f entities in a view", v.title, timedTicks, float64(sightings)/timedTicks/wPlayers), t)
	if v.bytesFigure != "" {
		s.record(v.bytesFigure, ourSize.Over(smallest))
	}
	s.record(v.timeFigure, ourTime.Over(fastest))
}

func lesser(best, candidate report.Series) report.Series {
	if best == nil || candidate.Median() < best.Median() {
		return candidate
	}
	return best
}

// growth sets W beside a world with ten times its players and area.
func (s *session) growth(context.Context) error {
	if !s.wants("world_growth") {
		return nil
	}
	// W is played ten times for each playing of the large world, so that both are timed for about as long.
	const factor = 10
	sizes, repeats := [2]int{wPlayers, factor * wPlayers}, [2]int{factor, 1}
	var took, memory [2]report.Series
	err := alternate(closeRounds*s.Rounds, len(sizes), func(_, side int) error {
		r, err := record(sizes[side])
		var milliseconds, heap float64
		for i := 0; err == nil && i < repeats[side]; i++ {
			before, p := liveHeap(), r.newPlayback()
			_, err = p.run()
			milliseconds += p.cost.millisecondsPerTick() / float64(repeats[side])
			heap = liveHeap() - before
			runtime.KeepAlive(p)
		}
		took[side], memory[side] = append(took[side], milliseconds), append(memory[side], heap/kibibyte)
		return err
	})
	if err != nil {
		return err
	}
	t := report.Table{{"Players", "A tick, ms", "Memory, KiB", "Bytes a player"}}
	for side, players := range sizes {
		t.Add(players, took[side], memory[side].Median(), memory[side].Median()*kibibyte/float64(players))
	}
	s.printTable(fmt.Sprintf("The world alone, as its players and area grow together: %d rounds", len(took[0])), t)
	s.record("world_growth", took[1].Over(took[0]))
	return nil
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
