package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	handoverTrip = 100 * time.Millisecond
	// The players settle on their paths for the first, and are watched for the second, which outlasts Nakama's patience with a dead socket.
	beforeHandover, afterHandover = 4 * time.Second, 40 * time.Second
	frame                         = 4 * time.Millisecond
)

var handoverSchemes = []struct{ name, config string }{
	{"Strict lockstep", `{"preset": "rts", "min_players": 1}`},
	{"Optimistic lockstep", `{"preset": "moba", "min_players": 1}`},
	{"World", `{"preset": "mmo"}`},
}

// A traveller is a player, on default options, whose device changes its network.
type traveller struct {
	user  *client.Client
	match *client.Match
	// gap is the longest that the game went without a turn played, or a step of its own entity.
	gap  time.Duration
	side uint32 // Of its walk, counted from 1.
}

// handOver takes the players' addresses away, gives them another, tells their clients, and prints how long play stood still.
func handOver(ctx context.Context, p plan, l *link) error {
	fmt.Fprintf(os.Stderr, "Playing for %v after a change of network\n", afterHandover)
	ctx, cancel := context.WithTimeout(ctx, afterHandover+patience)
	defer cancel()
	if err := errors.Join(l.impose(ctx, noLoss), l.setRoundTrip(ctx, handoverTrip)); err != nil {
		return err
	}
	var changedAt atomic.Pointer[time.Time]
	var all []*traveller
	playing, ctx := errgroup.WithContext(ctx)
	for i := range 2 * len(handoverSchemes) * max(1, p.matches/2) {
		t, err := setOut(ctx, handoverSchemes[i/2%len(handoverSchemes)].config, i%2 == 1)
		if err != nil {
			return err
		}
		defer t.match.Close()
		all = append(all, t)
		playing.Go(func() error { return t.play(ctx, &changedAt) })
	}
	time.Sleep(beforeHandover)
	trip, err := measureTrip(ctx, all)
	if err != nil {
		return err
	}
	changedAt.Store(new(time.Now()))
	err = l.configure(ctx, playerSide, "address flush dev players", "address add "+cellularIP+"/24 dev players",
		"neighbour replace "+serverIP+" lladdr "+serverMAC+" dev players")
	for _, t := range all {
		t.user.NetworkChanged()
	}
	if err := errors.Join(err, playing.Wait()); err != nil {
		return err
	}
	return printGaps(all, trip)
}

func setOut(ctx context.Context, config string, udp bool) (t *traveller, err error) {
	t = new(traveller)
	if t.user, err = client.Authenticate(ctx, client.Server{Addresses: []string{fmt.Sprintf("%s:%d", serverIP, apiPort)}}, rand.Text()); err != nil {
		return nil, err
	}
	ref, err := t.user.Create(ctx, config)
	if err == nil {
		t.match, err = t.user.Join(ctx, ref, client.JoinOptions{UDP: udp})
	}
	return t, err
}

// measureTrip confirms the wire's delay, and that each player is on their path.
func measureTrip(ctx context.Context, all []*traveller) (time.Duration, error) {
	for i, t := range all {
		if t.match.OnUDP() != (i%2 == 1) {
			return 0, errors.New("a player is on the wrong path")
		}
	}
	began := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprintf("%s:%d", serverIP, apiPort))
	if err != nil {
		return 0, err
	}
	return time.Since(began), conn.Close()
}

func (t *traveller) play(ctx context.Context, changedAt *atomic.Pointer[time.Time]) error {
	step, err := t.game()
	ticker, began := time.NewTicker(frame), time.Now()
	defer ticker.Stop()
	for last := began; err == nil; err = cmp.Or(err, ctx.Err(), t.match.Err()) {
		<-ticker.C
		now, moved := time.Now(), false
		if at := changedAt.Load(); at != nil {
			if t.gap = max(t.gap, now.Sub(last)); now.Sub(*at) >= afterHandover {
				return nil
			}
		}
		if moved, err = step(now.Sub(began)); moved {
			last = now
		}
	}
	return err
}

// game gives a frame's work, which reports whether play has gone on.
func (t *traveller) game() (func(now time.Duration) (bool, error), error) {
	if t.match.Welcome().Entity != 0 {
		return t.walk, nil
	}
	runner, err := client.NewRunner(t.match, func(start *wire.Start) smooth.Game { return toy.NewChase(start) }, client.RunnerOptions{})
	return func(now time.Duration) (bool, error) {
		before := runner.Progress().Confirmed
		_, err := runner.Update(now)
		return runner.Progress().Confirmed > before, err
	}, err
}

// walk goes round a square, so that no edge of the world stops it.
func (t *traveller) walk(now time.Duration) (moved bool, _ error) {
	for event := t.match.Poll(); event != nil; event = t.match.Poll() {
		if world, ok := event.(*wire.World); ok {
			moved = moved || len(world.Moved) > 0
		}
	}
	if side := uint32(now/time.Second) + 1; side != t.side {
		t.side = side
		return moved, t.match.Send(&wire.Steer{Seq: side, Dx: []int32{500, 0, -500, 0}[side%4], Dy: []int32{0, 500, 0, -500}[side%4]})
	}
	return moved, nil
}

func printGaps(all []*traveller, trip time.Duration) error {
	table := report.Table{{"Scheme", "Path", "Players", "Longest gap, ms"}}
	var longest time.Duration
	for kind := range 2 * len(handoverSchemes) {
		var gaps []time.Duration
		for i := kind; i < len(all); i += 2 * len(handoverSchemes) {
			gaps = append(gaps, all[i].gap)
		}
		longest = max(longest, slices.Max(gaps))
		table.Add(handoverSchemes[kind/2].name, []string{"WebSocket", "UDP"}[kind%2], len(gaps), int(slices.Max(gaps).Milliseconds()))
	}
	figures := []report.Figure{{Name: "handover_pause", Ratios: report.Series{float64(longest) / float64(handoverTrip)}, Limit: 6}}
	fmt.Printf("\nIn the %v after an announced change of network, on a round trip of %v. A TCP handshake took %v.\n\n%v\n%s",
		afterHandover, handoverTrip, trip.Round(time.Millisecond), table, report.Figures(figures))
	return report.Misses(figures)
}
