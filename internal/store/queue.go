package store

import (
	"cmp"
	"database/sql"
	"slices"
	"sync"
)

const (
	// Once a committer holds its limit, which for turns is maxBacklogBytes, a match that appends is lost with ErrBacklog,
	// unless it is durable and has less than matchReserveBytes waiting.
	maxBacklogBytes   = 256 << 20
	matchReserveBytes = 64 << 10

	// One commit stops taking records from a match at maxPortionBytes, and further matches at maxBatchBytes.
	maxPortionBytes = 512 << 10
	maxBatchBytes   = 4 << 20
)

// committer saves the queued records of many matches together.
type committer struct {
	store    *Store
	db       *sql.DB
	maxBytes int
	// shortestFirst finishes matches one by one, so that a server which is stopped leaves few half written.
	shortestFirst bool
	wake          chan struct{}

	mu           sync.Mutex
	waiting      []*Writer // Those whose queue is not empty, longest unserved first.
	backlogBytes int
}

func newCommitter(s *Store, db *sql.DB, maxBytes int) *committer {
	return &committer{store: s, db: db, maxBytes: maxBytes, wake: make(chan struct{}, 1)}
}

func (c *committer) enqueue(w *Writer, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.closed {
		return
	}
	allowed := e.release || w.durable && w.queuedBytes < matchReserveBytes
	if c.backlogBytes >= c.maxBytes && !allowed {
		e = &entry{release: true, cause: ErrBacklog}
	}
	if len(w.queue) == 0 {
		c.waiting = append(c.waiting, w)
	}
	w.queue = append(w.queue, e)
	w.queuedBytes += e.bytes
	c.backlogBytes += e.bytes
	w.closed = e.release || e.record.End != nil
	nudge(c.wake)
}

// gather chooses what the next commit holds. It stays queued until advance.
func (c *committer) gather() []portion {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shortestFirst {
		slices.SortStableFunc(c.waiting, func(a, b *Writer) int { return cmp.Compare(a.queuedBytes, b.queuedBytes) })
	}
	batch := make([]portion, 0, len(c.waiting))
	for bytes := 0; len(batch) < len(c.waiting) && bytes < maxBatchBytes; {
		w := c.waiting[len(batch)]
		batch = append(batch, portion{writer: w, listener: w.listener, entries: w.queue})
		bytes += min(w.queuedBytes, maxPortionBytes)
	}
	return batch
}

// advance drops the entries that are done with, and sends writers that have more to the back of the line.
func (c *committer) advance(batch []portion) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = slices.Delete(c.waiting, 0, len(batch))
	for i := range batch {
		s := &batch[i]
		switch s.outcome {
		case saved:
			c.drop(s.writer, len(s.entries))
		case fenced, rejected:
			c.abandon(s)
		case unsaved:
		}
		if len(s.writer.queue) > 0 {
			c.waiting = append(c.waiting, s.writer)
		}
	}
}

// abandon empties a lost match's queue. If this node still owns it, it is released for others to claim.
func (c *committer) abandon(s *portion) {
	w := s.writer
	c.drop(w, len(w.queue))
	w.closed, w.listener = true, nil
	if s.outcome == rejected && s.listener != nil {
		w.queue = append(w.queue, &entry{release: true})
	}
}

func (c *committer) drop(w *Writer, count int) {
	for _, e := range w.queue[:count] {
		w.queuedBytes -= e.bytes
		c.backlogBytes -= e.bytes
		if e.settled != nil {
			close(e.settled)
		}
	}
	w.queue = slices.Delete(w.queue, 0, count)
}

// watch returns, for each wanted writer with a queue, a channel that closes when that much is done with.
func (c *committer) watch(wanted func(*Writer) bool) []chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	var channels []chan struct{}
	for _, w := range c.waiting {
		if !wanted(w) {
			continue
		}
		last := w.queue[len(w.queue)-1]
		if last.settled == nil {
			last.settled = make(chan struct{})
		}
		channels = append(channels, last.settled)
	}
	return channels
}
