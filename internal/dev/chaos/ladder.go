package chaos

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	duelPreset = "\nduel: {preset: moba, min_players: 2, max_players: 2, teams: 2, durable: true, referee: duel, rating: duels}\n"
	duelists   = 6
	// duelTurns is when a duel is won. A duelist gives up on one that takes longer than duelPatience.
	duelTurns    = 15
	duelPatience = 40 * time.Second
)

// withDuel copies a presets file into a folder, and adds the duel.
func withDuel(presets, dir string) (string, error) {
	text, err := os.ReadFile(presets)
	path := filepath.Join(dir, "chaos-presets.yml")
	return path, errors.Join(err, renameio.WriteFile(path, append(text, duelPreset...), 0o644))
}

// Recount compares the ladder with what the stored endings add up to.
type Recount struct {
	// RatingsWrong counts the users whose rating, or whose number of matches, differs.
	Duels, RatingsWrong int
}

// ladder is some players who queue for one rated duel after another, and their referee.
type ladder struct {
	users   []*client.Client
	stop    context.CancelFunc
	playing sync.WaitGroup
}

func openLadder(ctx context.Context, nodes [2]*devserver.Server) (*ladder, error) {
	l := new(ladder)
	server := func(i int) client.Server {
		return client.Server{Addresses: []string{nodes[i%2].URL(), nodes[1-i%2].URL()}}
	}
	for i := range duelists {
		user, err := client.Authenticate(ctx, server(i), rand.Text())
		if err != nil {
			return nil, err
		}
		l.users = append(l.users, user)
	}
	ctx, l.stop = context.WithCancel(ctx)
	worker := client.Worker{
		Server: server(0), HTTPKey: "defaulthttpkey", Name: "duel",
		NewReferee: func(start *wire.Start, _ string) smooth.Referee { return toy.NewDuel(start) },
	}
	l.playing.Go(func() { _ = worker.Run(ctx) }) // Without it no duel is rated, which fails the run.
	for _, user := range l.users {
		l.playing.Go(func() {
			for ctx.Err() == nil {
				if duel(ctx, user) != nil {
					time.Sleep(time.Second)
				}
			}
		})
	}
	return l, nil
}

func duel(ctx context.Context, user *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, duelPatience)
	defer cancel()
	ref, err := user.Queue(ctx, client.Ticket{Preset: "duel"})
	if err != nil {
		return err
	}
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	defer match.Close()
	defer context.AfterFunc(ctx, func() { match.Close() })()
	var wins bool
	for event := range match.Events() {
		switch e := event.(type) {
		case *wire.Start:
			wins = e.Seed%2+1 == match.Welcome().Slot
		case *wire.Turn:
			if wins && e.Turn >= duelTurns {
				_ = match.Send(&wire.Input{Turn: e.Turn + 2, Ops: [][]byte{[]byte(toy.Finish)}}) // The next turn tries again.
			}
		}
	}
	return nil
}

// close stops play, and recounts until the outbox has had time to empty.
func (l *ladder) close(ctx context.Context, databaseURL string) (r Recount, _ error) {
	l.stop()
	l.playing.Wait()
	db, err := sql.Open("pgx", databaseURL)
	if err != nil {
		return r, err
	}
	defer db.Close()
	for began := time.Now(); ; time.Sleep(time.Second) {
		if r, err = l.recount(ctx, db); err == nil && r.RatingsWrong == 0 || time.Since(began) > duelPatience {
			return r, err
		}
	}
}

// recount rates each stored ending once. It takes from the receipts only the order.
func (l *ladder) recount(ctx context.Context, db *sql.DB) (r Recount, _ error) {
	rows, err := db.QueryContext(ctx, `
SELECT start, ending FROM douki_matches LEFT JOIN douki_settlements USING (key)
WHERE label LIKE '%"rating":"duels"%' AND start IS NOT NULL AND ending IS NOT NULL ORDER BY settled_at`)
	if err != nil {
		return r, err
	}
	defer rows.Close()
	ratings, matches := map[string]rating.Rating{}, map[string]int{}
	for _, user := range l.users {
		ratings[user.UserID()] = rating.Initial
	}
	for rows.Next() {
		var startBytes, endBytes []byte
		var start wire.Start
		var end wire.End
		if err := errors.Join(rows.Scan(&startBytes, &endBytes), wire.Protobuf.Unmarshal(startBytes, &start), wire.Protobuf.Unmarshal(endBytes, &end)); err != nil {
			return r, err
		}
		var teams []rating.Team
		for i, place := range end.Places {
			teams = append(teams, rating.Team{Players: []rating.Rating{ratings[start.Players[i].UserId]}, Place: place})
		}
		if teams != nil {
			r.Duels++
			for i, team := range rating.Rate(teams) {
				ratings[start.Players[i].UserId] = team[0]
				matches[start.Players[i].UserId]++
			}
		}
	}
	for _, user := range l.users {
		got, err := user.Rating(ctx, "duels")
		if err != nil {
			return r, err
		}
		if want := ratings[user.UserID()]; got.Matches != matches[user.UserID()] || math.Abs(got.Mu-want.Mu)+math.Abs(got.Sigma-want.Sigma) > 1e-9 {
			r.RatingsWrong++
		}
	}
	return r, rows.Err()
}
