package cluster

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const defaultSeeds = 24

var seeds = flag.Uint64("seeds", defaultSeeds, "run the seeds from 1 to this")

func TestSeeds(t *testing.T) {
	reached, ran := map[string]int{}, 0
	for seed := uint64(1); seed <= *seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			synctest.Test(t, func(t *testing.T) { play(t, seed, reached) })
		})
	}
	t.Log(reached)
	for _, name := range []string{"resume", "proxy answered", "join refused", "referee replaced", "judged"} {
		if reached[name] == 0 && ran >= defaultSeeds {
			t.Errorf("no seed reached %s", name)
		}
	}
}

// run is one seed's match.
type run struct {
	*cluster
	*rand.Rand
	ctx     context.Context
	uplinks []*uplink
	workers sync.WaitGroup

	stopWorker context.CancelFunc
	// mishap is what the referee's next step does, if anything.
	mishap atomic.Pointer[func()]
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func play(t *testing.T, seed uint64, reached map[string]int) {
	random := rand.New(rand.NewPCG(seed, 0))
	players, referee := 2+random.IntN(2), pick(random, "", `"referee": "toy",`)
	config, err := parser.BuiltinPresets().Parse(fmt.Appendf(nil,
		`{"preset": %q, %s "durable": true, "min_players": %d, "lockstep": {"snapshot_turns": %d}}`,
		pick(random, "rts", "moba"), referee, players, pick(random, 0, 50)))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	identity := room.Identity{Key: "key", Config: config, Seed: random.Uint32(), Secret: make([]byte, 32)}
	r := &run{cluster: newCluster(t, identity, pick(random, 0, 404, 502, 503), reached), Rand: random, ctx: ctx}
	defer func() {
		cancel()
		r.workers.Wait()
		r.close()
		for _, u := range r.uplinks {
			u.cut()
		}
		time.Sleep(time.Minute) // For the timers and the relays to notice.
	}()

	bots, calm := make([]*bot.Bot, players), make(chan struct{})
	for i := range bots {
		bots[i] = r.newBot(fmt.Sprint("user", i))
		defer bots[i].Match.Close()
	}
	var playing sync.WaitGroup
	for _, b := range bots {
		playing.Go(func() { b.Play(ctx, calm) })
	}
	r.startWorker()
	for range 10 {
		time.Sleep(r.upTo(8*time.Second) + time.Second)
		r.fault()
	}
	time.Sleep(20 * time.Second)
	close(calm)
	playing.Wait()
	r.check(bots)
	if referee != "" {
		r.checkVerdict(bots)
	}
}

func (r *run) upTo(limit time.Duration) time.Duration { return time.Duration(r.Int64N(int64(limit))) }

func (r *run) newServer() client.Server {
	u := &uplink{cluster: r.cluster, delay: time.Duration(pick(r.Rand, 1, 20, 100)) * time.Millisecond}
	r.uplinks = append(r.uplinks, u)
	addresses := []string{"a:7350", "b:7350"}
	if r.IntN(2) == 0 {
		slices.Reverse(addresses)
	}
	return client.Server{Addresses: addresses, Dial: u.dial, HTTPClient: &http.Client{Transport: &http.Transport{DialContext: u.dial}}}
}

func (r *run) newBot(userID string) *bot.Bot {
	user, err := client.FromToken(r.newServer(), tokenFor(userID), "")
	if err != nil {
		r.t.Fatal(err)
	}
	match, err := user.Join(r.ctx, client.Ref{ID: r.match.id}, client.JoinOptions{})
	if err != nil {
		r.t.Fatal(err)
	}
	b, err := bot.New(match)
	if err != nil {
		r.t.Fatal(err)
	}
	return b
}

// unsound is a referee that can be made to fail.
type unsound struct {
	*toy.Referee
	run *run
}

func (u unsound) Step(turn *wire.Turn) {
	if mishap := u.run.mishap.Swap(nil); mishap != nil {
		(*mishap)()
	}
	u.Referee.Step(turn)
}

func (r *run) startWorker() {
	worker := client.Worker{Server: r.newServer(), Name: "toy", NewReferee: func(start *wire.Start, _ string) smooth.Referee {
		return unsound{toy.NewReferee(start, 0), r}
	}}
	ctx, cancel := context.WithCancel(r.ctx)
	r.stopWorker = cancel
	r.workers.Go(func() {
		if err := worker.Run(ctx); err != nil {
			r.t.Error(err)
		}
	})
}

func (r *run) fault() {
	name := pick(r.Rand, "cut", "stall", "deploy", "deploy", "crash", "database away", "worker dies", "referee panics", "referee hangs")
	n, u, length := r.nodes[pick(r.Rand, "a:7350", "b:7350")], pick(r.Rand, r.uplinks...), r.upTo(20*time.Second)
	r.t.Logf("%s: %s for %v", time.Now().Format("04:05.000"), name, length)
	restartLater := func() {
		time.AfterFunc(length, func() { r.do(func() { n.up = true }) })
	}
	switch name {
	case "cut":
		u.cut()
	case "stall":
		u.stall(length)
	case "deploy":
		if r.IntN(2) == 0 {
			u.cut() // This player misses End, and comes back to a match that is being handed over.
		}
		r.shutDown(n)
		restartLater()
	case "crash":
		r.crash(n, r.IntN(3))
		restartLater()
	case "database away":
		r.do(func() { r.awayUntil = time.Now().Add(length) })
	case "worker dies":
		r.stopWorker()
		time.Sleep(length)
		r.startWorker()
	case "referee panics":
		r.mishap.Store(new(func() { panic("a bug") }))
	case "referee hangs":
		r.mishap.Store(new(func() { <-r.ctx.Done() }))
	}
}

func (r *run) check(bots []*bot.Bot) {
	var reports []bot.Report
	for _, b := range bots {
		if reports = append(reports, b.Report); b.Lost != "" {
			r.t.Errorf("a client gave up: %s", b.Lost)
		}
	}
	if tally := bot.Count(reports); tally.Ops == 0 || tally.OpsLost+tally.Diverged > 0 || tally.OpsDropped*20 > tally.Ops {
		r.t.Errorf("%+v", tally)
	}
}

func (r *run) checkVerdict(bots []*bot.Bot) {
	var finishing sync.WaitGroup
	for _, b := range bots {
		finishing.Go(func() {
			if end, result := b.Finish(r.ctx); end.GetReason() != wire.EndFinished || !bytes.Equal(end.Result, result) {
				r.t.Errorf("got %v, where the result is %v; %s", end, result, b.Lost)
			}
		})
	}
	finishing.Wait()
	r.do(func() { r.reached["judged"]++ })
}
