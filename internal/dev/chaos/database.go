package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/dev/devserver"
)

// replicaLag is how far behind the replica is at a failover.
const replicaLag = time.Second

// database is PostgreSQL behind an address that moves, as a DNS name does: open connections keep their server.
type database struct {
	dir      string
	listener net.Listener
	primary  atomic.Pointer[devserver.Postgres]
}

func startDatabase(ctx context.Context, dir string) (*database, error) {
	first, err := devserver.StartPostgres(ctx, dir+"/first", devserver.FreePort())
	if err != nil {
		return nil, err
	}
	d := &database{dir: dir}
	d.primary.Store(first)
	if d.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		first.Stop()
		return nil, err
	}
	go func() {
		for conn, err := d.listener.Accept(); err == nil; conn, err = d.listener.Accept() {
			go d.relay(conn)
		}
	}()
	return d, nil
}

func (d *database) stop() {
	_ = d.listener.Close()
	d.primary.Load().Stop()
}

func (d *database) primaryURL() *url.URL {
	parsed, _ := url.Parse(d.primary.Load().URL()) // It was made from one.
	return parsed
}

func (d *database) url() string {
	moving := d.primaryURL()
	moving.Host = d.listener.Addr().String()
	return moving.String()
}

func (d *database) relay(client net.Conn) {
	server, err := net.Dial("tcp", d.primaryURL().Host)
	if err != nil {
		_ = client.Close()
		return
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go pump(server, client)
	pump(client, server)
}

// failOver crashes the primary, and gives the number of turns that were lost with it.
func (d *database) failOver(ctx context.Context) (lost int, _ error) {
	old, had := d.primary.Load(), 0
	const countTurns = `SELECT count(*) FROM douki_turns`
	err := d.move(ctx, func(replica *devserver.Postgres) error {
		if err := catchUp(ctx, old, replica); err != nil {
			return err
		}
		err := alter(ctx, replica, `primary_conninfo = ''`)
		time.Sleep(replicaLag)
		err = errors.Join(err, query(ctx, old, countTurns, &had))
		old.Kill()
		return errors.Join(err, query(ctx, replica, countTurns, &lost))
	})
	return had - lost, err
}

// switchOver leaves the old primary up, with its connections, and taking no writes. The caller stops it.
func (d *database) switchOver(ctx context.Context) (old *devserver.Postgres, _ error) {
	old = d.primary.Load()
	return old, d.move(ctx, func(replica *devserver.Postgres) error {
		if err := alter(ctx, old, `default_transaction_read_only = on`); err != nil {
			return err
		}
		return catchUp(ctx, old, replica)
	})
}

// move makes a replica the primary, once the old one has been retired.
func (d *database) move(ctx context.Context, retire func(replica *devserver.Postgres) error) error {
	dir, err := os.MkdirTemp(d.dir, "replica")
	if err != nil {
		return err
	}
	replica, err := d.primary.Load().StartReplica(ctx, dir, devserver.FreePort())
	if err != nil {
		return err
	}
	if err = retire(replica); err == nil {
		err = query(ctx, replica, `SELECT pg_promote()`, new(bool))
	}
	if err != nil {
		replica.Stop()
		return err
	}
	d.primary.Store(replica)
	return nil
}

func catchUp(ctx context.Context, primary, replica *devserver.Postgres) error {
	var position string
	err := query(ctx, primary, `SELECT pg_current_wal_flush_lsn()::text`, &position)
	for level := false; err == nil && !level; time.Sleep(10 * time.Millisecond) {
		err = query(ctx, replica, fmt.Sprintf(`SELECT pg_last_wal_replay_lsn() >= '%s'`, position), &level)
	}
	return err
}

func alter(ctx context.Context, server *devserver.Postgres, setting string) error {
	if err := query(ctx, server, `ALTER SYSTEM SET `+setting); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return query(ctx, server, `SELECT pg_reload_conf()`, new(bool))
}

func query(ctx context.Context, server *devserver.Postgres, statement string, into ...any) error {
	db, err := sql.Open("pgx", server.URL())
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return db.QueryRowContext(ctx, statement).Scan(into...)
}
