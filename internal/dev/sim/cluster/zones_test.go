package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

// TestZones has traders carry gold between zones, sell, buy and mail it, and duellists end matches, through every fault.
func TestZones(t *testing.T) {
	faults := []string{"cut", "stall", "deploy", "crash", "freeze", "freeze", "partition", "flaky link", "database away", "failover", "disaster", "disaster"}
	runSeeds(t, 12, func(s *sim) {
		var players sync.WaitGroup
		ctx, goHome := context.WithCancel(s.ctx)
		traders := make([]*trader, 5)
		for i := range traders {
			traders[i] = &trader{sim: s, user: s.newUser(fmt.Sprint("trader", i))}
			traders[i].friend = traders[max(0, i-1)].user.UserID()
			players.Go(func() { traders[i].play(ctx) })
		}
		for i := range 3 {
			user := s.newUser(fmt.Sprint("duellist", i))
			players.Go(func() { s.duel(ctx, user) })
		}
		dice := s.dice("storm")
		for range 10 {
			time.Sleep(dice.upTo(6 * time.Second))
			s.cause(pick(dice, faults...), dice.upTo(pick(dice, 5*time.Second, time.Minute)))
		}
		s.calm()
		for _, t := range traders {
			t.awaitTrade()
		}
		goHome()
		players.Wait()
		time.Sleep(3 * time.Minute) // An empty match ends, and a call whose answer was lost is made again.
		s.endings.checkCalled()
		s.checkEffectsDone()
	}, append(faults, "recorded", "travel", "resume", "join refused", "fenced", "zone went back", "late statement", "lost answer", "request between nodes",
		"wallet changed", "rules panicked", "charge declined", "end call: finished", "end call: error")...)
}

const firstPurse = 10

// gold is the rules. The ground can give any number of coins, so all that zones, purses, wallets and the outbox have gained adds up to 0.
type gold struct {
	Gained int
	// Purses are those of the characters that the zone had when it was saved.
	Purses map[string]int
	closed bool
}

// goldMark begins the rules' state, so that it can be found in a stored world.
var goldMark = []byte("gold=")

func newGold() game.Rules { return new(gold) }

func savedGold(world []byte) (g gold) {
	if _, state, found := bytes.Cut(world, goldMark); found {
		_ = json.NewDecoder(bytes.NewReader(state)).Decode(&g) // If it fails, the gold does not add up.
	}
	return g
}

func purseOf(character []byte) int {
	if character == nil {
		return firstPurse
	}
	purse, _ := strconv.Atoi(string(character))
	return purse
}

func (*gold) Start(*game.Match)               {}
func (*gold) NewCharacter(game.Player) []byte { return []byte(strconv.Itoa(firstPurse)) }

func (g *gold) Save(m *game.Match) ([]byte, error) {
	g.Purses = map[string]int{}
	for _, p := range m.Players {
		if character := m.Character(p.Slot); character != nil {
			g.Purses[p.UserID] = purseOf(character)
		}
	}
	state, err := json.Marshal(g)
	return append(bytes.Clone(goldMark), state...), err
}

func (g *gold) Load(_ *game.Match, state []byte) error {
	*g = savedGold(state)
	return nil
}

func addToPurse(m *game.Match, p game.Player, coins int) error {
	return m.SetCharacter(p.Slot, []byte(strconv.Itoa(purseOf(m.Character(p.Slot))+coins)))
}

func (*gold) Charged(m *game.Match, p game.Player, charge game.Payment) error {
	if charge.Refusal != "" {
		return nil
	}
	return addToPurse(m, p, 1)
}

func (g *gold) Mailed(m *game.Match, to game.Player, _ game.Mail) error {
	if to.Slot == 0 {
		g.Gained++
		return nil
	}
	return addToPurse(m, to, 1)
}

func (g *gold) Command(m *game.Match, p game.Player, data []byte) ([]byte, error) {
	move := func(coins int) error {
		err := addToPurse(m, p, coins)
		if err == nil {
			g.Gained -= coins
		}
		return err
	}
	coin := game.Payment{UserID: p.UserID, Amounts: game.Wallet{"coins": 1}}
	switch command := string(data); {
	case g.closed:
		return nil, errors.New("the cave is closed")
	case command == "take":
		return nil, move(1)
	case command == "drop":
		return nil, move(-1)
	case command == "buy":
		return nil, m.Charge(coin)
	case command == "sell" || command == "sell and panic":
		m.SaveFirst()
		if err := errors.Join(m.Pay(coin), addToPurse(m, p, -1)); err != nil || command == "sell" {
			return nil, err
		}
		panic("a bug in the shop")
	case command == "tithe":
		return nil, errors.Join(m.Send(game.Mail{Zone: "town"}), addToPurse(m, p, -1))
	case strings.HasPrefix(command, "give "):
		return nil, errors.Join(m.Send(game.Mail{UserID: strings.TrimPrefix(command, "give ")}), addToPurse(m, p, -1))
	case command != "close":
		return nil, m.Travel(p.Slot, game.Destination{Preset: command})
	case m.Zone == "cave":
		err := move(g.Gained) // Whoever closes it takes what lies there.
		if err == nil {
			g.closed = true
			m.End([]byte(p.UserID))
		}
		return nil, err
	}
	return nil, errors.New("only the cave can be closed")
}

// trader logs in, trades and travels, logs off, and does it again, whatever goes wrong.
type trader struct {
	sim      *sim
	user     *client.Client
	friend   string
	tradedAt deadline
}

func (t *trader) play(ctx context.Context) {
	for dice := t.sim.dice(t.user.UserID()); ctx.Err() == nil; time.Sleep(dice.upTo(time.Second)) {
		ref, err := t.user.Find(ctx, fmt.Sprintf(`{"preset": %q, "any_node": true}`, pick(dice, "town", "mine")))
		var m *client.Match
		if err == nil {
			m, err = t.user.Join(ctx, ref, client.JoinOptions{})
		}
		if err == nil {
			t.trade(ctx, m, dice)
			err = m.Err()
			m.Close()
		}
		t.sim.trace("%s is out: %v", t.user.UserID(), err)
	}
}

func (t *trader) trade(ctx context.Context, m *client.Match, dice *dice) {
	key := m.Welcome().Key
	for next := time.After(0); ctx.Err() == nil; {
		select {
		case event, open := <-m.Events():
			if _, answered := event.(*wire.Reply); answered {
				t.tradedAt.extend(0)
			} else if !open {
				return
			} else if now := m.Welcome().Key; now != key {
				key = now
				t.sim.reach("travel")
			}
		case <-next:
			next = time.After(dice.upTo(600 * time.Millisecond))
			command := pick(dice, "take", "drop", "sell", "buy", "tithe", "give "+t.friend)
			if dice.oneIn(150) {
				command = "sell and panic"
			} else if dice.oneIn(4) {
				command = pick(dice, "town", "town", "mine", "mine", "cave", "close", "quit")
			}
			if command == "quit" {
				_ = m.Quit()
				return
			}
			_ = m.Send(&wire.Command{Data: []byte(command)}) // It may be between two zones.
		}
	}
}

func (t *trader) awaitTrade() {
	for from := time.Now(); t.tradedAt.at.Load() < from.UnixNano(); time.Sleep(time.Second) {
		if time.Since(from) > 2*time.Minute {
			t.sim.fail("progress: %s cannot trade, though the faults are over", t.user.UserID())
			return
		}
	}
}

// duel plays short matches. After each it tries to resume that, and to give it another result.
func (s *sim) duel(ctx context.Context, user *client.Client) {
	for dice := s.dice(user.UserID()); ctx.Err() == nil; time.Sleep(dice.upTo(time.Second)) {
		durable := dice.oneIn(2)
		ref, err := user.Create(ctx, fmt.Sprintf(`{"preset": "moba", "min_players": 1, "tick_rate": 5, "durable": %t, "any_node": true}`, durable))
		for length := dice.upTo(10 * time.Second); err == nil && ctx.Err() == nil; length = 0 {
			var m *client.Match
			if m, err = user.Join(ctx, ref, client.JoinOptions{}); err != nil {
				break
			}
			time.Sleep(length)
			_ = m.Send(&wire.Result{Data: fmt.Append(nil, dice.intN(1000))})
			waiting, cancel := context.WithTimeout(ctx, time.Minute)
			end, _ := client.Await[*wire.End](waiting, m)
			cancel()
			// Any other match tells its players without waiting for a database that is away.
			if m.Close(); durable && len(end.GetSecret()) > 0 {
				s.endings.hear(ref.Key, user.UserID(), end.Reason, end.Result)
			}
			time.Sleep(dice.upTo(5 * time.Second))
			ref, err = user.Resume(ctx, ref.Key)
		}
	}
}
