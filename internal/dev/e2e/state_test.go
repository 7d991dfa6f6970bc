package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// stockPlayer has what any of Nakama's SDKs gives: JSON, and no generated code.
type stockPlayer struct {
	t       *testing.T
	socket  *nakama.Socket
	matchID string
	entity  uint32
	fields  map[uint32]map[string]any // With the match's at 0.
	texts   []string
}

func joinStock(t *testing.T, url, matchID, frameKB string) *stockPlayer {
	nodes, err := nakama.NewNodes([]string{url}, nil, nil)
	check(t, err)
	user, err := nakama.SignIn(t.Context(), nodes, "defaultkey", rand.Text())
	check(t, err)
	p := &stockPlayer{t: t, matchID: matchID, fields: map[uint32]map[string]any{0: {}}}
	check(t, user.Authorized(t.Context(), func(authorization string) (err error) {
		p.socket, err = nodes.Dial(t.Context(), url, authorization, p)
		return err
	}))
	context.AfterFunc(soon(t), p.socket.Cut)
	request := &rtapi.MatchJoin{Id: &rtapi.MatchJoin_MatchId{MatchId: matchID}, Metadata: map[string]string{"encoding": "json", "frame_kb": frameKB}}
	check(t, p.socket.Write(&rtapi.Envelope{Cid: "1", Message: &rtapi.Envelope_MatchJoin{MatchJoin: request}}))
	p.until(func() bool { return p.entity != 0 && p.fields[p.entity] != nil })
	return p
}

func (*stockPlayer) Sent(int)     {}
func (*stockPlayer) Received(int) {}

func (p *stockPlayer) send(op wire.Op, text string) {
	check(p.t, p.socket.Send(p.matchID, op, []byte(text)))
}

func (p *stockPlayer) heard(text string) bool {
	return strings.Contains(strings.Join(p.texts, ""), text)
}

func (p *stockPlayer) until(holds func() bool) {
	p.t.Helper()
	for !holds() {
		envelope, err := p.socket.Read()
		if err != nil {
			p.t.Fatalf("%v, with %v", err, p.fields)
		}
		type item struct {
			ID     uint32
			Fields map[string]any
		}
		var m struct {
			Entity           uint32
			Entered, Changed []item
			Match            map[string]any `json:"match_fields"`
		}
		data := envelope.GetMatchData()
		_ = json.Unmarshal(data.GetData(), &m) // Not every message is one of these two.
		if p.texts = append(p.texts, string(data.GetData())); data.GetOpCode() == int64(wire.OpWelcome) {
			p.entity = m.Entity
		}
		for _, e := range m.Entered {
			p.fields[e.ID] = e.Fields
		}
		for _, e := range append(m.Changed, item{0, m.Match}) {
			maps.Copy(p.fields[e.ID], e.Fields)
		}
	}
}

// drawUntil draws each tick as it comes.
func drawUntil(t *testing.T, m *client.Match, view *smooth.Interpolator, holds func() bool) {
	t.Helper()
	for !holds() {
		update := await[*wire.World](t, m)
		view.Receive(update)
		view.At(float64(update.Tick))
	}
}

// storeReleasedTown adds the rows that the gold example left in the first release, when its state was plain bytes.
// One player had come once, and dropped 3 of their 10 coins.
func storeReleasedTown(t *testing.T, server *devserver.Server, userID string) {
	rows, err := os.ReadFile("testdata/gold-town.json")
	check(t, err)
	db, err := sql.Open("pgx", server.DatabaseURL())
	check(t, err)
	defer func() { _ = db.Close() }()
	var stored struct{ Zone, Character map[string]any }
	check(t, json.Unmarshal(rows, &stored))
	stored.Character["user_id"] = userID
	for table, row := range map[string]map[string]any{"douki_matches": stored.Zone, "douki_characters": stored.Character} {
		text, _ := json.Marshal(row)
		columns := strings.Join(slices.Collect(maps.Keys(row)), ", ")
		_, err := db.ExecContext(t.Context(), fmt.Sprintf(`INSERT INTO %s (%s) SELECT %[2]s FROM json_populate_record(NULL::%[1]s, $1)`, table, columns), string(text))
		check(t, err)
	}
}

func TestDeclaredState(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../../../examples/gold")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{example}, Env: map[string]string{"DOUKI_PRESETS": example + "/presets.yml"}})
	ann := newUser(t, server.URL())
	storeReleasedTown(t, server, ann.UserID())
	ref, err := ann.Find(t.Context(), `{"preset": "town"}`)
	check(t, err)

	m, view, coins := join(t, ann, ref, client.JoinOptions{}), new(smooth.Interpolator), 0
	self := m.Welcome().Entity
	hero := func(id uint32) *generated.Hero {
		return cmp.Or(smooth.StateOf[generated.Hero](view, wire.EntityID(id)), new(generated.Hero))
	}
	smooth.OnEnter(view, func(smooth.Entity, *generated.Coin) { coins++ })
	drawUntil(t, m, view, func() bool { return coins > 0 })
	if visits := smooth.MatchState[generated.Zone](view).Visits; coins != 53 || visits != 2 || hero(self).Gold != 7 {
		t.Fatalf("the released town opened with %d coins and %d visits, and her character as %+v", coins, visits, hero(self))
	}

	stock := joinStock(t, server.URL(), ref.ID, "64")
	stock.send(wire.OpSetState, `{"fields": {"gold": 99}}`)
	stock.send(wire.OpSetState, `{"fields": {"emote": "hello"}}`)
	check(t, m.SetState(&generated.Hero{Emote: "wave", Gold: 99}))
	stock.until(func() bool {
		return stock.fields[self]["emote"] == "wave" && stock.heard("only the rules write Hero.gold")
	})
	check(t, m.SetState(&generated.Hero{}))
	stock.send(wire.OpCommand, `{"name": "Drop"}`)
	stock.until(func() bool { return stock.fields[self]["emote"] == "" && stock.fields[stock.entity]["gold"] == 9.0 })
	if _, seesGold := stock.fields[self]["gold"]; seesGold || stock.heard("welcomed") || stock.fields[0]["visits"] != 3.0 {
		t.Errorf("a stock SDK has %v of another player, and %v of the match", stock.fields[self], stock.fields[0])
	}
	drawUntil(t, m, view, func() bool { return coins == 54 && hero(stock.entity).Emote == "hello" })
	if other := hero(stock.entity); other.Gold != 0 || other.Welcomed || hero(self).Welcomed {
		t.Errorf("the Go client has %+v of another player", other)
	}

	t.Run("a large first view fits a small frame", func(t *testing.T) {
		long := strings.Repeat("la", 1000)
		for i := range 8 {
			singer := join(t, newUser(t, server.URL()), ref, client.JoinOptions{Encoding: wire.Encoding(i % 2)})
			await[*wire.World](t, singer)
			check(t, singer.SetState(&generated.Hero{Emote: long}))
			drawUntil(t, m, view, func() bool { return hero(singer.Welcome().Entity).Emote == long })
		}
		small := joinStock(t, server.URL(), ref.ID, "16")
		small.until(func() bool { return len(small.fields) == 1+54+11 })
		for _, text := range small.texts {
			if base64.StdEncoding.EncodedLen(len(text)) > 15<<10 || !small.heard(`"more":true`) {
				t.Fatalf("a message has %d bytes, or the view came whole", len(text))
			}
		}
	})

	_, err = client.Call(soon(t), m, generated.Commands.Take, &generated.Empty{})
	check(t, err)
	drawUntil(t, m, view, func() bool { return hero(self).Gold == 8 })
	m.Close()
	server.Shutdown()
	check(t, server.Restart(t.Context()))
	m, view = enter(t, ann, `{"preset": "town"}`), new(smooth.Interpolator)
	drawUntil(t, m, view, func() bool { return hero(m.Welcome().Entity).Gold > 0 })
	if gold, visits := hero(m.Welcome().Entity).Gold, smooth.MatchState[generated.Zone](view).Visits; gold != 8 || visits != 13 {
		t.Errorf("after a restart she has %d gold, and the town %d visits", gold, visits)
	}
}
