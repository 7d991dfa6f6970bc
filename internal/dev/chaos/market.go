package chaos

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	random "math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver.

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// These are the gold example's.
const (
	goldExample            = "examples/gold"
	firstCoins, firstPurse = 50, 10
)

// market is players who drop and take each other's gold, and carry it between two zones.
type market struct {
	nodes   [2]*devserver.Server
	traders []*client.Match
	calm    chan struct{}
	trading sync.WaitGroup

	mu   sync.Mutex
	hops []time.Duration
}

// Ledger is what became of the gold and its owners.
type Ledger struct {
	GoldDuplicated, GoldLost, TradersLost, Hops int
	// Hop is the median time from asking to travel to the next zone's Welcome.
	Hop time.Duration
}

func openMarket(ctx context.Context, nodes [2]*devserver.Server, traders int) (*market, error) {
	k := &market{nodes: nodes, calm: make(chan struct{})}
	for i := range traders {
		user, err := client.Authenticate(ctx, client.Server{Addresses: []string{nodes[i%2].URL(), nodes[1-i%2].URL()}}, rand.Text())
		if err != nil {
			return nil, err
		}
		// The first two wake one zone on each node.
		ref, err := user.Find(ctx, `{"preset": "town", "any_node": true}`)
		if err == nil && i == 1 {
			_, err = user.Find(ctx, `{"preset": "mine"}`)
		}
		if err != nil {
			return nil, err
		}
		m, err := user.Join(ctx, ref, client.JoinOptions{UDP: i%4 == 3})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, m.Close)
		k.traders = append(k.traders, m)
	}
	for _, m := range k.traders {
		k.trading.Go(func() { k.trade(m) })
	}
	return k, nil
}

func (k *market) trade(m *client.Match) {
	ticker := time.NewTicker(150 * time.Millisecond)
	defer ticker.Stop()
	var leftAt time.Time
	for {
		select {
		case <-k.calm:
			return
		case event, open := <-m.Events():
			if !open {
				return
			}
			if _, arrived := event.(*wire.Welcome); arrived && !leftAt.IsZero() {
				k.mu.Lock()
				k.hops, leftAt = append(k.hops, time.Since(leftAt)), time.Time{}
				k.mu.Unlock()
			}
		case <-ticker.C:
			command := []string{"Take", "Drop"}[random.N(2)]
			if random.N(20) == 0 {
				command, leftAt = "Travel", time.Now()
			}
			_ = m.Send(&wire.Command{Name: &command}) // It may be between two zones.
		}
	}
}

// close counts the gold as it is stored: a last restart saves the zones, and brings them back from that alone.
func (k *market) close(ctx context.Context) (l Ledger, err error) {
	close(k.calm)
	k.trading.Wait()
	for _, m := range k.traders {
		if m.Err() != nil {
			l.TradersLost, err = l.TradersLost+1, fmt.Errorf("a trader was lost: %w", m.Err())
		}
		m.Close()
	}
	k.nodes[1].Shutdown()
	k.nodes[0].Shutdown()
	if err := k.nodes[0].Restart(ctx); err != nil {
		return l, err
	}
	gold, countErr := k.count(ctx)
	surplus := gold - 2*firstCoins - len(k.traders)*firstPurse
	l.GoldDuplicated, l.GoldLost, l.Hops = max(0, surplus), max(0, -surplus), len(k.hops)
	if slices.Sort(k.hops); l.Hops > 0 {
		l.Hop = k.hops[l.Hops/2]
	}
	return l, errors.Join(err, countErr)
}

func (k *market) count(ctx context.Context) (gold int, err error) {
	db, err := sql.Open("pgx", k.nodes[0].DatabaseURL())
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	if gold, err = goldInPurses(ctx, db); err != nil {
		return 0, err
	}
	for _, zone := range []string{"town", "mine"} {
		coins, err := coinsIn(ctx, k.nodes[0], zone)
		if err != nil {
			return 0, err
		}
		gold += coins
	}
	return gold, nil
}

func goldInPurses(ctx context.Context, db *sql.DB) (gold int, err error) {
	rows, err := db.QueryContext(ctx, `SELECT data FROM douki_characters`)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var data []byte
		var hero generated.Hero
		err := rows.Scan(&data)
		fields, _ := world.CharacterFields(data)
		if err = cmp.Or(err, hero.Decode(fields)); err != nil {
			return 0, err
		}
		if gold += int(hero.Gold); !hero.Welcomed { // A crash took their first save, so they get a new purse.
			gold += firstPurse
		}
	}
	return gold, rows.Err()
}

// coinsIn wakes a zone, and asks its rules.
func coinsIn(ctx context.Context, node *devserver.Server, zone string) (int, error) {
	nodes, err := nakama.NewNodes([]string{node.URL()}, nil, nil)
	if err != nil {
		return 0, err
	}
	var answer struct{ Reply []byte }
	for _, call := range [][2]string{{"douki_find", `{"preset": %q}`}, {"douki_admin", `{"action": "post", "zone": %q}`}} {
		reply, err := nodes.Call(ctx, nakama.Basic("defaulthttpkey"), nakama.RPC(call[0], fmt.Appendf(nil, call[1], zone), nakama.Once))
		if err = cmp.Or(err, json.Unmarshal(reply, &answer)); err != nil {
			return 0, fmt.Errorf("counting the coins in the %s: %w", zone, err)
		}
	}
	return strconv.Atoi(string(answer.Reply))
}

// Trade runs the market alone, with no faults.
func Trade(ctx context.Context, traders int, length time.Duration) (Ledger, error) {
	nodes, stop, err := startNodes(ctx, "", io.Discard)
	if err != nil {
		return Ledger{}, err
	}
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	k, err := openMarket(ctx, nodes, traders)
	if err != nil {
		return Ledger{}, err
	}
	time.Sleep(length)
	return k.close(ctx)
}
