package store

import (
	"cmp"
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
	key, zone string
	epoch     int64
	durable   bool
	createdAt time.Time

	// Guarded by the committer's mutex.
	listener    Listener
	queue       []*entry
	queuedBytes int
	closed      bool // The last entry has been queued.
	revision    int64
	lastTurn    uint32
	matchID     string // Until it is queued.

	// Once an entry is queued, only the committer's goroutine uses these.
	hasRow bool
	past
}

// Create returns the Writer of a new match. It does no I/O: the row is written with the first record.
func (n *Node) Create(key, matchID string, durable bool, createdAt time.Time, l Listener) *Writer {
	w := &Writer{committer: n.replays, key: key, matchID: matchID, epoch: 1, durable: durable, createdAt: createdAt, listener: l}
	if w.era = n.sight.Load().Era; durable {
		w.committer = n.turns
	}
	return w
}

// SaveApart is for a durable match without turns, whose large records must not delay those of others. Call it before any other method.
func (w *Writer) SaveApart() { w.committer = w.committer.node.worlds }

// Listen gives a claimed match's Writer its listener. Call it before any Append.
func (w *Writer) Listen(l Listener) {
	w.committer.mu.Lock()
	defer w.committer.mu.Unlock()
	w.listener = l
}

// Publish tells other claimants, who are waiting for it, the id of a claimed match. They give it to players, so a join must already find it.
// It never blocks. If the claim has lapsed meanwhile, the listener hears Lost.
func (w *Writer) Publish(matchID string) {
	w.committer.enqueue(w, &entry{Change: Change{MatchID: matchID}})
}

// Append queues a record, which is tried until it is saved or the listener hears Lost. It never blocks.
// It does nothing after a record with End, a Release or a Lost.
func (w *Writer) Append(record journal.Record) {
	w.committer.enqueue(w, &entry{Change: changeOf(record), record: &record})
}

// Release gives the match up: once what is queued is saved, any node may claim it at once.
// It never blocks, and does nothing after a record with End, a Release or a Lost.
func (w *Writer) Release() { w.committer.enqueue(w, release(nil)) }

// entry is a queued change.
type entry struct {
	Change
	record *journal.Record // Nil for one that the store made.
	cause  error           // Why the store itself released the match.
	redo   bool            // It was saved before, and the database lost it.

	at      time.Time
	bytes   int
	settled chan struct{} // Made for the first who waits, and closed when the entry leaves the queue.
	// cut is set once Turns are the rows that are left to write. They are cut once, so that every retry writes the same.
	cut bool
	// listed is set once the Characters of a zone's ending are all that the zone has.
	listed bool
}

func release(cause error) *entry { return &entry{Change: Change{Released: true}, cause: cause} }

func (e *entry) isRelease() bool { return e.Released && e.Ending == nil }

// number gives an entry its place in the match's story. It needs the committer's mutex.
func (w *Writer) number(e *entry) {
	e.MatchID, w.matchID = cmp.Or(e.MatchID, w.matchID), ""
	if e.touchesRow() {
		w.revision += 2 // The one between is for the pieces of a large entry.
		e.Revision = w.revision
	}
	if len(e.Turns) > 0 {
		w.lastTurn = e.Turns[len(e.Turns)-1].Last
	}
	e.LastTurn, e.at, w.closed = w.lastTurn, time.Now(), e.Released
}
