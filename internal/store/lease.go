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

// Beat records that this node is alive, and how it stands.
func (s *Store) Beat(ctx context.Context) error {
	beat := `
WITH beat AS (
    INSERT INTO douki_nodes (id, alive_at, address, has_room, load, vacancies) VALUES ($1, now(), $2, $3, $4, coalesce($5::text[], '{}'))
    ON CONFLICT (id) DO UPDATE SET alive_at = now(), has_room = $3, load = $4, vacancies = excluded.vacancies
)
SELECT EXISTS (SELECT FROM douki_nodes WHERE id <> $1 AND address IS NOT NULL AND NOT id = ANY (` + deadNodes + `)),
    EXISTS (SELECT FROM douki_requests WHERE node = $1 AND NOT taken)`
	if err := s.beating.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.beating.Release(1)
	var standing Standing
	var address *string
	if s.options.Standing != nil {
		standing, address = s.options.Standing(), &standing.Address
	}
	limited, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	var hasPeers, isAsked bool
	row := s.commits.QueryRowContext(limited, beat, s.node, address, standing.HasRoom, standing.Load, standing.Vacancies)
	if err := row.Scan(&hasPeers, &isAsked); err != nil {
		s.missedBeat.Store(new(time.Now()))
		return fmt.Errorf("recording this node's heartbeat: %w", err)
	}
	s.hasPeers.Store(hasPeers)
	if inbox, found := s.awaited.Load(pleaseAnswer); found && isAsked {
		nudge(inbox.(chan struct{}))
	}
	return nil
}

// introduce is the first heartbeat. The other nodes answer with one of their own, and so learn of this one.
func (s *Store) introduce(ctx context.Context) error {
	err := s.Beat(ctx)
	if err == nil {
		_, err = exec(ctx, s.commits, statementTimeout, `SELECT pg_notify(id, $1) FROM douki_nodes`, pleaseBeat)
	}
	return err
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
