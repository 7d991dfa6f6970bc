package host

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/telemetry"
)

// Admissions and the rules' own work each have a limit, so that neither can starve the other.
const (
	maxAdmissions    = 128
	admissionTimeout = 8 * time.Second
	// admissionQueueing keeps a rush from building a queue in which every answer comes too late. The client tries again.
	admissionQueueing = time.Second

	maxWork     = 64
	workTimeout = 30 * time.Second
)

// startJob runs a room's job off the loop. A stopping server waits for it.
func (m *Match) startJob(job room.Job) {
	m.factory.Owe(func() {
		var answer room.Answer
		var err error
		if job.Work == nil {
			queueing, cancel := context.WithTimeout(context.Background(), admissionQueueing)
			defer cancel()
			// An admission or a fetch cannot have touched the match, so its panic fails only itself.
			answer, err = m.runJob(queueing, m.factory.admissions, admissionTimeout, job)
			answer.Err, err = errors.Join(answer.Err, err), nil
		} else {
			answer, err = m.runJob(context.Background(), m.factory.work, workTimeout, job)
		}
		if err != nil {
			m.Do(func() { m.room.Fail(panicMessage) })
		} else {
			m.Do(func() { m.room.Resolve(job, answer) })
		}
	})
}

func (m *Match) runJob(queueing context.Context, turns *semaphore.Weighted, timeout time.Duration, job room.Job) (_ room.Answer, err error) {
	if turns.Acquire(queueing, 1) != nil {
		return room.Answer{}, errors.New("too many are waiting on this node")
	}
	defer turns.Release(1)
	defer telemetry.Recover(&err, m.ports.Log)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return jobs.Run(ctx, m.factory.Zones, job), nil
}
