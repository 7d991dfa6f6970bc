package host

import (
	"sync"
	"time"
)

const (
	stepsPerRunner = 32
	// stepPatience is how long steps wait behind a slow one before another runner comes for them.
	stepPatience = 2 * time.Millisecond
)

// stepQueue holds the steps that a commit or a worker's message brings to many matches at once. A few goroutines take them
// in turn, since one for each would have to grow a new stack every time.
type stepQueue struct {
	mu      sync.Mutex
	waiting []func()
	relief  *time.Timer // Nil while none waits.
}

// do is Match.Do without the wait. Two steps of one match may overtake each other.
func (q *stepQueue) do(m *Match, step func()) {
	q.add(func() {
		if m.steps.isHeld() {
			go m.Do(step)
		} else {
			m.Do(step)
		}
	})
}

func (q *stepQueue) add(step func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting)%stepsPerRunner == 0 {
		go q.run()
	}
	if q.waiting = append(q.waiting, step); q.relief == nil {
		q.relief = time.AfterFunc(stepPatience, q.relieve)
	}
}

func (q *stepQueue) relieve() {
	q.mu.Lock()
	if q.relief != nil {
		q.relief.Reset(stepPatience)
	}
	q.mu.Unlock()
	q.run()
}

func (q *stepQueue) run() {
	for step := q.next(); step != nil; step = q.next() {
		step()
	}
}

func (q *stepQueue) next() (step func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	if step, q.waiting = q.waiting[0], q.waiting[1:]; len(q.waiting) == 0 {
		q.relief.Stop()
		q.waiting, q.relief = nil, nil
	}
	return step
}
