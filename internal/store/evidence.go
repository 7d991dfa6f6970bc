package store

import (
	"context"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
)

const (
	// maxEvidenceRows bounds the table whatever players send: a row holds at most 4 MiB.
	maxEvidenceRows = 128
	evidenceTimeout = 10 * time.Second
)

// KeepEvidence stores the states behind a desync, and deletes the oldest past the bound. They go when their match does.
func (s *Store) KeepEvidence(ctx context.Context, key string, e journal.Evidence) error {
	const statement = `
WITH old AS (DELETE FROM douki_desyncs WHERE id IN (SELECT id FROM douki_desyncs ORDER BY id DESC OFFSET $7))
INSERT INTO douki_desyncs (key, turn, slot, witness, state, expected) VALUES ($1, $2, $3, $4, $5, $6)`
	_, err := exec(ctx, s.reads, evidenceTimeout, statement, key, int64(e.Turn), int64(e.Slot), int64(e.Witness), e.State, e.Expected, maxEvidenceRows-1)
	if err != nil {
		return fmt.Errorf("keeping the states of a desync: %w", err)
	}
	return nil
}

// Evidence gives what is kept for a match, oldest first.
func (s *Store) Evidence(ctx context.Context, key string) ([]journal.Evidence, error) {
	const query = `SELECT turn, slot, witness, state, expected FROM douki_desyncs WHERE key = $1 ORDER BY id`
	fields := func(e *journal.Evidence) []any { return []any{&e.Turn, &e.Slot, &e.Witness, &e.State, &e.Expected} }
	list, err := collect(ctx, s.reads, fields, query, key)
	if err != nil {
		return nil, fmt.Errorf("reading the states of desyncs: %w", err)
	}
	return list, nil
}
