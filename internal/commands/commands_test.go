package commands_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/stall"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

const market = `{"preset": "mmo", "durable": true, "rejoin_sec": 1, "world": {"spawns": [[0, 0]]}}`

func Example() {
	m := gametest.New(stall.Rules{}, `{"preset": "mmo"}`)
	ann := m.Join("ann")
	receipt, _ := gametest.Call(ann, generated.Commands.Buy, &generated.Order{Apples: 2})
	_, err := gametest.Call(ann, generated.Commands.Buy, &generated.Order{Apples: -1})
	m.Tick(1)
	fmt.Println(receipt.Apples, err, len(gametest.Events[generated.Sale](ann)))
	// Output: 2 the stall buys nothing back 1
}

func TestAFailedCommandChangesNothingAndRevealsNothing(t *testing.T) {
	m := gametest.New(stall.Rules{}, market)
	ann := m.Join("ann")
	receipt, _ := gametest.Call(ann, generated.Commands.Buy, &generated.Order{Apples: 5})
	_, _ = gametest.Call(ann, generated.Commands.Buy, &generated.Order{Apples: -3})
	m.Tick(1)
	if apples, sold := gametest.StateOf[generated.Shopper](ann, ann.Entity).Apples, gametest.MatchState[generated.Stall](ann).Sold; apples != 5 || sold != 5 {
		t.Errorf("she has %d apples, and %d are sold", apples, sold)
	}
	if sale := gametest.Events[generated.Sale](ann)[0]; receipt.Margin != 0 || sale.Price != 0 || sale.Buyer != "ann" {
		t.Errorf("she was shown %+v and %+v", receipt, sale)
	}
	for range 50 {
		if _, err := gametest.Call(ann, generated.Commands.Haggle, &generated.Order{Apples: 101}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Fatalf("she was told %v", err)
		}
	}
	if len(m.Faults) != 10 || !strings.Contains(m.Faults[0], "Haggle of user ann failed: the secret") {
		t.Errorf("the log has %q", m.Faults)
	}
}

func TestAPanicFailsADeclaredCommandAlone(t *testing.T) {
	m := gametest.New(stall.Rules{}, market)
	ann := m.Join("ann")
	_, failure := gametest.Call(ann, generated.Commands.Haggle, &generated.Order{Apples: -1})
	if _, err := gametest.Call(ann, generated.Commands.Haggle, new(generated.Order)); failure == nil || err != nil || !strings.Contains(m.Faults[0], "stall/rules.go") {
		t.Errorf("got %v and then %v, and the log has %q", failure, err, m.Faults)
	}
}

func TestAPlainCommandThatPanicsIsAnsweredSoThatItIsNotSentAgain(t *testing.T) {
	c := newCounter(t)
	c.join(map[string]string{"commands": "0123456789abcdef", "encoding": "json"})
	defer func() {
		cause := recover()
		if c.drain(); cause == nil || !strings.Contains(c.last(wire.OpReply), `"code":"failed"`) {
			t.Errorf("the panic is %v, and the reply %s", cause, c.last(wire.OpReply))
		}
	}()
	c.send(wire.JSON.Marshal(&wire.Command{Data: []byte("panic"), Seq: new(uint32(1))}))
}

func TestACooldownOutlastsASeatAndAResume(t *testing.T) {
	m := gametest.New(stall.Rules{}, market)
	haggles := func(p *gametest.Player, want bool) {
		t.Helper()
		if _, err := gametest.Call(p, generated.Commands.Haggle, new(generated.Order)); (err == nil) != want {
			t.Errorf("got %v", err)
		}
	}
	ann := m.Join("ann")
	haggles(ann, true)
	haggles(ann, false)
	haggles(m.Join("bob"), true)
	ann.Send(wire.OpQuit, new(wire.Quit))
	haggles(m.Join("ann"), false)
	m.Shutdown()
	m, err := m.Resume(stall.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	ann = m.Join("ann")
	haggles(ann, false)
	m.Tick(5 * m.Game.TickRate)
	haggles(ann, true)
}

type unfinished struct{}

func (unfinished) Schema() *declared.Schema { return generated.Schema }
func (unfinished) Start(*game.Match)        {}

func (unfinished) Buy(*game.Match, game.Player, *generated.Receipt) (*generated.Receipt, error) {
	return nil, nil
}

func TestACommandWithoutItsMethodIsRefusedAtRegistration(t *testing.T) {
	err := fmt.Sprint(rules.Check(unfinished{}))
	if !strings.Contains(err, "Buy needs an exported method of that name, which is a func(*game.Match, game.Player, *Order) (*Receipt, error)") || !strings.Contains(err, "Haggle needs") {
		t.Errorf("got %s", err)
	}
}

// counter is a room with one client and a database.
type counter struct {
	testing.TB
	room   *room.Room
	client *room.Client
	now    time.Duration
	saved  journal.Saved
	heard  map[wire.Op][][]byte
}

func newCounter(t testing.TB) *counter {
	c, err := parser.BuiltinPresets().Parse([]byte(market))
	if err != nil {
		t.Fatal(err)
	}
	return &counter{TB: t, room: room.New(room.Identity{Config: c, Secret: make([]byte, 32)}, room.Host{Game: stall.Rules{}})}
}

func (c *counter) join(metadata map[string]string) {
	client, refusal := c.room.Admit("ann", "ann", metadata)
	if refusal != nil {
		c.Fatal(refusal)
	}
	c.client, c.heard = client, map[wire.Op][][]byte{}
	c.room.Enter(client)
	c.drain()
}

func (c *counter) drain() {
	out := c.room.Drain()
	for _, m := range out.Messages {
		c.heard[m.Op] = append(c.heard[m.Op], m.Data)
	}
	if records := append([]journal.Record{}, out.Records...); len(records) > 0 {
		for _, record := range records {
			c.saved.Add(record)
			c.room.Saved(record)
		}
		c.drain()
	}
}

func (c *counter) wait(length time.Duration) {
	for until := c.now + length; c.now < until; {
		c.now += 100 * time.Millisecond
		c.room.SetTime(c.now)
		c.room.Tick()
		c.drain()
	}
}

func (c *counter) send(data []byte) {
	c.room.Receive(c.client, room.Message{Op: wire.OpCommand, Data: data})
	c.drain()
}

func (c *counter) crash() {
	resumed, err := room.Resume(c.saved, func(config.Match) (room.Host, error) { return room.Host{Game: stall.Rules{}}, nil })
	if err != nil {
		c.Fatal(err)
	}
	c.room, c.now = resumed, 0
}

func (c *counter) sold() int32 { return game.MatchState[generated.Stall](c.room.Rules().Match()).Sold }

// last gives a message in JSON with its members sorted.
func (c *counter) last(op wire.Op) string {
	var message map[string]any
	if list := c.heard[op]; len(list) == 0 || json.Unmarshal(list[len(list)-1], &message) != nil {
		c.Fatalf("op code %d: %q", op, list)
	}
	return config.Encode(message)
}

func TestANumberedCommandOutwaitsTheLobby(t *testing.T) {
	c := newCounter(t)
	pair := c.room.Config
	pair.MinPlayers = 2
	c.room = room.New(room.Identity{Config: pair, Secret: make([]byte, 32)}, room.Host{Game: stall.Rules{}})
	c.join(map[string]string{"commands": "0123456789abcdef"})
	buy := wire.Protobuf.Marshal(&wire.Command{Name: new("Buy"), Data: (&generated.Order{Apples: 1}).Append(nil), Seq: new(uint32(1))})
	c.send(buy)
	bob, _ := c.room.Admit("bob", "bob", nil)
	c.room.Enter(bob)
	c.wait(time.Second)
	if c.send(buy); c.sold() != 1 || len(c.heard[wire.OpReply]) != 1 {
		t.Errorf("%d are sold, with the replies %q", c.sold(), c.heard[wire.OpReply])
	}
}

func TestAStockSDKSpeaksInFields(t *testing.T) {
	c := newCounter(t)
	c.join(map[string]string{"encoding": "json"})
	c.send([]byte(`{"id": 7, "name": "Buy", "fields": {"apples": 2}}`))
	if got, want := c.last(wire.OpReply), `{"data":"","error":"","fields":{"apples":2},"id":7,"name":"Buy"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if c.wait(time.Second); !strings.Contains(c.last(wire.OpEvent), `"fields":{"buyer":"ann"},"name":"Sale"`) {
		t.Errorf("got %s", c.last(wire.OpEvent))
	}
	for _, bad := range []string{
		`{"name": "Buy", "fields": {"apples": "many"}}`, `{"name": "Buy", "fields": {"pears": 1}}`, `{"name": "Buy", "fields": [1]}`,
		`{"name": "Buy", "data": "CA=="}`, `{"name": "Steal"}`, `{"name": 1}`,
	} {
		clear(c.heard)
		if c.send([]byte(bad)); !strings.Contains(c.last(wire.OpRefusal), `"code":"malformed"`) || len(c.heard[wire.OpReply]) > 0 {
			t.Errorf("%s: got %s", bad, c.last(wire.OpRefusal))
		}
	}
	if c.sold() != 2 {
		t.Errorf("%d are sold", c.sold())
	}
}

// TestNumberedCommandsRunOnceInOrder plays the client of docs/protocol.md over a link that loses and repeats, to a match that crashes.
func TestNumberedCommandsRunOnceInOrder(t *testing.T) {
	for seed := range uint64(20) {
		c, random := newCounter(t), rand.New(rand.NewPCG(seed, 0))
		const total = 60
		var answered, settled, undone uint32
		join := func() {
			c.join(map[string]string{"commands": "0123456789abcdef"})
			var welcome wire.Welcome
			_ = wire.Protobuf.Unmarshal(c.heard[wire.OpWelcome][0], &welcome)
			if known := max(welcome.GetLastCommand(), settled); known < answered {
				undone, settled = undone+answered-known, answered
			}
		}
		for join(); answered < total; c.wait(300 * time.Millisecond) {
			for range 6 {
				seq := min(answered+1+random.Uint32N(3), total)
				c.send(wire.Protobuf.Marshal(&wire.Command{Name: new("Buy"), Data: (&generated.Order{Apples: 1}).Append(nil), Seq: &seq, Answered: new(answered)}))
			}
			for _, data := range c.heard[wire.OpReply] {
				var reply wire.Reply
				if _ = wire.Protobuf.Unmarshal(data, &reply); reply.GetSeq() == answered+1 && random.IntN(4) > 0 {
					if answered++; reply.Code != nil {
						t.Fatalf("seed %d: %v", seed, &reply)
					}
				}
			}
			switch clear(c.heard); random.IntN(8) {
			case 0:
				c.crash()
				join()
			case 1:
				c.room.Leave(c.client)
				c.wait(3 * time.Second) // The seat lapses.
				join()
			}
		}
		if want := int32(total - undone); c.sold() != want {
			t.Errorf("seed %d: %d are sold, where %d of %d were undone", seed, c.sold(), undone, total)
		}
	}
}

func FuzzACommand(f *testing.F) {
	f.Add([]byte(`{"name": "Buy", "fields": {"apples": 2}, "seq": 1}`), true)
	f.Add(wire.Protobuf.Marshal(&wire.Command{Name: new("Haggle"), Data: []byte{8, 1}, Seq: new(uint32(9)), Answered: new(uint32(8))}), false)
	f.Fuzz(func(t *testing.T, data []byte, inJSON bool) {
		c := newCounter(t)
		c.join(map[string]string{"commands": "0123456789abcdef", "encoding": map[bool]string{true: "json", false: "protobuf"}[inJSON]})
		c.send(data)
		c.send(data)
		c.wait(time.Second)
		c.crash()
	})
}
