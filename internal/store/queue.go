package store

import (
	"cmp"
	"slices"
	"sync"
	"time"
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
	node     *Node
	maxBytes int
	urgent   bool
	// shortestFirst finishes matches one by one, so that a server which is stopped leaves few half written.
	shortestFirst bool
	wake          chan struct{}

	mu           sync.Mutex
	waiting      []*Writer // Those whose queue is not empty, longest unserved first.
	backlogBytes int
	// held are the writers that have queued anything, until their past is forgotten.
	held map[*Writer]bool
	// checkedEra is the last in which every held writer was checked, and redos counts the entries that came of it and still wait.
	checkedEra int64
	redos      int

	// Only the committer's goroutine uses these.
	recent, endings, stretches shelf
	checkAt                    time.Time
}

func newCommitter(n *Node, maxBytes int) *committer {
	held := cmp.Or(n.options.HeldBytes, usualHeldBytes)
	return &committer{
		node: n, maxBytes: maxBytes, wake: make(chan struct{}, 1), held: map[*Writer]bool{},
		recent: shelf{maxAge: recentAge, maxBytes: held}, endings: shelf{maxAge: endingAge, maxBytes: held / 4},
		stretches: shelf{maxAge: endingAge, maxBytes: held},
	}
}

func (c *committer) enqueue(w *Writer, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.closed {
		return
	}
	allowed := e.record == nil || w.durable && w.queuedBytes < matchReserveBytes
	if c.backlogBytes >= c.maxBytes && !allowed {
		e = release(ErrBacklog)
	}
	if !c.held[w] {
		c.held[w], c.checkedEra = true, min(c.checkedEra, w.era)
	}
	w.number(e)
	c.insert(w, len(w.queue), e)
	nudge(c.wake)
}

func (c *committer) insert(w *Writer, at int, entries ...*entry) {
	if len(w.queue) == 0 && len(entries) > 0 {
		c.waiting = append(c.waiting, w)
	}
	w.queue = slices.Insert(w.queue, at, entries...)
	for _, e := range entries {
		e.bytes = e.size()
		w.queuedBytes += e.bytes
		c.backlogBytes += e.bytes
		if e.redo {
			c.redos++
		}
	}
}

// gather chooses what the next commit holds, which stays queued until advance. It also reports whether any writer must wait.
func (c *committer) gather(era int64) (batch []portion, postponed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shortestFirst {
		slices.SortStableFunc(c.waiting, func(a, b *Writer) int { return cmp.Compare(a.queuedBytes, b.queuedBytes) })
	}
	batch, postponed = make([]portion, 0, len(c.waiting)), c.checkedEra != era
	bytes, now := 0, time.Now()
	for _, w := range c.waiting {
		if w.era != era || now.Before(w.retryAt) {
			postponed = true
		} else if bytes < maxBatchBytes {
			batch = append(batch, portion{writer: w, listener: w.listener, entries: w.queue})
			bytes += min(w.queuedBytes, maxPortionBytes)
		}
	}
	return batch, postponed
}

// advance drops the entries that are done with, and sends writers that have more to the back of the line.
func (c *committer) advance(batch []portion) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := 0 // The batch is in the order of the line.
	c.waiting = slices.DeleteFunc(c.waiting, func(w *Writer) bool {
		served := next < len(batch) && batch[next].writer == w
		if served {
			next++
		}
		return served
	})
	for i := range batch {
		s := &batch[i]
		if s.outcome == saved {
			c.drop(s.writer, len(s.entries))
		}
		if len(s.writer.queue) > 0 {
			c.waiting = append(c.waiting, s.writer)
		}
	}
}

// abandon empties a lost match's queue, and tells its listener. If this node still owns it, it is released for others to claim.
func (c *committer) abandon(w *Writer, cause error, owned bool) {
	c.mu.Lock()
	listener := w.listener
	w.closed, w.listener = true, nil
	c.mu.Unlock()
	if listener != nil {
		listener.Lost(cause)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear(w, len(w.queue))
	owned = owned && c.held[w] && !w.abandoned
	if w.past = (past{era: w.era, abandoned: true}); !owned {
		delete(c.held, w)
		return
	}
	e := release(nil)
	w.number(e)
	c.insert(w, 0, e)
}

// clear is drop for a writer that is in the line.
func (c *committer) clear(w *Writer, count int) {
	if c.drop(w, count); count > 0 && len(w.queue) == 0 {
		c.waiting = slices.DeleteFunc(c.waiting, func(other *Writer) bool { return other == w })
	}
}

func (c *committer) drop(w *Writer, count int) {
	for _, e := range w.queue[:count] {
		w.queuedBytes -= e.bytes
		c.backlogBytes -= e.bytes
		if e.redo {
			c.redos--
		}
		if e.Released {
			w.listener = nil // Or the writer would keep the whole match in memory.
		}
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

// keys are those of the held writers.
func (c *committer) keys() (keys []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.held {
		keys = append(keys, w.key)
	}
	return keys
}
