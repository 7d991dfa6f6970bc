// Package store keeps matches in PostgreSQL: the turns of durable ones as they are played, and replays.
//
// After start-up every write is a single statement that commits by itself, so a node that freezes holds no lock.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"
)

// What a caller can be told.
var (
	ErrNotFound  = errors.New("no such match")
	ErrEnded     = errors.New("the match has ended")
	ErrNotEnded  = errors.New("the match has not ended")
	ErrLost      = errors.New("the server stopped before the replay was saved")
	ErrBadCursor = errors.New("the cursor is not one that a page of this replay gave")
	ErrFenced    = errors.New("the match has been claimed by another owner")
	ErrBacklog   = errors.New("too much is waiting for the database")
)

const (
	// statementTimeout is how long a write may take. A commit is then tried again.
	statementTimeout = 5 * time.Second
	// maxIDBytes is more than any key or user id has. A longer one is not looked up.
	maxIDBytes = 256
)

// Options are a Store's settings. The callbacks may be nil, and are called from several goroutines.
type Options struct {
	// Retention is how long an ended or abandoned match is kept.
	Retention time.Duration
	// MaxReplayBytes is how much of the replays may wait for the database. It is at least maxBacklogBytes.
	MaxReplayBytes int
	// CallTargets name the kinds of server code that are told of each ending.
	CallTargets []string
	// OnError hears of failures in the background.
	OnError func(error)
	// OnCommit hears of each commit that succeeded.
	OnCommit func(took time.Duration)
	// Standing and Answer are both set on a node that others may Ask.
	Standing func() Standing
	Answer   func(ctx context.Context, request []byte) []byte
}

// Store is one node's access to the tables. It is safe for concurrent use.
type Store struct {
	pools
	options Options
	node    string
	// Replays and worlds have committers of their own, so that a large one never delays a durable match's turn.
	turns, replays, worlds *committer
	beating, asking        *semaphore.Weighted
	// awaited holds the channel to nudge for each notification.
	awaited    sync.Map
	hasPeers   atomic.Bool
	loads      *semaphore.Weighted
	missedBeat atomic.Pointer[time.Time] // When a heartbeat last failed.

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open migrates the tables and starts the committers, the heartbeat and the sweeper, which outlive ctx.
// After that it uses connections of its own, made like those of db.
func Open(ctx context.Context, db *sql.DB, options Options) (*Store, error) {
	if options.OnError == nil {
		options.OnError = func(error) {}
	}
	if options.OnCommit == nil {
		options.OnCommit = func(time.Duration) {}
	}
	if err := migrate(ctx, db); err != nil {
		return nil, fmt.Errorf("preparing Douki's tables: %w", err)
	}
	pools, err := openPools(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("opening Douki's own connections: %w", err)
	}
	s := &Store{pools: pools, options: options, node: rand.Text(), loads: semaphore.NewWeighted(maxLoads)}
	s.beating, s.asking = semaphore.NewWeighted(1), semaphore.NewWeighted(maxRequests)
	if err := s.introduce(ctx); err != nil {
		pools.close()
		return nil, err
	}
	s.turns = newCommitter(s, s.commits, maxBacklogBytes)
	s.replays = newCommitter(s, s.work, max(maxBacklogBytes, options.MaxReplayBytes))
	s.replays.shortestFirst = true
	s.worlds = newCommitter(s, s.work, maxBacklogBytes)

	ctx, s.stop = context.WithCancel(context.Background())
	s.workers.Go(func() { s.turns.run(ctx) })
	s.workers.Go(func() { s.replays.run(ctx) })
	s.workers.Go(func() { s.worlds.run(ctx) })
	s.onDemand(ctx, pleaseBeat, beatInterval, s.Beat)
	if options.Answer != nil {
		s.onDemand(ctx, pleaseAnswer, 0, s.answerRequests)
		s.workers.Go(func() { s.listen(ctx) })
	}
	s.workers.Go(func() { s.repeat(ctx, s.sweepInterval(), s.sweep) })
	s.workers.Go(func() { s.repeat(ctx, lostInterval, s.callForLost) })
	return s, nil
}

// Flush waits until the listeners have heard of every record that was queued before the call,
// and until every earlier Release has taken effect.
func (s *Store) Flush(ctx context.Context) error {
	return s.flush(ctx, func(*Writer) bool { return true })
}

// beforeReading turns away what cannot be in the tables, and waits for what this node has queued for a match:
// its players may have had End while its last record is still on the way.
func (s *Store) beforeReading(ctx context.Context, key, userID string) error {
	if !canBeID(key) || !canBeID(userID) {
		return ErrNotFound
	}
	return s.FlushMatch(ctx, key)
}

// FlushMatch is Flush for one match.
func (s *Store) FlushMatch(ctx context.Context, key string) error {
	return s.flush(ctx, func(w *Writer) bool { return w.key == key })
}

func (s *Store) flush(ctx context.Context, wanted func(*Writer) bool) error {
	for _, settled := range slices.Concat(s.turns.watch(wanted), s.replays.watch(wanted), s.worlds.watch(wanted)) {
		select {
		case <-settled:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the database: %w", ctx.Err())
		}
	}
	return nil
}

// Close stops the store's goroutines. What is still queued is never saved, so Flush first.
// A match that was not released can be claimed once this node's lease has lapsed.
func (s *Store) Close() {
	s.stop()
	s.workers.Wait()
	s.close()
}

func (s *Store) repeat(ctx context.Context, interval time.Duration, job func(context.Context) error) {
	for sleep(ctx, interval) {
		if err := job(ctx); err != nil && ctx.Err() == nil {
			s.options.OnError(err)
		}
	}
}

// exec runs one statement and returns how many rows it changed.
func exec(ctx context.Context, db *sql.DB, timeout time.Duration, statement string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// canBeID reports whether text is worth looking up. PostgreSQL would fail on a NUL or on broken UTF-8.
func canBeID(text string) bool {
	return len(text) <= maxIDBytes && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}
