package store

import (
	"context"
	"fmt"
)

// Erase deletes a user's character, and every stored match that they played in, since their id and name run through it.
// It leaves those that are being played, and counts both. Zones stay.
func (s *Store) Erase(ctx context.Context, userID string) (erased, running int, err error) {
	statement := `
WITH theirs AS (
    SELECT key FROM douki_matches WHERE players @> ARRAY[$1] AND NOT ` + isLastingZone + ` AND (owner IS NULL OR owner = ANY (` + deadNodes + `))
    LIMIT $2 FOR UPDATE
), characters AS (
    DELETE FROM douki_characters WHERE user_id = $1
), turns AS (
    DELETE FROM douki_turns WHERE key = ANY (ARRAY(SELECT key FROM theirs))
)
DELETE FROM douki_matches WHERE key = ANY (ARRAY(SELECT key FROM theirs))`
	if !canBeID(userID) {
		return 0, 0, nil
	}
	if err := s.flush(ctx, func(w *Writer) bool { return w.closed }); err != nil {
		return 0, 0, err
	}
	for deleted := int64(sweepMatches); deleted == sweepMatches; erased += int(deleted) {
		if deleted, err = exec(ctx, s.reads, sweepTimeout, statement, userID, sweepMatches); err != nil {
			return erased, 0, fmt.Errorf("erasing a user's matches: %w", err)
		}
	}
	err = s.reads.QueryRowContext(ctx, `SELECT count(*) FROM douki_matches WHERE players @> ARRAY[$1] AND NOT `+isLastingZone, userID).Scan(&running)
	return erased, running, err
}
