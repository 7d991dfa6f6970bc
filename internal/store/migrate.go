package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"
)

// schemaVersion is the number of the last file in migrations. A released file never changes.
const schemaVersion = 3

//go:embed migrations/*.sql
var migrations embed.FS

// The lock's number spells "douki". The time-out frees it if its holder freezes.
const beginMigration = `
SET LOCAL idle_in_transaction_session_timeout = '10s';
SELECT pg_advisory_xact_lock(x'646f756b69'::bigint);
CREATE TABLE IF NOT EXISTS douki_migrations (
    version    integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
)`

// migrate brings the tables up to schemaVersion, all or nothing, one node at a time.
func migrate(ctx context.Context, db *sql.DB) error {
	var product string
	if err := db.QueryRowContext(ctx, `SELECT version()`).Scan(&product); err != nil {
		return err
	}
	if strings.Contains(product, "CockroachDB") {
		return errors.New("the database is CockroachDB, and Douki needs PostgreSQL; point Nakama's database.address at one")
	}
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	if _, err := tx.ExecContext(ctx, beginMigration); err != nil {
		return err
	}
	var found int
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM douki_migrations`).Scan(&found); err != nil {
		return err
	}
	if found > schemaVersion {
		return fmt.Errorf("the database has schema version %d, and this Douki knows only up to version %d; run a newer Douki",
			found, schemaVersion)
	}
	for version := found + 1; version <= schemaVersion; version++ {
		if err := apply(ctx, tx, version); err != nil {
			return fmt.Errorf("schema version %d: %w", version, err)
		}
	}
	return tx.Commit()
}

func apply(ctx context.Context, tx *sql.Tx, version int) error {
	script, err := migrations.ReadFile(fmt.Sprintf("migrations/%04d.sql", version))
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, string(script)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO douki_migrations (version) VALUES ($1)`, version)
	return err
}
