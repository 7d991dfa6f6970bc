package store

import (
	"context"
	"fmt"
	"time"
)

const (
	beatInterval = 500 * time.Millisecond
	beatTimeout  = 1500 * time.Millisecond
	// lease is how long a node keeps its matches after its last heartbeat, by the database's clock.
	lease = 2500 * time.Millisecond
)

// beat records that this node is alive.
func (s *Store) beat(ctx context.Context) error {
	const beat = `INSERT INTO douki_nodes (id, alive_at) VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET alive_at = now()`
	if _, err := exec(ctx, s.commits, beatTimeout, beat, s.node); err != nil {
		s.missedBeat.Store(new(time.Now()))
		return fmt.Errorf("recording this node's heartbeat: %w", err)
	}
	return nil
}

// deadNodes is SQL for the nodes whose lease has lapsed.
var deadNodes = fmt.Sprintf(`ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => %g))`, lease.Seconds())

// isLost is SQL for a row of douki_matches that will never get its End: it cannot be resumed, and no server has it.
var isLost = `(NOT durable AND ending IS NULL AND (owner IS NULL OR owner = ANY (` + deadNodes + `)))`

// mayJudgeOthers is false just after this node lost the database. The others probably lost it too,
// so their silence does not yet mean that they are dead.
func (s *Store) mayJudgeOthers() bool {
	missed := s.missedBeat.Load()
	return missed == nil || time.Since(*missed) > lease
}
