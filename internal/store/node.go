package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Node is one server's part in keeping matches: its lease, its claims, its commits, and writing again what the database loses.
// It reaches the database through Tables alone. It is safe for concurrent use.
type Node struct {
	tables  Tables
	options Options
	node    string
	started time.Time
	// Replays and worlds have committers of their own, so that a large one never delays a durable match's turn.
	turns, replays, worlds *committer
	committers             []*committer // All three.
	settled                settlements
	loads                  *semaphore.Weighted

	beating    *semaphore.Weighted
	beatSoon   chan struct{}
	beats      atomic.Int64 // The number of the last heartbeat that was begun.
	sight      atomic.Pointer[sight]
	hasPeers   atomic.Bool
	missedBeat atomic.Pointer[time.Time] // When a heartbeat last failed.

	life    context.Context // It ends at Close.
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start joins the other nodes, and starts the committers and the heartbeat, which outlive ctx.
func Start(ctx context.Context, tables Tables, options Options) (*Node, error) {
	if options.OnError == nil {
		options.OnError = func(error) {}
	}
	if options.OnCommit == nil {
		options.OnCommit = func(time.Duration) {}
	}
	if options.OnLetters == nil {
		options.OnLetters = func() {}
	}
	n := &Node{
		tables: tables, options: options, node: rand.Text(), started: time.Now(), loads: semaphore.NewWeighted(maxLoads),
		beating: semaphore.NewWeighted(1), beatSoon: make(chan struct{}, 1),
	}
	n.turns = newCommitter(n, maxBacklogBytes)
	n.replays = newCommitter(n, max(maxBacklogBytes, options.MaxReplayBytes))
	n.worlds = newCommitter(n, maxBacklogBytes)
	n.committers = []*committer{n.turns, n.replays, n.worlds}
	n.turns.urgent, n.replays.shortestFirst = true, true
	if err := n.introduce(ctx); err != nil {
		return nil, err
	}
	n.life, n.stop = context.WithCancel(context.Background())
	for _, c := range n.committers {
		n.workers.Go(func() { c.run(n.life) })
	}
	n.workers.Go(func() { n.keepBeating(n.life) })
	n.workers.Go(func() { n.repeat(n.life, beatInterval/2, n.resettle) })
	n.workers.Go(func() { n.repeat(n.life, lostInterval, n.callForLost) })
	return n, nil
}

// ID names the node in the tables.
func (n *Node) ID() string { return n.node }

// Flush waits until the listeners have heard of every record that was queued before the call,
// and until every earlier Release has taken effect.
func (n *Node) Flush(ctx context.Context) error {
	return n.flush(ctx, func(*Writer) bool { return true })
}

// FlushMatch is Flush for one match.
func (n *Node) FlushMatch(ctx context.Context, key string) error {
	return n.flush(ctx, func(w *Writer) bool { return w.key == key })
}

// beforeReading turns away what cannot be in the tables, and waits for what this node has queued for a match:
// its players may have had End while its last record is still on the way.
func (n *Node) beforeReading(ctx context.Context, key, userID string) error {
	if !canBeID(key) || !canBeID(userID) {
		return ErrNotFound
	}
	return n.FlushMatch(ctx, key)
}

func (n *Node) flush(ctx context.Context, wanted func(*Writer) bool) error {
	for _, settled := range slices.Concat(n.turns.watch(wanted), n.replays.watch(wanted), n.worlds.watch(wanted)) {
		select {
		case <-settled:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the database: %w", ctx.Err())
		}
	}
	return nil
}

// Close stops the node's goroutines. What is still queued is never saved, so Flush first.
// A match that was not released can be claimed once this node's lease has lapsed.
func (n *Node) Close() {
	n.stop()
	n.workers.Wait()
}

func (n *Node) repeat(ctx context.Context, interval time.Duration, job func(context.Context) error) {
	for sleep(ctx, interval) {
		n.report(ctx, job(ctx))
	}
}

// report passes on a failure in the background. The heartbeat alone reports that the database has gone back.
func (n *Node) report(ctx context.Context, err error) {
	if errors.Is(err, ErrWentBack) {
		n.BeatSoon()
	} else if err != nil && ctx.Err() == nil {
		n.options.OnError(err)
	}
}

// steadily runs a statement that must not see, or build on, a database that is still being healed.
func steadily[T any](ctx context.Context, n *Node, statement func(Mark) (T, error)) (result T, err error) {
	for {
		if seen := n.sight.Load(); n.isSteady(seen) {
			if result, err = statement(seen.Mark); !errors.Is(err, ErrWentBack) {
				return result, err
			}
			n.BeatSoon()
		}
		if !sleep(ctx, pollInterval) {
			return result, fmt.Errorf("waiting for the nodes to check the database: %w", ctx.Err())
		}
	}
}

// doSteadily is steadily for a statement with no result.
func (n *Node) doSteadily(ctx context.Context, statement func(Mark) error) error {
	_, err := steadily(ctx, n, func(m Mark) (struct{}, error) { return struct{}{}, statement(m) })
	return err
}

// isSteady is false until this node has written again what it could, and the others have had a lease in which to do the same.
func (n *Node) isSteady(seen *sight) bool {
	return time.Since(seen.lastSetback()) > Lease && n.isHealed(seen.Era)
}

func (n *Node) isHealed(era int64) bool {
	return n.turns.isHealed(era) && n.replays.isHealed(era) && n.worlds.isHealed(era)
}
