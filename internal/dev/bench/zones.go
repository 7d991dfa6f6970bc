package bench

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/dev/chaos"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

func (s *session) durableWorld(ctx context.Context) error {
	if !s.wants("durable_world_cost") {
		return nil
	}
	herd := func(name string, durable bool) *side {
		d := douki(name, 1, wPlayers, strings.Replace(worldConfig(wPlayers, wPlayers), "{", fmt.Sprintf(`{"game": "herd", "durable": %t, `, durable), 1))
		d.tickRate = wTickRate
		return d
	}
	plain, durable := herd("douki_herd", false), herd("douki_herd_durable", true)
	if err := s.compare(ctx, plain, durable); err != nil {
		return err
	}
	s.printSides("W with 5,000 monsters that all walk", []*side{plain, durable})
	s.record("durable_world_cost", cpuRatio(durable, plain))

	var written float64
	_, err := s.play(ctx, durable, func(host *server, _ *load.Crowd) (err error) {
		written, err = walBytesPerSecond(ctx, host.DatabaseURL(), s.Window)
		return err
	})
	if err != nil {
		return err
	}
	const traders = 20
	ledger, err := chaos.Trade(ctx, traders, s.Window)
	t := report.Table{{"Measure", "Value"}}
	t.Add("Bytes a second to PostgreSQL's log", written)
	t.Add("PostgreSQL's cores", durable.series(postgresCPU))
	t.Add(fmt.Sprintf("A hop between two nodes, ms: the median of %d", ledger.Hops), ledger.Hop.Seconds()*1000)
	s.printTable("Lasting worlds", t)
	return err
}

func walBytesPerSecond(ctx context.Context, databaseURL string, window time.Duration) (float64, error) {
	db, err := sql.Open("pgx", databaseURL)
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	var from string
	if err = db.QueryRowContext(ctx, `SELECT pg_current_wal_lsn()::text`).Scan(&from); err == nil {
		err = pause(ctx, window)
	}
	var bytes float64
	if err == nil {
		err = db.QueryRowContext(ctx, `SELECT pg_current_wal_lsn() - $1::text::pg_lsn`, from).Scan(&bytes)
	}
	return bytes / window.Seconds(), err
}
