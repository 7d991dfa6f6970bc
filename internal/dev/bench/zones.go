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

// saveGrowth counts all that PostgreSQL logs meanwhile, the node's heartbeats included.
func (s *session) saveGrowth(ctx context.Context) error {
	if !s.wants("save_growth") {
		return nil
	}
	var written [2]float64
	t := report.Table{{"Entities", "Bytes a second to PostgreSQL's log"}}
	for i, things := range []int{500, 5000} {
		d := douki(fmt.Sprint("douki_still_", things), 1, 1,
			strings.Replace(worldConfig(wPlayers, 1), "{", fmt.Sprintf(`{"game": "still", "durable": true, "tags": {"things": "%d"}, `, things), 1))
		d.tickRate = wTickRate
		if _, err := s.play(ctx, d, func(host *server, _ *load.Crowd) (err error) {
			written[i], err = walBytesPerSecond(ctx, host.DatabaseURL(), s.Window)
			return err
		}); err != nil {
			return err
		}
		t.Add(fmt.Sprint(things), written[i])
	}
	s.printTable("One mover in a durable world", t)
	s.record("save_growth", report.Series{written[1] / written[0]})
	return nil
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
