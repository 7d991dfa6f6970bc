package store

import (
	"context"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
)

// Listener hears what became of a Writer's records: in order, from the store's goroutines, with no
// store lock held. It must not block, since other matches wait meanwhile.
type Listener interface {
	// Saved says that the record is committed.
	Saved(journal.Record)
	// Lost says that no further record will be. It is the last call.
	Lost(error)
}

// Writer saves one match's records for as long as this node owns the match.
type Writer struct {
	committer *committer
	key       string
	matchID   string
	epoch     int64
	durable   bool
	createdAt time.Time

	// Guarded by the committer's mutex.
	listener    Listener
	queue       []*entry
	queuedBytes int
	closed      bool // The last entry has been queued.

	// Only the committer's goroutine uses these.
	hasRow   bool
	revision int64
}

// Create returns the Writer of a new match. It does no I/O: the row is written with the first record.
func (s *Store) Create(key, matchID string, durable bool, createdAt time.Time, l Listener) *Writer {
	w := &Writer{committer: s.replays, key: key, matchID: matchID, epoch: 1, durable: durable, createdAt: createdAt, listener: l}
	if durable {
		w.committer = s.turns
	}
	return w
}

// SaveApart is for a durable match without turns, whose large records must not delay those of others. Call it before any Append.
func (w *Writer) SaveApart() { w.committer = w.committer.store.worlds }

// Publish tells other claimants, who are waiting for it, where a claimed match now runs. Call it before any Append.
// If it fails, with ErrFenced or otherwise, stop the match and call Release.
func (w *Writer) Publish(ctx context.Context, matchID string, l Listener) error {
	w.committer.mu.Lock()
	w.listener = l
	w.committer.mu.Unlock()

	const publish = `UPDATE douki_matches SET match_id = $3 WHERE key = $1 AND epoch = $2`
	updated, err := exec(ctx, w.committer.store.work, statementTimeout, publish, w.key, w.epoch, matchID)
	if err != nil {
		return fmt.Errorf("publishing match %s: %w", w.key, err)
	}
	if updated == 0 {
		return ErrFenced
	}
	return nil
}

// Append queues a record, which is tried until it is saved or the listener hears Lost. It never blocks.
// It does nothing after a record with End, a Release or a Lost.
func (w *Writer) Append(record journal.Record) {
	w.committer.enqueue(w, &entry{record: record, bytes: sizeOf(record)})
}

// Release gives the match up: once what is queued is saved, any node may claim it at once.
// It never blocks, and does nothing after a record with End, a Release or a Lost.
func (w *Writer) Release() {
	w.committer.enqueue(w, &entry{release: true})
}

// entry is a queued record, or a release.
type entry struct {
	record  journal.Record
	bytes   int
	release bool
	cause   error         // With release: why the store itself gave the match up.
	settled chan struct{} // Made for the first who waits, and closed when the entry leaves the queue.

	// unsaved are the record's turns as rows, cut once, so that every retry writes the same rows.
	unsaved []journal.Span
	cut     bool
}

// sizeOf estimates the memory that a queued record holds.
func sizeOf(record journal.Record) int {
	const overheadBytes, playerBytes = 256, 64
	size := overheadBytes + len(record.Label) + len(record.State) + len(record.Call) + playerBytes*len(record.Players)
	size += len(record.World) + len(record.Snapshot)
	for _, c := range record.Characters {
		size += playerBytes + len(c.Data)
	}
	for _, span := range record.Turns {
		size += len(span.Data)
	}
	return size
}
