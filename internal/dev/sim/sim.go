// Package sim plays whole matches against the real room, with virtual clients, links and storage, and
// holds everything that the room says against the protocol's rules. One seed decides a whole run.
package sim

import (
	"encoding/binary"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/douki/douki/wire"
)

// Result is what one run did.
type Result struct {
	// Digest sums up every message in both directions, with its time.
	Digest uint64
	// Reached counts the faults, refusals and endings that occurred, by name.
	Reached map[string]int
}

// Failure is the first rule that a run broke.
type Failure struct {
	Seed          uint64
	At            time.Duration
	Check, Detail string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d fails the check %q at %v: %s\n\tgo test ./internal/dev/sim -run TestSeeds -seed %d",
		f.Seed, f.Check, f.At, f.Detail, f.Seed)
}

// sim is one run: a match, its users, and what the checks remember.
type sim struct {
	dice
	scenario
	server
	seed uint64
	now  time.Duration
	// stormy is set while faults happen.
	stormy bool

	users     []*user
	database  database
	history   history
	ledger    ledger
	pacing    pacing
	checksums checksums
	ballots   ballots

	reached map[string]int
	digest  hash.Hash64
	trace   io.Writer
}

// Run plays the match of one seed. The error is a *Failure. trace may be nil, or gets a line for each event.
func Run(seed uint64, trace io.Writer) (result Result, err error) {
	s := &sim{dice: dice{rand.New(rand.NewPCG(seed, 0))}, seed: seed, reached: map[string]int{}, digest: fnv.New64a(), trace: trace}
	defer func() {
		result = Result{s.digest.Sum64(), s.reached}
		switch cause := recover().(type) {
		case nil:
		case *Failure:
			err = cause
		default:
			err = &Failure{seed, s.now, "no panic", fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	s.invent()
	s.storm()
	s.calm()
	s.finale()
	s.checkReplay()
	return result, nil
}

// fail stops the run.
func (s *sim) fail(check, format string, args ...any) {
	panic(&Failure{s.seed, s.now, check, fmt.Sprintf(format, args...)})
}

func (s *sim) reach(what string) {
	s.reached[what]++
	s.log("%s", what)
}

func (s *sim) log(format string, args ...any) {
	if s.trace != nil {
		_, _ = fmt.Fprintf(s.trace, "%9.3f %s\n", s.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// record adds one message to the digest and the trace.
func (s *sim) record(k *socket, direction string, op wire.Op, data []byte) {
	head := binary.AppendVarint(make([]byte, 0, 32), int64(s.now))
	_, _ = s.digest.Write(append(head, byte(k.id), byte(op)))
	_, _ = s.digest.Write(data)
	if s.trace != nil {
		s.log("%v %s %d %.200q", k, direction, op, data)
	}
}

// dice is the only source of chance in a run.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) upTo(limit time.Duration) time.Duration {
	return time.Duration(d.Int64N(int64(limit) + 1))
}

func (d dice) bytes(count int) []byte {
	data := make([]byte, 0, count+8)
	for len(data) < count {
		data = binary.LittleEndian.AppendUint64(data, d.Uint64())
	}
	return data[:count]
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
