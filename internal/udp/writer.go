package udp

import (
	"sync"
	"time"

	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
)

// writer lets the matches of a busy node fill a batch together, so that they share a system call, and their code keeps the cache meanwhile.
type writer struct {
	mu      sync.Mutex
	waiting []*Link
	overdue *time.Timer // It runs while any wait.
}

func (w *writer) init(s *Server) {
	w.overdue = time.AfterFunc(stream.Never, func() { s.Flush(w.take()) })
	w.overdue.Stop()
}

// FlushSoon is Flush, but on a busy node the links may wait for freshFor.
func (s *Server) FlushSoon(links []*Link) {
	if !s.reader.gathering.Load() || len(links) >= port.Batch/2 {
		s.Flush(links)
	} else if s.writer.add(links) {
		s.Flush(s.writer.take())
	}
}

// add reports whether as many again would not fit the batch.
func (w *writer) add(links []*Link) (isFull bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == nil {
		w.waiting = make([]*Link, 0, port.Batch)
		w.overdue.Reset(freshFor)
	}
	w.waiting = append(w.waiting, links...)
	return len(w.waiting)+len(links) > port.Batch
}

func (w *writer) take() (links []*Link) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.overdue.Stop()
	links, w.waiting = w.waiting, nil
	return links
}
