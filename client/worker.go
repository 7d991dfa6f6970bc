package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/internal/referee"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	defaultWorkerMatches = 200
	// jobPollInterval is how often a worker asks a node that had no job for it.
	jobPollInterval = 250 * time.Millisecond
	// progressInterval is the longest that a referee plays on without a checksum, which is how the server knows that it lives.
	progressInterval = 2 * time.Second
)

// Worker judges the matches whose config names its referee. Any number can serve the same nodes.
type Worker struct {
	// Server lists every node, since each gives out the jobs of its own matches.
	Server Server
	// HTTPKey is Nakama's runtime.http_key.
	HTTPKey string
	// Name is the matches' `referee`.
	Name string
	// Version is the matches' `version`. The worker is given no others, so change it whenever the game's rules change.
	Version string
	// NewReferee makes the game in its first state. Each match calls it, and plays, on a goroutine of its own.
	NewReferee func(start *wire.Start, label string) smooth.Referee
	// MaxMatches is how many it judges at once; 200 if zero.
	MaxMatches int
	// OnError, if set, hears of each match that it fails and each node that it loses, from any goroutine.
	OnError func(error)
}

type job struct {
	Ref
	Token string `json:"token"`
	// Replay is the token of a match that has ended unjudged, which has no ID.
	Replay string `json:"replay"`
}

// Run takes jobs until ctx ends, and then returns nil. Its matches pass to other workers.
// It returns an error if a node refuses its requests, as for a wrong key.
func (w Worker) Run(ctx context.Context) error {
	nodes, err := w.Server.nodes()
	if err != nil {
		return err
	}
	if w.NewReferee == nil {
		return errors.New("a Worker needs NewReferee")
	}
	if w.OnError == nil {
		w.OnError = func(error) {}
	}
	places := semaphore.NewWeighted(int64(cmp.Or(max(w.MaxMatches, 0), defaultWorkerMatches)))
	group, ctx := errgroup.WithContext(ctx)
	for _, address := range nodes.Addresses() {
		group.Go(func() error { return w.serve(ctx, nodes, address, places) })
	}
	return group.Wait()
}

func (w Worker) serve(ctx context.Context, nodes *nakama.Nodes, address string, places *semaphore.Weighted) error {
	for wasReachable := true; places.Acquire(ctx, 1) == nil; {
		var given job
		reply, err := nodes.CallAt(ctx, address, nakama.Basic(w.HTTPKey), nakama.RPC("douki_referee", request{Name: w.Name, Version: w.Version, Replays: true}.encode(), nil))
		if err == nil {
			err = json.Unmarshal(reply, &given)
		}
		if err != nil && ctx.Err() == nil {
			if err = fmt.Errorf("asking %s for a job: %w", address, expose(err)); nakama.Repeatable(err) == nakama.Final {
				return err
			}
			if wasReachable {
				w.OnError(err)
			}
		}
		if wasReachable = err == nil; given.Token == "" {
			places.Release(1)
			_ = sleep(ctx, jobPollInterval)
			continue
		}
		// Not waited for, since a game that hangs would keep Run from ever returning.
		go func() {
			defer places.Release(1)
			if err := w.judge(ctx, address, given); err != nil && ctx.Err() == nil {
				w.OnError(fmt.Errorf("judging match %s: %w", given.Key, err))
			}
		}()
	}
	return nil
}

func (w Worker) judge(ctx context.Context, address string, given job) error {
	w.Server.Addresses = []string{address}
	c, err := FromToken(w.Server, given.Token, "")
	if err != nil {
		return err
	}
	if given.Replay != "" {
		return w.judgeReplay(ctx, c, given)
	}
	m := newMatch(c, JoinOptions{Snapshot: true, NoReconnect: true}, maxQueuedEvents)
	m.referee = true
	if err := m.join(ctx, given.Ref); err != nil {
		return err
	}
	j := &judging{match: m, newReferee: w.NewReferee}
	defer j.uploads.Wait()
	defer m.Close()
	defer context.AfterFunc(ctx, m.cancel)()
	return j.run()
}

func (w Worker) judgeReplay(ctx context.Context, c *Client, given job) error {
	recording, err := c.Recording(ctx, given.Key, given.Replay)
	if err != nil {
		return err
	}
	game, err := recording.playOut(w.NewReferee)
	if err != nil {
		return err
	}
	result, _ := game.Result()
	verdict, _ := json.Marshal(map[string]any{"key": given.Key, "result": result, "places": game.Places()}) // These always encode.
	_, err = c.user.Call(ctx, nakama.Basic(w.HTTPKey), nakama.RPC("douki_verdict", verdict, nakama.Repeatable))
	return expose(err)
}

// judging is a worker's side of one match.
type judging struct {
	match      *Match
	newReferee referee.NewGame

	game       *referee.Simulation // Nil until Start.
	reported   uint32
	reportedAt time.Time
	vouched    []Snapshot // The latest few, oldest first.
	uploads    sync.WaitGroup
}

func (j *judging) run() error {
	progress := time.NewTicker(progressInterval / 2)
	defer progress.Stop()
	for {
		var err error
		select {
		case event, open := <-j.match.Events():
			if !open {
				if err := j.match.Err(); !errors.Is(err, errShutdown) {
					return err
				}
				return nil // The node that resumes it gives the job out again.
			}
			err = j.handle(event)
		case <-progress.C:
			err = j.showProgress()
		}
		if err != nil {
			return err
		}
	}
}

func (j *judging) handle(event Event) (err error) {
	if j.game != nil {
		if _, over := j.game.Result(); over {
			return nil
		}
	}
	switch e := event.(type) {
	case *wire.Start:
		j.game, err = referee.Begin(j.newReferee, e, j.match.Welcome().Label)
	case *Snapshot:
		err = j.game.Load(e.Turn, e.State)
	case *wire.Turn:
		err = j.play(e)
	case StateWanted:
		if j.game == nil {
			break
		}
		if evidence, err := newEvidence(Snapshot{e.Turn, bytes.Clone(j.game.State(e.Turn))}); err == nil {
			j.uploads.Go(func() { _ = j.match.sendParts(j.match.ctx, evidence) }) // The match loses nothing without it.
		}
	case *wire.SnapshotWanted:
		for _, snapshot := range j.vouched {
			if snapshot.Turn == e.Turn {
				j.uploads.Go(func() { _ = j.match.Upload(j.match.ctx, snapshot) }) // The next snapshot will do as well.
			}
		}
	}
	if err != nil || j.game == nil {
		return err
	}
	if result, over := j.game.Result(); over {
		return j.match.Send(&wire.Result{Data: result, Places: j.game.Places()})
	}
	return nil
}

func (j *judging) play(turn *wire.Turn) error {
	report, err := j.game.Play(turn, j.match.Welcome().Turn)
	if report.Checksum != nil {
		j.report(report.Checksum)
	}
	if report.Snapshot != nil {
		snapshot := Snapshot{turn.Turn, report.Snapshot}
		j.vouched = append(j.vouched[max(len(j.vouched)+1-keptSnapshots, 0):], snapshot)
		_ = j.match.Vouch(snapshot) // A lost connection shows in the events.
	}
	return err
}

func (j *judging) showProgress() error {
	if j.game == nil || j.game.Played() == j.reported || time.Since(j.reportedAt) < progressInterval/2 {
		return nil
	}
	checksum, err := j.game.Checksum()
	if err == nil {
		j.report(checksum)
	}
	return err
}

func (j *judging) report(checksum *wire.Checksum) {
	j.reported, j.reportedAt = checksum.Turn, time.Now()
	_ = j.match.Send(checksum) // A lost connection shows in the events.
}
