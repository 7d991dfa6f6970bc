package match

import (
	"context"
	"time"

	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/room"
)

// Admissions and the rules' own work each have a limit, so that neither can starve the other.
const (
	admissionTimeout = 8 * time.Second
	workTimeout      = 30 * time.Second
	maxAdmissions    = 32
	maxWork          = 64
)

// startJob runs a room's job off the loop. A stopping server waits for it.
func (m *instance) startJob(job room.Job) {
	turns, timeout := m.node.work, workTimeout
	if job.Question != nil {
		turns, timeout = m.node.admissions, admissionTimeout
	}
	m.node.keeper.owe(func() {
		_ = turns.Acquire(context.Background(), 1) // It fails only when its context ends.
		answer, err := func() (_ room.Answer, err error) {
			defer turns.Release(1)
			defer recoverInto(&err, m.logger)
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			return jobs.Run(ctx, zones{m.node}, job), nil
		}()
		if err != nil {
			m.do(func() { m.room.Fail(panicMessage) })
			return
		}
		m.do(func() { m.room.Resolve(job, answer) })
	})
}
