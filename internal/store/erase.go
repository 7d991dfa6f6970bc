package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/erasure"
)

// erasedAtOnce is how many matches are listed at a time.
const erasedAtOnce = 64

// namesUser is SQL for a row of douki_matches that holds the user id $1.
const namesUser = `(players @> ARRAY[$1::text] OR made_by = $1 OR douki_ids_in(label, start, ending) @> ARRAY[$1]
    OR ending IS NULL AND position(convert_to($1, 'UTF8') IN coalesce(state, '') || coalesce(lost_call, '')) > 0)`

// holdsAny is SQL for a row of douki_end_calls whose payload has one of the erasure's Forms, which a parameter gives.
func holdsAny(parameter string) string {
	return `EXISTS (SELECT FROM unnest(` + parameter + `::bytea[]) AS form WHERE position(form IN payload) > 0)`
}

// goneNodes is SQL for the nodes that an erasure no longer waits for, although they own matches.
var goneNodes = fmt.Sprintf(`ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => %g))`, LostAfter.Seconds())

// OrderErasure queues one for every node to carry out, unless the user has one already. It counts the matches that name them.
func (s *Store) OrderErasure(ctx context.Context, userID string) (e erasure.Erasure, matches int, _ error) {
	const order = `
INSERT INTO douki_erasures (user_id) VALUES ($1::text) ON CONFLICT (user_id) DO UPDATE SET heard_by = array_remove(douki_erasures.heard_by, $2)
RETURNING user_id, stand_in, (SELECT count(*) FROM douki_matches WHERE ` + namesUser + `)`
	if err := s.reads.QueryRowContext(ctx, order, userID, s.node).Scan(&e.UserID, &e.StandIn, &matches); err != nil {
		return e, 0, fmt.Errorf("ordering an erasure: %w", err)
	}
	return e, matches, nil
}

// Erasures lists some that are not finished. The order is random, so that those which wait hold up no others.
func (s *Store) Erasures(ctx context.Context, limit int) ([]erasure.Erasure, error) {
	const query = `SELECT user_id, stand_in FROM douki_erasures ORDER BY $1 = ANY (heard_by), cardinality(heard_by) = 0, random() LIMIT $2`
	list, err := collect(ctx, s.reads, func(e *erasure.Erasure) []any { return []any{&e.UserID, &e.StandIn} }, query, s.node, limit)
	if err != nil {
		return nil, fmt.Errorf("listing erasures: %w", err)
	}
	return list, nil
}

// Erase is this node's part, once its live matches have forgotten the user and it has flushed. It takes the user out of the rows of those
// matches, whose keys are given, out of the matches that no node has, and out of the waiting end calls.
// Any other row is left to its owner, who may hold a copy that it would write again.
func (s *Store) Erase(ctx context.Context, e erasure.Erasure, live []string) (failed error) {
	list := `
SELECT key, epoch FROM douki_matches
WHERE ` + namesUser + ` AND key || '' > $2 AND (owner IS NULL OR owner = $3 AND key = ANY ($4) OR $5 AND owner = ANY (` + goneNodes + `))
ORDER BY key || '' LIMIT $6` // The primary key's order would tempt the planner to read every row.
	type row struct {
		key   string
		epoch int64
	}
	for after, more := "", true; more; {
		rows, err := collect(ctx, s.reads, func(r *row) []any { return []any{&r.key, &r.epoch} },
			list, e.UserID, after, s.node, live, s.mayJudgeOthers(), erasedAtOnce)
		if err != nil {
			return fmt.Errorf("listing a user's matches: %w", err)
		}
		for _, r := range rows {
			if err := s.eraseFromMatch(ctx, e, r.key, r.epoch); err != nil && failed == nil {
				failed = fmt.Errorf("erasing a user from match %s: %w", r.key, err)
			}
			after = r.key
		}
		more = len(rows) == erasedAtOnce
	}
	failed = errors.Join(failed, s.Recordings().erase(ctx, e, s.Node))
	const heard = `UPDATE douki_erasures SET heard_by = heard_by || $3::text WHERE user_id = $1 AND stand_in = $2 AND $3 <> ALL (heard_by)`
	_, err := exec(ctx, s.reads, statementTimeout, heard, e.UserID, e.StandIn, s.node)
	return errors.Join(failed, err, s.eraseFromCalls(ctx, e))
}

// eraseFromMatch changes all of a match or none of it. A column that has been written meanwhile stays as it is.
func (s *Store) eraseFromMatch(ctx context.Context, e erasure.Erasure, key string, epoch int64) error {
	const update = `
WITH erased AS (
    UPDATE douki_matches SET
        players   = array_remove(players, $3), label = replace(label, $3, $4), made_by = replace(made_by, $3, $4),
        start     = CASE WHEN start = $5 THEN $6 ELSE start END,
        state     = CASE WHEN state = $7 THEN $8 ELSE state END,
        ending    = CASE WHEN ending = $9 THEN $10 ELSE ending END,
        lost_call = CASE WHEN lost_call = $11 THEN $12 ELSE lost_call END,
        -- A durable match is taken from an owner that is gone, since that may only be frozen.
        epoch     = epoch + (durable AND owner <> $13 IS TRUE)::integer,
        since     = CASE WHEN durable AND owner <> $13 THEN now() ELSE since END,
        owner     = CASE WHEN durable AND owner <> $13 THEN NULL ELSE owner END
    WHERE key = $1 AND epoch = $2 RETURNING key
), desyncs AS (
    DELETE FROM douki_desyncs WHERE key IN (SELECT key FROM erased) -- A game's state may hold names.
)
UPDATE douki_turns t SET data = n.data FROM erased, unnest($14::bigint[], $15::bigint[], $16::bytea[]) AS n(first_turn, last_turn, data)
WHERE t.key = $1 AND t.first_turn = n.first_turn AND t.last_turn = n.last_turn`
	var start, state, ending, call []byte
	err := s.reads.QueryRowContext(ctx, `SELECT start, state, ending, lost_call FROM douki_matches WHERE key = $1`, key).Scan(&start, &state, &ending, &call)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	newStart, startErr := e.Start(start)
	newState, stateErr := e.JSON(state)
	newCall, callErr := e.JSON(call)
	firsts, lasts, turns, turnsErr := s.erasedTurns(ctx, e, key)
	if err := errors.Join(err, startErr, stateErr, callErr, turnsErr); err != nil {
		return err
	}
	_, err = exec(ctx, s.reads, sweepTimeout, update, key, epoch, e.UserID, e.StandIn,
		start, newStart, state, newState, ending, e.Ending(ending, start), call, newCall, s.node, firsts, lasts, turns)
	return err
}

// erasedTurns gives the rows of a match's turns that change.
func (s *Store) erasedTurns(ctx context.Context, e erasure.Erasure, key string) (firsts, lasts []int64, turns [][]byte, _ error) {
	const query = `SELECT first_turn, last_turn, data FROM douki_turns WHERE key = $1 AND position($2::bytea IN data) > 0`
	type row struct {
		first, last int64
		data        []byte
	}
	rows, err := collect(ctx, s.reads, func(r *row) []any { return []any{&r.first, &r.last, &r.data} }, query, key, []byte(e.UserID))
	for _, r := range rows {
		data, err := e.Turns(r.data)
		if err != nil {
			return nil, nil, nil, err
		}
		if !bytes.Equal(data, r.data) {
			firsts, lasts, turns = append(firsts, r.first), append(lasts, r.last), append(turns, data)
		}
	}
	return firsts, lasts, turns, err
}

// eraseFromCalls leaves a call that is being made, which would otherwise be made twice.
func (s *Store) eraseFromCalls(ctx context.Context, e erasure.Erasure) error {
	query := `SELECT key, target, payload FROM douki_end_calls WHERE ` + holdsAny("$1")
	const update = `UPDATE douki_end_calls SET payload = $4, last_error = replace(last_error, $5, $6) WHERE key = $1 AND target = $2 AND payload = $3
    AND (owner IS NULL OR due_at <= now() OR address IS NOT NULL)`
	calls, err := collect(ctx, s.reads, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Payload} }, query, e.Forms())
	for _, c := range calls {
		payload, err := e.JSON(c.Payload)
		if err == nil {
			_, err = exec(ctx, s.reads, statementTimeout, update, c.Key, c.Target, c.Payload, payload, e.UserID, e.StandIn)
		}
		if err != nil {
			return fmt.Errorf("the end call of match %s: %w", c.Key, err)
		}
	}
	return err
}

// FinishErasure deletes the user's character, takes them out of the appeals and forgets the erasure, or else says what that waits for.
// It waits for the nodes that are alive, and for those that have just fallen silent with matches in hand.
// A match that is not durable may have no row, so a node's last load counts too, unless it was silent before this one started.
func (s *Store) FinishErasure(ctx context.Context, e erasure.Erasure) (waitsFor string, _ error) {
	finish := `
WITH erasure AS (
    SELECT heard_by FROM douki_erasures WHERE user_id = $1 AND stand_in = $2
), obstacles AS (
    SELECT 'the node ' || coalesce(nullif(address, ''), id) || ' has not answered' AS why FROM douki_nodes, erasure
    WHERE id <> ALL (heard_by) AND (NOT $3 OR id <> ALL (` + deadNodes + `)
        OR id <> ALL (` + goneNodes + `) AND (
            load > 0 AND alive_at > now() - make_interval(secs => $4) OR EXISTS (SELECT FROM douki_matches WHERE owner = id)))
    UNION ALL
    SELECT 'match ' || key || ' still names the user' FROM douki_matches, erasure WHERE ` + namesUser + `
    UNION ALL
    SELECT 'the recording of match ' || key || ' still names the user' FROM douki_stretches s, erasure WHERE ` + stretchNamesUser + `
    UNION ALL
    SELECT 'the end call of match ' || key || ' is being made' FROM douki_end_calls, erasure WHERE ` + holdsAny("$5") + `
), finished AS (
    DELETE FROM douki_erasures WHERE user_id = $1 AND stand_in = $2 AND NOT EXISTS (SELECT FROM obstacles) RETURNING user_id
), ranked AS (
    SELECT douki_forget_ranked(user_id) AS done FROM finished
), characters AS (
    DELETE FROM douki_characters WHERE user_id IN (SELECT user_id FROM finished)
), appeals AS (
    UPDATE douki_settlements SET appeal = convert_to(replace(convert_from(appeal, 'UTF8'), $1, $2), 'UTF8')
    WHERE referee IS NOT NULL AND position(convert_to((TABLE finished), 'UTF8') IN appeal) > 0
), mail AS (
    DELETE FROM douki_end_calls WHERE address IN (SELECT 'user:' || user_id FROM finished)
)
SELECT coalesce((SELECT why FROM obstacles LIMIT 1), '') FROM (SELECT count(done) FROM ranked) AS forgotten`
	if err := s.reads.QueryRowContext(ctx, finish, e.UserID, e.StandIn, s.mayJudgeOthers(), time.Since(s.started).Seconds(), e.Forms()).Scan(&waitsFor); err != nil {
		return "", fmt.Errorf("finishing an erasure: %w", err)
	}
	return waitsFor, nil
}
