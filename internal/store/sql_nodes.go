package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// statements are the Tables in PostgreSQL.
type statements struct {
	*pools
	hasRequests func()
}

// expected is SQL that fails a statement unless the database has the Mark in its first three parameters.
// It depends on no row, so in a WHERE it is tested once, before any.
const expected = `douki_expect($1, $2, $3)`

func (m Mark) with(args ...any) []any { return append([]any{m.Node, m.Era, m.Beat}, args...) }

// deadNodes is SQL for the nodes whose lease has lapsed.
var deadNodes = fmt.Sprintf(`ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => %g))`, Lease.Seconds())

// isLost is SQL for a row of douki_matches that will never get its End: it cannot be resumed, and no server has it.
var isLost = `(NOT durable AND ending IS NULL AND (owner IS NULL OR owner = ANY (` + deadNodes + `)))`

// translate gives a statement's error as Tables name it.
func translate(err error) error {
	switch answer, ok := errors.AsType[*pgconn.PgError](err); {
	case errors.Is(err, sql.ErrNoRows):
		return ErrNotFound
	case ok && answer.Code == "DK001":
		return ErrWentBack
	case ok && slices.Contains([]string{"22", "23", "54"}, answer.Code[:2]):
		// PostgreSQL's classes for bad data, a broken constraint and a value past a limit.
		return fmt.Errorf("%w: %w", ErrBadData, err)
	}
	return err
}

func run(ctx context.Context, db *sql.DB, statement string, args ...any) error {
	_, err := exec(ctx, db, statementTimeout, statement, args...)
	return translate(err)
}

func (t statements) Join(ctx context.Context, node string, era int64, held []string) (beat int64, _ error) {
	// A match that the node no longer holds has had its end call, if it was to get one.
	const join = `
WITH released AS (
    UPDATE douki_matches SET owner = NULL, since = now(), lost_call = CASE WHEN durable THEN lost_call END
    WHERE owner = $1 AND key NOT IN (SELECT unnest($3::text[]))
)
INSERT INTO douki_nodes (id, alive_at, era, server_started) VALUES ($1, now(), $2, pg_postmaster_start_time())
ON CONFLICT (id) DO UPDATE SET alive_at = now(), era = $2, server_started = excluded.server_started
RETURNING beat`
	if era > 0 {
		t.renew() // An idle connection to the old server might hang, or be answered from the past.
	}
	err := t.commits.QueryRowContext(ctx, join, node, era, held).Scan(&beat)
	return beat, err
}

var beatStatement = `
UPDATE douki_nodes SET alive_at = now(), beat = greatest(beat, $4), era = CASE WHEN id = ANY (` + deadNodes + `) THEN $4 ELSE era END,
    address = $5, has_room = $6, load = $7, vacancies = coalesce($8::text[], '{}')
WHERE ` + expected + ` AND id = $1
RETURNING era, EXISTS (SELECT FROM douki_nodes WHERE id <> $1 AND address IS NOT NULL AND NOT id = ANY (` + deadNodes + `)),
    EXISTS (SELECT FROM douki_requests WHERE node = $1 AND NOT taken)`

func (t statements) Beat(ctx context.Context, m Mark, beat int64, standing *Standing) (p Pulse, _ error) {
	var address *string
	if standing == nil {
		standing = new(Standing)
	} else {
		address = &standing.Address
	}
	var isAsked bool
	err := t.commits.QueryRowContext(ctx, beatStatement, m.with(beat, address, standing.HasRoom, standing.Load, standing.Vacancies)...).
		Scan(&p.Era, &p.HasPeers, &isAsked)
	if isAsked {
		t.hasRequests()
	}
	return p, translate(err)
}

func (t statements) AskForBeat(ctx context.Context, node string) error {
	return run(ctx, t.work, `SELECT pg_notify(id, $2) FROM douki_nodes WHERE $1 IN ('', id)`, node, pleaseBeat)
}
