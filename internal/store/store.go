// Package store keeps matches in PostgreSQL: the turns of durable ones as they are played, and replays.
//
// After start-up every write is a single statement that commits by itself, so a node that freezes holds no lock.
// A Node has the logic, and reaches the database through Tables. The files named sql_*.go are those on PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/douki/douki/internal/journal"
)

// What a caller can be told.
var (
	ErrNotFound  = errors.New("no such match")
	ErrEnded     = errors.New("the match has ended")
	ErrNotEnded  = errors.New("the match has not ended")
	ErrLost      = errors.New("the server stopped before the replay was saved")
	ErrDamaged   = errors.New("the database has lost some of the match's turns")
	ErrBadCursor = errors.New("the cursor is not one that a page of this replay gave")
	ErrFenced    = journal.ErrFenced
	ErrBacklog   = errors.New("too much is waiting for the database")
)

const (
	// statementTimeout is how long a write may take. A commit is then tried again.
	statementTimeout = 5 * time.Second
	// pollInterval is the pause before looking again for what another node must do.
	pollInterval = 50 * time.Millisecond
	// maxIDBytes is more than any key or user id has. A longer one is not looked up.
	maxIDBytes = 256
)

// Options are a Store's settings. The callbacks may be nil, and are called from several goroutines.
type Options struct {
	// Retention is how long an ended or abandoned match is kept.
	Retention time.Duration
	// MaxReplayBytes is how much of the replays may wait for the database. It is at least maxBacklogBytes.
	MaxReplayBytes int
	// HeldBytes is how much of its recent saves each committer keeps, in case the database loses them. Older endings get a quarter as much.
	HeldBytes int
	// CallTargets name the kinds of server code that are told of each ending.
	CallTargets []string
	// OnError hears of failures in the background.
	OnError func(error)
	// OnCommit hears of each commit that succeeded.
	OnCommit func(took time.Duration)
	// OnLetters hears that a commit has put effects or mail in the outbox.
	OnLetters func()
	// Standing is set on a node that answers the others' requests.
	Standing func() Standing
}

// Store is a Node on PostgreSQL, with the statements that need none of a Node's care. It is safe for concurrent use.
type Store struct {
	*Node
	*pools
	// subscribers holds the channel to nudge for each topic.
	subscribers sync.Map
}

// Open migrates the tables, and starts a Node and the sweeper, which outlive ctx.
// After that it uses connections of its own, made like those of db.
func Open(ctx context.Context, db *sql.DB, options Options) (_ *Store, err error) {
	if err := migrate(ctx, db); err != nil {
		return nil, fmt.Errorf("preparing Douki's tables: %w", err)
	}
	s := new(Store)
	if s.pools, err = openPools(ctx, db); err != nil {
		return nil, fmt.Errorf("opening Douki's own connections: %w", err)
	}
	if s.Node, err = Start(ctx, statements{s.pools, func() { s.notify(Asked) }}, options); err != nil {
		s.close()
		return nil, err
	}
	s.report(ctx, s.checkSettings(ctx))
	s.subscribers.Store(pleaseBeat, s.beatSoon)
	if options.Standing != nil {
		s.workers.Go(func() { s.listen(s.life) })
	}
	s.workers.Go(func() { s.repeat(s.life, s.options.sweepInterval(), s.sweep) })
	return s, nil
}

// Close is the Node's, and closes the connections.
func (s *Store) Close() {
	s.Node.Close()
	s.close()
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

// await waits for a nudge, for at most a time.
func await(ctx context.Context, wake chan struct{}, limit time.Duration) {
	select {
	case <-wake:
	case <-time.After(limit):
	case <-ctx.Done():
	}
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
