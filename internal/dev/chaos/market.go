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
	"sync/atomic"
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
	goldExample                      = "examples/gold"
	firstCoins, firstPurse, gemPrice = 50, 10, 5
)

// market is players who drop, take, sell, buy and mail gold, and carry it between two zones.
type market struct {
	nodes   [2]*devserver.Server
	traders []*client.Match
	users   []*client.Client
	calm    chan struct{}
	trading sync.WaitGroup

	mu   sync.Mutex
	hops []time.Duration
}

// Ledger is what became of the gold and its owners.
type Ledger struct {
	GoldDuplicated, GoldLost, TradersLost, Hops int
	// WalletError is the gems by which wallets differ from their ledgers, or from the gold that was paid for them.
	WalletError int
	// Payments counts the ledgers' rows, and CharactersStranded the traders who could not log in afterwards.
	Payments, CharactersStranded int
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
		k.traders, k.users = append(k.traders, m), append(k.users, user)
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
			command, data := []string{"Take", "Drop"}[random.N(2)], []byte(nil)
			switch random.N(20) {
			case 0:
				command, leftAt = "Travel", time.Now()
			case 1:
				command = "Sell"
			case 2:
				command = "Buy"
			case 3:
				command, data = "Give", (&generated.Gift{UserID: k.users[random.N(len(k.users))].UserID()}).Append(nil)
			}
			_ = m.Send(&wire.Command{Name: &command, Data: data}) // It may be between two zones.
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
	l.CharactersStranded = k.countStranded(ctx)
	k.nodes[1].Shutdown()
	k.nodes[0].Shutdown()
	if err := k.nodes[0].Restart(ctx); err != nil {
		return l, err
	}
	gold, countErr := k.count(ctx, &l)
	surplus := gold - 2*firstCoins - len(k.traders)*firstPurse
	l.WalletError += (max(surplus, -surplus) + gemPrice - 1) / gemPrice // A gem made or lost shows only in the sum.
	l.GoldDuplicated, l.GoldLost, l.Hops = max(0, surplus), max(0, -surplus), len(k.hops)
	if slices.Sort(k.hops); l.Hops > 0 {
		l.Hop = k.hops[l.Hops/2]
	}
	return l, errors.Join(err, countErr)
}

// countStranded has everyone log in at the town.
func (k *market) countStranded(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stranded atomic.Int32
	var logins sync.WaitGroup
	for _, user := range k.users {
		logins.Go(func() {
			ref, err := user.Find(ctx, `{"preset": "town", "any_node": true}`)
			var m *client.Match
			if err == nil {
				m, err = user.Join(ctx, ref, client.JoinOptions{})
			}
			if err == nil {
				_, err = client.Await[*wire.World](ctx, m)
				m.Close()
			}
			if err != nil {
				stranded.Add(1)
			}
		})
	}
	logins.Wait()
	return int(stranded.Load())
}

// goldOutside waits until every payment and charge has happened. It gives the worth of the gems, and of the mail that waits.
func goldOutside(ctx context.Context, db *sql.DB, l *Ledger) (gold int, err error) {
	const query = `
SELECT count(*) FILTER (WHERE target IN ('pay', 'charge')), count(*) FILTER (WHERE target = 'mail'), count(*) FILTER (WHERE target = 'charged'),
    (SELECT coalesce(sum((wallet ->> 'gems')::bigint), 0)::bigint FROM users),
    (SELECT coalesce(sum((changeset ->> 'gems')::bigint), 0)::bigint FROM wallet_ledger),
    (SELECT count(*) FROM wallet_ledger), (SELECT count(DISTINCT metadata ->> 'douki_effect') FROM wallet_ledger)
FROM douki_end_calls`
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		var waiting, gifts, bought, gems, booked, effects int
		if err := db.QueryRowContext(ctx, query).Scan(&waiting, &gifts, &bought, &gems, &booked, &l.Payments, &effects); err != nil {
			return 0, fmt.Errorf("waiting for the last payments: %w", err)
		}
		if waiting == 0 {
			l.WalletError = max(gems-booked, booked-gems) + l.Payments - effects
			return gifts + gemPrice*(bought+gems), nil
		}
	}
}

func (k *market) count(ctx context.Context, l *Ledger) (gold int, err error) {
	db, err := sql.Open("pgx", k.nodes[0].DatabaseURL())
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	outside, outsideErr := goldOutside(ctx, db, l)
	if gold, err = goldInPurses(ctx, db); err != nil || outsideErr != nil {
		return 0, cmp.Or(outsideErr, err)
	}
	gold += outside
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
	rows, err := db.QueryContext(ctx, `SELECT data FROM douki_characters WHERE preset IN ('town', 'mine', 'dungeon')`)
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
