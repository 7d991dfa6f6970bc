package sim_test

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/douki/douki/internal/dev/sim"
)

const (
	defaultSeeds     = 300
	maxShownFailures = 10
)

var (
	seeds = flag.Uint64("seeds", defaultSeeds, "run the seeds from 1 to this")
	seed  = flag.Uint64("seed", 0, "run this seed alone, and print its trace")
)

// mustReach keeps the simulator honest: a run of the default seeds has to get to each of these.
var mustReach = map[string]string{
	"config ":       "lockstep,hybrid,world,strict,optimistic,authority client,authority server",
	"join in ":      "protobuf,json",
	"join refused ": "match_full,already_started,not_invited,bad_metadata,removed",
	"refusal ":      "malformed,unknown_op,not_allowed,too_large,too_early,too_late,rate_limited,lagging,stalled,replaced,removed",
	"end ":          "finished,disputed,empty,shutdown,limit,error",
	"fault ": "drop,half-open,takeover,hasty joins,abandoned join," +
		"link stall,silence,odd input,garbage,flood,uproar,resync,early result,held seat,ban," +
		"pause,idle lobby,database away,crash,handover,fenced,false upload",
	"": "resume,late input,repeated input,share used up,draw,desync,snapshot served,catch-up in batches,removed unready,out of view",
}

func TestSeeds(t *testing.T) {
	if *seed != 0 {
		if _, err := sim.Run(*seed, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	reached, failures := runSeeds(*seeds)
	for _, failed := range slices.Sorted(maps.Keys(failures))[:min(len(failures), maxShownFailures)] {
		t.Error(failures[failed])
	}
	if t.Failed() {
		t.Fatalf("%d of %d seeds failed", len(failures), *seeds)
	}
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%6d seeds reached %s", reached[name], name)
	}
	for _, prefix := range slices.Sorted(maps.Keys(mustReach)) {
		for name := range strings.SplitSeq(mustReach[prefix], ",") {
			if reached[prefix+name] == 0 && *seeds >= defaultSeeds {
				t.Errorf("no seed reached %s%s", prefix, name)
			}
		}
	}
}

// runSeeds uses every core, and counts the seeds that reached each thing.
func runSeeds(count uint64) (reached map[string]int, failures map[uint64]error) {
	reached, failures = map[string]int{}, map[uint64]error{}
	var mu sync.Mutex
	var group sync.WaitGroup
	workers := uint64(runtime.GOMAXPROCS(0))
	for worker := range workers {
		group.Go(func() {
			for seed := worker + 1; seed <= count; seed += workers {
				result, err := sim.Run(seed, nil)
				mu.Lock()
				for name := range result.Reached {
					reached[name]++
				}
				if err != nil {
					failures[seed] = err
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return reached, failures
}

func TestASeedAlwaysGivesTheSameTrace(t *testing.T) {
	digests := map[uint64]bool{}
	for seed := uint64(1); seed <= 10; seed++ {
		var first, second bytes.Buffer
		traced, _ := sim.Run(seed, &first) // TestSeeds reports failures.
		_, _ = sim.Run(seed, &second)
		untraced, _ := sim.Run(seed, nil)
		if first.String() != second.String() || traced.Digest != untraced.Digest {
			t.Errorf("seed %d ran differently the second time", seed)
		}
		if digests[traced.Digest] {
			t.Errorf("seed %d ran like an earlier one", seed)
		}
		digests[traced.Digest] = true
	}
}

func TestAFailureSaysHowToReproduceIt(t *testing.T) {
	text := (&sim.Failure{Seed: 42, Check: "same turns"}).Error()
	if !strings.Contains(text, `"same turns"`) || !strings.HasSuffix(text, "go test ./internal/dev/sim -run TestSeeds -seed 42") {
		t.Errorf("the failure reads %q", text)
	}
}
