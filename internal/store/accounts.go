package store

import (
	"context"
	"fmt"
	"time"
)

// Account is what every node must know of a user.
type Account struct {
	Digest          []byte // SHA-256 of the user id.
	Banned, Deleted bool
	// DiskDebtSec is how long it takes until the user has their whole share of the disk again.
	DiskDebtSec float64
}

// Accounts lists those that have changed within a time.
func (s *Store) Accounts(ctx context.Context, within time.Duration) ([]Account, error) {
	const query = `
SELECT digest, standing = 'banned', standing = 'deleted', extract(epoch FROM disk_free_at - now())::float8
FROM douki_accounts WHERE changed_at > now() - make_interval(secs => $1)`
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	fields := func(a *Account) []any { return []any{&a.Digest, &a.Banned, &a.Deleted, &a.DiskDebtSec} }
	accounts, err := collect(ctx, s.work, fields, query, within.Seconds())
	if err != nil {
		return nil, fmt.Errorf("reading bans and deleted accounts: %w", err)
	}
	return accounts, nil
}

// ChargeDisk adds to each user's debt.
func (s *Store) ChargeDisk(ctx context.Context, userIDs []string, debtSec []float64) error {
	const charge = `
INSERT INTO douki_accounts AS a (digest, disk_free_at)
SELECT sha256(convert_to(id, 'UTF8')), now() + make_interval(secs => debt) FROM unnest($1::text[], $2::float8[]) AS c(id, debt) ORDER BY 1
ON CONFLICT (digest) DO UPDATE SET disk_free_at = greatest(a.disk_free_at, now()) + (excluded.disk_free_at - now()), changed_at = DEFAULT`
	if _, err := exec(ctx, s.work, statementTimeout, charge, userIDs, debtSec); err != nil {
		return fmt.Errorf("counting what users have stored: %w", err)
	}
	return nil
}

// SweepAccounts deletes those that owe nothing, and have not changed for a time.
func (s *Store) SweepAccounts(ctx context.Context, age time.Duration) error {
	const sweep = `DELETE FROM douki_accounts WHERE changed_at < now() - make_interval(secs => $1) AND disk_free_at < now()`
	if _, err := exec(ctx, s.reads, sweepTimeout, sweep, age.Seconds()); err != nil {
		return fmt.Errorf("deleting old news of accounts: %w", err)
	}
	return nil
}
