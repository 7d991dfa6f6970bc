package cluster

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// TestLockstep plays one durable match through every fault that can lose nothing.
func TestLockstep(t *testing.T) {
	runSeeds(t, 6, play, "resume", "proxy answered", "referee replaced", "judged", "failover")
}

// run is one seed's match.
type run struct {
	*sim
	workers sync.WaitGroup

	stopWorker context.CancelFunc
	// mishap is what the referee's next step does, if anything.
	mishap atomic.Pointer[func()]
}

func play(s *sim) {
	r, dice := &run{sim: s}, s.dice("storm")
	defer r.workers.Wait()
	defer s.stop()
	bots, calm, referee := make([]*bot.Bot, 2+dice.intN(2)), make(chan struct{}), pick(dice, "", `"referee": "toy",`)
	ref, err := s.newUser("host").Create(s.ctx, fmt.Sprintf(`{"preset": %q, %s "durable": true, "min_players": %d, "lockstep": {"snapshot_turns": %d}}`,
		pick(dice, "rts", "moba"), referee, len(bots), pick(dice, 0, 50)))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := range bots {
		bots[i] = r.newBot(fmt.Sprint("user", i), ref)
		defer bots[i].Match.Close()
	}
	var playing sync.WaitGroup
	for _, b := range bots {
		playing.Go(func() { b.Play(s.ctx, calm) })
	}
	r.startWorker()
	for range 10 {
		time.Sleep(dice.upTo(8*time.Second) + time.Second)
		r.fault(dice)
	}
	s.calm()
	close(calm)
	playing.Wait()
	r.check(bots)
	if referee != "" {
		r.checkVerdict(bots)
	}
}

func (r *run) newBot(userID string, ref client.Ref) *bot.Bot {
	match, err := r.newUser(userID).Join(r.ctx, ref, client.JoinOptions{})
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

func (r *run) fault(dice *dice) {
	name := pick(dice, "cut", "stall", "deploy", "deploy", "crash", "freeze", "flaky link", "database away", "failover",
		"worker dies", "referee panics", "referee hangs")
	switch length := dice.upTo(20 * time.Second); name {
	case "worker dies":
		r.stopWorker()
		time.Sleep(length)
		r.startWorker()
	case "referee panics":
		r.mishap.Store(new(func() { panic("a bug") }))
	case "referee hangs":
		r.mishap.Store(new(func() { <-r.ctx.Done() }))
	default:
		r.cause(name, length)
	}
}

func (r *run) check(bots []*bot.Bot) {
	var reports []bot.Report
	stale := 0 // A fault may cut a player off for longer than an op lasts.
	for _, b := range bots {
		stale += b.Stale
		if reports = append(reports, b.Report); b.Lost != "" {
			r.fail("a client gave up: %s", b.Lost)
		}
	}
	if tally := bot.Count(reports); tally.Ops == 0 || tally.OpsLost+tally.Diverged > 0 || (tally.OpsDropped-stale)*20 > tally.Ops {
		r.fail("%+v", tally)
	}
}

func (r *run) checkVerdict(bots []*bot.Bot) {
	var finishing sync.WaitGroup
	for _, b := range bots {
		finishing.Go(func() {
			if end, result := b.Finish(r.ctx); end.GetReason() != wire.EndFinished || !bytes.Equal(end.Result, result) {
				r.fail("got %v, where the result is %v; %s", end, result, b.Lost)
			}
		})
	}
	finishing.Wait()
	r.reach("judged")
}
