package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const (
	// databasePause is longer than a node's lease.
	databasePause = 4 * time.Second
	// burstPages is just within what one user may ask for at once.
	burstPages = 290
	// switchOverPause is the longest that play may stand still at a switchover, with room for a loaded machine.
	switchOverPause = 15 * time.Second
)

// storm is the faults, and what they need to remember.
type storm struct {
	nodes    [2]*devserver.Server
	database *database
	crowd    *crowd
	crews    *crews
	log      io.Writer

	reader    *client.Client
	replayKey string
	kills     int
	deploys   []window

	finders              []*client.Client
	rushes, findsRefused int
}

type window struct{ from, to time.Time }

func (s *storm) rage(ctx context.Context, length time.Duration) error {
	faults := []struct {
		name  string
		cause func(context.Context) error
	}{
		{"failover", s.failOver}, {"read-only switchover", s.switchOver}, {"rolling restart", s.deploy},
		{"rush of finds", s.rush}, {"replay burst", s.burst}, {"workers killed, frozen and replaced", s.crews.harry},
		{"kill -9", s.kill},
		{"mass disconnect", s.crowd.dropAll}, {"database pause", s.pauseDatabase},
	}
	s.crowd.awaitPlay(ctx)
	for i, began := 0, time.Now(); ctx.Err() == nil && (i < len(faults) || time.Since(began) < length); i++ {
		fault := faults[i%len(faults)]
		_, _ = fmt.Fprintf(s.log, "%4.0f s: %s\n", time.Since(began).Seconds(), fault.name)
		if err := fault.cause(ctx); err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		s.crowd.awaitPlay(ctx)
	}
	return ctx.Err()
}

func (s *storm) deploy(ctx context.Context) error {
	for _, node := range s.nodes {
		s.crowd.awaitPlay(ctx)
		from := time.Now().Add(-time.Second / 5) // A wait begins with the turn before.
		node.Shutdown()
		if err := node.Restart(ctx); err != nil {
			return err
		}
		s.deploys = append(s.deploys, window{from, time.Now()})
	}
	return nil
}

// kill takes the first node, to which a rolling restart has sent every match, and every other time both.
func (s *storm) kill(ctx context.Context) error {
	victims := s.nodes[:1+s.kills%2]
	s.kills++
	for _, node := range victims {
		node.Kill()
	}
	for _, node := range victims {
		if err := node.Restart(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *storm) pauseDatabase(context.Context) error {
	thaw, err := s.database.primary.Load().Freeze()
	defer thaw()
	time.Sleep(databasePause)
	return err
}

func (s *storm) failOver(ctx context.Context) error {
	lost, err := s.database.failOver(ctx)
	if _, _ = fmt.Fprintf(s.log, "        the replica lacked %d turns\n", lost); err == nil && lost <= 0 {
		return errors.New("the replica was not behind, so this tried nothing")
	}
	return err
}

func (s *storm) switchOver(ctx context.Context) error {
	old, err := s.database.switchOver(ctx)
	if err != nil {
		return err
	}
	defer old.Stop()
	began := time.Now()
	if s.crowd.awaitPlay(ctx); time.Since(began) > switchOverPause {
		return fmt.Errorf("play stood still for %v", time.Since(began))
	}
	return nil
}

func (s *storm) burst(ctx context.Context) error {
	served := make([]bool, burstPages)
	var asking sync.WaitGroup
	for i := range served {
		asking.Go(func() {
			_, err := s.reader.RPC(ctx, "douki_replay", fmt.Appendf(nil, `{"key": %q}`, s.replayKey))
			served[i] = err == nil // The node may turn some away.
		})
	}
	if asking.Wait(); !slices.Contains(served, true) {
		return fmt.Errorf("none of %d pages was served", burstPages)
	}
	return nil
}

// recordReplay plays a match whose first page is full.
func (s *storm) recordReplay(ctx context.Context) (err error) {
	const turns = 240
	if s.reader, err = client.Authenticate(ctx, client.Server{Addresses: []string{s.nodes[0].URL()}}, rand.Text()); err != nil {
		return err
	}
	ref, err := s.reader.Create(ctx, `{"preset": "rts", "min_players": 1, "tick_rate": 60}`)
	if err != nil {
		return err
	}
	match, err := s.reader.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	defer match.Close()
	s.replayKey = ref.Key
	_, err = client.Await[*wire.Start](ctx, match)
	for turn := uint32(1); turn <= turns && err == nil; turn++ {
		if err = match.Send(&wire.Input{Turn: turn, Ops: slices.Repeat([][]byte{make([]byte, 64)}, 16)}); err == nil {
			_, err = client.Await[*wire.Turn](ctx, match)
		}
	}
	if err == nil {
		_ = match.Send(new(wire.Result)) // It is kept, and sent again.
		_, err = client.Await[*wire.End](ctx, match)
	}
	return err
}

func (s *storm) longestDeployPause(reports []bot.Report) (longest time.Duration) {
	for _, report := range reports {
		for _, pause := range report.Pauses {
			from := time.UnixMilli(pause.FromUnixMS)
			if slices.ContainsFunc(s.deploys, func(w window) bool { return from.After(w.from) && from.Before(w.to) }) {
				longest = max(longest, time.Duration(pause.MS)*time.Millisecond)
			}
		}
	}
	return longest
}
