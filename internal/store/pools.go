package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// pools are the store's own connections. Nakama's pool is shared with all other server code, which can fill it.
type pools struct {
	// commits has one connection for durable turns and one for the heartbeat, so neither ever waits for another.
	commits *sql.DB
	// work is for resumes, characters, the writing of replays and worlds, and end calls.
	work *sql.DB
	// reads is for what players and operators ask, and for the sweeper.
	reads *sql.DB
	// peers is for finding across nodes.
	peers  *sql.DB
	config *pgx.ConnConfig
}

// openPools connects as Nakama does.
func openPools(ctx context.Context, nakamas *sql.DB) (pools, error) {
	conn, err := nakamas.Conn(ctx)
	if err != nil {
		return pools{}, err
	}
	defer func() { _ = conn.Close() }()
	var config *pgx.ConnConfig
	err = conn.Raw(func(driver any) error {
		own, ok := driver.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("the database driver is %T, and not pgx", driver)
		}
		config = own.Conn().Config()
		config.OnNotification = nil // It would give them to the connection that was copied.
		return nil
	})
	if err != nil {
		return pools{}, err
	}
	open := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	p := pools{commits: open(2), work: open(5), reads: open(3), peers: open(3), config: config}
	// These are made now and kept, since other code can also use up all that PostgreSQL allows.
	for _, db := range []*sql.DB{p.commits, p.commits, p.work, p.work} {
		held, err := db.Conn(ctx)
		if err != nil {
			p.close()
			return pools{}, err
		}
		defer func() { _ = held.Close() }()
	}
	return p, nil
}

func (p pools) close() {
	for _, db := range []*sql.DB{p.commits, p.work, p.reads, p.peers} {
		_ = db.Close() // Nothing is left to do about a connection that closes badly.
	}
}

// collect runs a query and scans each row into the fields of a new T.
func collect[T any](ctx context.Context, db *sql.DB, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var list []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}
