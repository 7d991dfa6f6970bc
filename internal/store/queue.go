package store

import (
	"slices"
	"sync"
)

const (
	// Once a committer holds maxBacklogBytes, a match that appends is lost with ErrBacklog,
	// unless it is durable and has less than matchAllowanceBytes waiting.
	maxBacklogBytes     = 256 << 20
	matchAllowanceBytes = 64 << 10

	// One commit stops taking records from a match at maxShareBytes, and further matches at maxBatchBytes.
	maxShareBytes = 512 << 10
	maxBatchBytes = 4 << 20
)

// committer saves the queued records of many matches together.
type committer struct {
	store *Store
	wake  chan struct{}

	mu           sync.Mutex
	waiting      []*Writer // Those whose queue is not empty, longest unserved first.
	backlogBytes int
}

func newCommitter(s *Store) *committer {
	return &committer{store: s, wake: make(chan struct{}, 1)}
}

func (c *committer) enqueue(w *Writer, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.closed {
		return
	}
	allowed := e.release || w.durable && w.queuedBytes < matchAllowanceBytes
	if c.backlogBytes >= maxBacklogBytes && !allowed {
		e = &entry{release: true, cause: ErrBacklog}
	}
	if len(w.queue) == 0 {
		c.waiting = append(c.waiting, w)
	}
	w.queue = append(w.queue, e)
	w.queuedBytes += e.bytes
	c.backlogBytes += e.bytes
	w.closed = e.release || e.record.End != nil
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// gather chooses what the next commit holds. It stays queued until advance.
func (c *committer) gather() []share {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := make([]share, 0, len(c.waiting))
	for bytes := 0; len(batch) < len(c.waiting) && bytes < maxBatchBytes; {
		w := c.waiting[len(batch)]
		batch = append(batch, share{writer: w, listener: w.listener, entries: w.queue})
		bytes += min(w.queuedBytes, maxShareBytes)
	}
	return batch
}

// advance drops the entries that are done with, and sends writers that have more to the back of the line.
func (c *committer) advance(batch []share) {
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
func (c *committer) abandon(s *share) {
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
