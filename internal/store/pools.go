package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	// current is the generation of connections that may still be used.
	current atomic.Pointer[generation]
}

// generation ends when its connections may lead to a server that is no longer the primary.
type generation struct {
	life context.Context
	end  context.CancelFunc
}

// readOnly is PostgreSQL's code for a write to a server that takes none.
const readOnly = "25006"

// renew retires every connection. The next ones look the host up again.
func (p *pools) renew() {
	next := new(generation)
	next.life, next.end = context.WithCancel(context.Background())
	if old := p.current.Swap(next); old != nil {
		old.end()
	}
}

// whileCurrent gives a context for a connection that is in no pool. It ends when the connection is to be retired.
func (p *pools) whileCurrent(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(p.current.Load().life, cancel)
	return ctx, func() { stop(); cancel() }
}

func (p *pools) open(size int) *sql.DB {
	const key = "douki.generation"
	// A connection belongs to the generation in which it looked the host up.
	note := stdlib.OptionBeforeConnect(func(_ context.Context, config *pgx.ConnConfig) error {
		born := p.current.Load()
		config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
			conn.CustomData()[key] = born
			return nil
		}
		return nil
	})
	insist := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// Players see a turn once it is committed, so a commit must mean the disk. A stricter setting stands.
		_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	})
	retire := stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
		if conn.PgConn().CustomData()[key] != p.current.Load() {
			return driver.ErrBadConn
		}
		return nil
	})
	db := stdlib.OpenDB(*p.config, note, insist, retire)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// openPools connects as Nakama does.
func openPools(ctx context.Context, nakamas *sql.DB) (*pools, error) {
	conn, err := nakamas.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	var config *pgx.ConnConfig
	err = conn.Raw(func(raw any) error {
		own, ok := raw.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("the database driver is %T, and not pgx", raw)
		}
		config = own.Conn().Config()
		config.OnNotification = nil // It would give them to the connection that was copied.
		return nil
	})
	if err != nil {
		return nil, err
	}
	p := &pools{config: config}
	p.renew()
	survives := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == readOnly {
			p.renew()
			return false
		}
		return survives == nil || survives(conn, err)
	}
	p.commits, p.work, p.reads, p.peers = p.open(2), p.open(5), p.open(3), p.open(3)
	// These are made now and kept, since other code can also use up all that PostgreSQL allows.
	for _, db := range []*sql.DB{p.commits, p.commits, p.work, p.work} {
		held, err := db.Conn(ctx)
		if err != nil {
			p.close()
			return nil, err
		}
		defer func() { _ = held.Close() }()
	}
	return p, nil
}

// checkSettings names those of the server that a connection cannot put right for itself.
func (p *pools) checkSettings(ctx context.Context) error {
	const query = `SELECT string_agg(name, ' and ') FROM pg_settings WHERE name IN ('fsync', 'autovacuum') AND setting = 'off'`
	var off sql.NullString
	if err := p.reads.QueryRowContext(ctx, query).Scan(&off); err != nil || !off.Valid {
		return err
	}
	return fmt.Errorf("PostgreSQL has %s off; without fsync a power cut can ruin the tables, and without autovacuum commits slow down", off.String)
}

func (p *pools) close() {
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
