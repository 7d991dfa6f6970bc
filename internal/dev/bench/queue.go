package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	random "math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/pairing"
)

// queue has real clients wait on two nodes. Each has a query that nobody else meets, so every round of pairing tries them all in vain.
func (s *session) queue(ctx context.Context) error {
	if !s.wants("queue_growth") {
		return nil
	}
	s.printPopulations()
	if err := s.lab.build(ctx); err != nil {
		return err
	}
	options := devserver.Options{Nakama: s.lab.built.Nakama, Plugins: []string{s.lab.built.Plugin}, Flags: []string{"--session.token_expiry_sec=7200"}}
	var nodes []*devserver.Server
	for range 2 {
		node, err := devserver.Start(ctx, options)
		if err != nil {
			return err
		}
		defer node.Stop()
		nodes, options.DatabaseURL = append(nodes, node), node.DatabaseURL()
	}
	sizes := [2]int{1000, 10_000}
	s.step("Signing %d users in", sizes[1])
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: sizes[1]}}
	defer web.CloseIdleConnections()
	users := make([]*client.Client, sizes[1])
	var signing errgroup.Group
	signing.SetLimit(16)
	for i := range users {
		signing.Go(func() (err error) {
			users[i], err = client.Authenticate(ctx, client.Server{Addresses: []string{nodes[i%2].URL()}, HTTPClient: web}, rand.Text())
			return err
		})
	}
	if err := signing.Wait(); err != nil {
		return err
	}
	var cpu, calls [2]report.Series
	err := alternate(s.Rounds, len(sizes), func(_, side int) error {
		s.step("%d wait in the queue", sizes[side])
		used, answered, err := s.holdQueue(ctx, nodes, users[:sizes[side]])
		cpu[side], calls[side] = append(cpu[side], used), append(calls[side], answered)
		return err
	})
	if err != nil {
		return err
	}
	t := report.Table{{"Waiting", "Nakama and PostgreSQL, µs of CPU a second for each ticket", "Answers a minute for each ticket"}}
	for side, size := range sizes {
		t.Add(size, cpu[side], calls[side])
	}
	s.printTable("The queue on two nodes", t)
	s.record("queue_growth", cpu[1].Over(cpu[0]))
	return nil
}

// holdQueue gives the cost of one ticket once all wait. Its rate of answers shows whether the nodes kept up.
func (s *session) holdQueue(ctx context.Context, nodes []*devserver.Server, users []*client.Client) (microseconds, answersAMinute float64, _ error) {
	// Users come over the time that a call waits, so that their calls are spread as real ones are.
	const spread = 4 * time.Second
	ctx, stop := context.WithCancelCause(ctx)
	var waiting, entered sync.WaitGroup
	var answers atomic.Int64
	defer waiting.Wait()
	defer stop(nil)
	entering := make(chan struct{}, 16)
	for i, user := range users {
		entering <- struct{}{}
		entered.Add(1)
		enter := sync.OnceFunc(func() { <-entering; entered.Done() })
		waiting.Go(func() {
			defer enter()
			ticket := client.Ticket{
				Preset: "moba", Query: fmt.Sprintf("+properties.room:%d", i), Numbers: map[string]float64{"room": float64(i)},
				OnWaiting: func(time.Duration, int) { enter(); answers.Add(1) },
			}
			_, err := user.Queue(ctx, ticket)
			if errors.Is(err, client.ErrDisconnected) { // A first call is not repeated, and may meet an idle connection that has just been closed.
				_, err = user.Queue(ctx, ticket)
			}
			stop(fmt.Errorf("a ticket stopped waiting: %w", err))
		})
		time.Sleep(spread / time.Duration(len(users)))
	}
	entered.Wait()
	_ = pause(ctx, spread) // The second says why.
	read := func() (own time.Duration) {
		for _, node := range nodes {
			used, _ := cpuTime(node.PID()) // A node that has died shows in its tickets.
			own += used
		}
		return own
	}
	postgres, window := nodes[0].Postgres().PID(), max(s.Window, 2*spread)
	ownBefore, databaseBefore, answersBefore := read(), readChildrenTime(postgres), answers.Load()
	if pause(ctx, window) != nil {
		return 0, 0, context.Cause(ctx)
	}
	used, ticketSeconds := read()-ownBefore+readChildrenTime(postgres).since(databaseBefore), window.Seconds()*float64(len(users))
	return float64(used.Microseconds()) / ticketSeconds, 60 * float64(answers.Load()-answersBefore) / ticketSeconds, nil
}

// printPopulations pairs duels for a simulated hour, among players who come at random with a mu of 25 ± 6.
func (s *session) printPopulations() {
	const round = 200 * time.Millisecond
	t := report.Table{{"Players a minute", "Mean wait, s", "95% wait under, s", "Mean gap in mu"}}
	for _, perMinute := range []int{6, 60, 600} {
		dice := random.New(random.NewPCG(1, uint64(perMinute)))
		var parties []pairing.Party
		var waits []float64
		var waited, gaps float64
		for now, next := time.Duration(0), time.Duration(0); now < time.Hour; now += round {
			for i := range parties {
				parties[i].Waited += round
			}
			for ; next <= now; next += time.Duration(dice.ExpFloat64() * float64(time.Minute) / float64(perMinute)) {
				parties = append(parties, pairing.Party{Size: 1, Skill: 25 + 6*dice.NormFloat64(), Waited: now - next, Min: 2, Max: 2})
			}
			for _, match := range pairing.Pair(pairing.Rules{Rated: true, Teams: 2}, parties) {
				for _, i := range match {
					waits, waited = append(waits, parties[i].Waited.Seconds()), waited+parties[i].Waited.Seconds()
					parties[i].Size, gaps = 0, gaps+math.Abs(parties[match[0]].Skill-parties[match[1]].Skill)
				}
			}
			parties = slices.DeleteFunc(parties, func(p pairing.Party) bool { return p.Size == 0 })
		}
		slices.Sort(waits)
		t.Add(perMinute, waited/float64(len(waits)), waits[len(waits)*95/100], gaps/float64(len(waits)))
	}
	s.printTable("Rated duels in a simulated population", t)
}
