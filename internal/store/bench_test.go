package store

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/douki/douki/internal/journal"
)

// stopwatch is a Listener that adds up how long a match's records took to be saved.
type stopwatch struct{ nanoseconds *atomic.Int64 }

var benchStart = time.Now()

func (s stopwatch) appended()            { s.nanoseconds.Add(-int64(time.Since(benchStart))) }
func (s stopwatch) Saved(journal.Record) { s.nanoseconds.Add(int64(time.Since(benchStart))) }
func (s stopwatch) Lost(err error)       { panic(err) }

func processCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// An op is one turn of 100 matches at 15 turns a second, in real time and evenly spread.
func BenchmarkDurableLoad(b *testing.B) {
	const matches, interval = 100, time.Second / 15 / 100
	var commits atomic.Int64
	watch := stopwatch{new(atomic.Int64)}
	s := newDatabase(b).nodeWith(Options{Retention: time.Hour, OnCommit: func(time.Duration) { commits.Add(1) }})
	var writers []*Writer
	for i := range matches {
		writers = append(writers, s.Create(fmt.Sprintf("%032x", i), "id", true, time.Now(), watch))
	}

	began, cpu, records := time.Now(), processCPU(b), 0
	for turn := uint32(1); b.Loop(); turn++ {
		record := journal.Record{Turns: []journal.Span{spanOf(turn, turn, 135)}}
		for _, w := range writers {
			time.Sleep(time.Until(began.Add(time.Duration(records) * interval)))
			watch.appended()
			w.Append(record)
			records++
		}
	}
	must(b, s.Flush(b.Context()))
	seconds := time.Since(began).Seconds()
	b.ReportMetric((processCPU(b)-cpu).Seconds()/seconds, "cpu-s/s")
	b.ReportMetric(float64(commits.Load())/seconds, "commits/s")
	b.ReportMetric(float64(watch.nanoseconds.Load())/float64(records)/1e6, "ms/save")
}

func BenchmarkReplayPageOfOneTurnRows(b *testing.B) {
	s := newDatabase(b).node()
	var spans []journal.Span
	for turn := range uint32(50_000) {
		spans = append(spans, spanOf(turn+1, turn+1, 135))
	}
	s.Create("k", "id", false, time.Now(), newRecorder()).Append(finalRecord(spans...))
	must(b, s.Flush(b.Context()))
	for b.Loop() {
		_, err := s.Replay(b.Context(), "k", Reader{UserID: "ann"}, "25000")
		must(b, err)
	}
}
