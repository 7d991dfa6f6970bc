package cluster

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/dev/sim/twin"
)

var (
	seeds   = flag.Uint64("seeds", 0, "run the seeds from 1 to this, and not as many as CI does")
	verbose = flag.Bool("logs", false, "print the faults and the nodes' logs")
)

// Go's race detector gives all the timers of a bubble one context, and crashes if two threads run them at once.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	m.Run()
}

// runSeeds fails if the default seeds do not reach all that is wanted.
func runSeeds(t *testing.T, defaultSeeds uint64, play func(*sim), wanted ...string) {
	settings, err := operator.Load(map[string]string{"DOUKI_PRESETS": "testdata/presets.yml", "DOUKI_CLIENT_CONFIG": "any"})
	if err != nil {
		t.Fatal(err)
	}
	reached, ran := map[string]int{}, uint64(0)
	for seed := range max(*seeds, defaultSeeds) {
		t.Run(fmt.Sprint(seed+1), func(t *testing.T) {
			ran++
			cryptotest.SetGlobalRandom(t, seed) // Keys, ids and secrets.
			synctest.Test(t, func(t *testing.T) {
				s := newSim(t, seed+1, settings, reached)
				defer s.close()
				play(s)
			})
		})
	}
	t.Log(reached)
	for _, name := range wanted {
		if reached[name] == 0 && ran >= defaultSeeds {
			t.Errorf("no seed reached %q", name)
		}
	}
}

// sim is one seed's run.
type sim struct {
	t        *testing.T
	seed     uint64
	ctx      context.Context
	stop     context.CancelFunc
	settings operator.Settings
	// latency is the most that a statement, or its answer, takes.
	latency time.Duration
	// proxyStatus, unless it is 0, is what a proxy answers while its node is away.
	proxyStatus int

	database *twin.Database
	exchange exchange
	machines []*machine
	endings  endings
	// losses counts what the nodes have said that they could not heal.
	losses atomic.Int32
	// troubles are the faults that are not over.
	troubles sync.WaitGroup
	// starting has the ids of the matches that their Nakama does not know yet.
	starting sync.Map

	mu      sync.Mutex
	uplinks []*uplink
	streams map[string]*dice
	reached map[string]int
	failed  []string
}

func newSim(t *testing.T, seed uint64, settings operator.Settings, reached map[string]int) *sim {
	s := &sim{t: t, seed: seed, settings: settings, database: twin.New(), streams: map[string]*dice{}, reached: reached}
	s.ctx, s.stop = context.WithTimeout(t.Context(), time.Hour)
	s.exchange = exchange{nodes: map[string]*storage{}, requests: map[string]*request{}, locks: map[string]lock{}}
	s.endings = endings{sim: s, heard: map[string]string{}, excused: map[string]bool{}}
	dice := s.dice("setting")
	s.latency, s.proxyStatus = pick(dice, time.Millisecond, 20*time.Millisecond), pick(dice, 0, 404, 502, 503)
	for _, name := range []string{"a", "b", "c"}[:2+dice.intN(2)] {
		s.machines = append(s.machines, s.newMachine(name))
	}
	return s
}

func (s *sim) close() {
	s.stop()
	s.troubles.Wait()
	for _, m := range s.machines {
		m.crash()
		close(m.listener)
	}
	for _, u := range s.uplinks {
		u.cut()
	}
	time.Sleep(time.Hour) // For every timer and relay to notice.
}

func (s *sim) machine(address string) *machine {
	return s.machines[slices.IndexFunc(s.machines, func(m *machine) bool { return m.address() == address })]
}

// newServer gives a client its own way to the nodes, which it tries from a different one each.
func (s *sim) newServer() client.Server {
	dice := s.dice("uplink")
	u := &uplink{sim: s, delay: pick(dice, time.Millisecond, 20*time.Millisecond, 100*time.Millisecond) + dice.upTo(time.Millisecond)}
	s.mu.Lock()
	s.uplinks = append(s.uplinks, u)
	s.mu.Unlock()
	server := client.Server{Dial: u.dial, HTTPClient: &http.Client{Transport: &http.Transport{DialContext: u.dial}}}
	first := dice.intN(len(s.machines))
	for i := range s.machines {
		server.Addresses = append(server.Addresses, s.machines[(first+i)%len(s.machines)].address())
	}
	return server
}

func (s *sim) newUser(id string) *client.Client {
	user, err := client.FromToken(s.newServer(), tokenFor(id, nil), "")
	if err != nil {
		s.t.Fatal(err)
	}
	return user
}

func (s *sim) trace(format string, args ...any) {
	if *verbose && s.ctx.Err() == nil {
		s.t.Log(time.Now().Format("04:05.000000 ") + fmt.Sprintf(format, args...))
	}
}

// fail reports each check once, since what is wrong stays wrong.
func (s *sim) fail(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.failed, format) {
		s.failed = append(s.failed, format)
		s.t.Errorf("%s %s\nto see it again: go test ./internal/dev/sim/cluster -run '%s$' -seeds %d -logs -count 5",
			time.Now().Format("04:05.000000"), fmt.Sprintf(format, args...), s.t.Name(), s.seed)
	}
}

func (s *sim) reach(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reached[name]++
}

// dice is one stream of the seed's numbers. Each user of chance has its own, so that the order of goroutines changes little.
type dice struct {
	mu   sync.Mutex
	rand *rand.Rand
}

func (s *sim) dice(name string) *dice {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[name] == nil {
		hash := fnv.New64()
		hash.Write([]byte(name))
		s.streams[name] = &dice{rand: rand.New(rand.NewPCG(s.seed, hash.Sum64()))}
	}
	return s.streams[name]
}

// upTo is exact to the nanosecond, so that two events seldom fall together and leave their order to Go.
func (d *dice) upTo(limit time.Duration) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Duration(d.rand.Int64N(int64(limit)))
}

func (d *dice) intN(n int) int   { return int(d.upTo(time.Duration(n))) }
func (d *dice) oneIn(n int) bool { return d.intN(n) == 0 }

func pick[T any](d *dice, choices ...T) T { return choices[d.intN(len(choices))] }
