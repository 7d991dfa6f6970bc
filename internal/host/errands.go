package host

import (
	"sync"
	"time"
)

const (
	errandsPerRunner = 32
	// errandPatience is how long errands wait behind a slow one before another runner comes for them.
	errandPatience = 2 * time.Millisecond
)

// errands are the steps that a commit or a worker's message brings to many matches at once. A few goroutines take them
// in turn, since one for each would have to grow a new stack every time.
type errands struct {
	mu      sync.Mutex
	waiting []func()
	relief  *time.Timer // Nil while none waits.
}

// step is Match.Do without the wait. Two steps of one match may overtake each other.
func (q *errands) step(m *Match, step func()) {
	q.add(func() {
		if m.steps.isHeld() {
			go m.Do(step)
		} else {
			m.Do(step)
		}
	})
}

func (q *errands) add(errand func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting)%errandsPerRunner == 0 {
		go q.run()
	}
	if q.waiting = append(q.waiting, errand); q.relief == nil {
		q.relief = time.AfterFunc(errandPatience, q.relieve)
	}
}

func (q *errands) relieve() {
	q.mu.Lock()
	if q.relief != nil {
		q.relief.Reset(errandPatience)
	}
	q.mu.Unlock()
	q.run()
}

func (q *errands) run() {
	for errand := q.next(); errand != nil; errand = q.next() {
		errand()
	}
}

func (q *errands) next() (errand func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	if errand, q.waiting = q.waiting[0], q.waiting[1:]; len(q.waiting) == 0 {
		q.relief.Stop()
		q.waiting, q.relief = nil, nil
	}
	return errand
}
