package room_test

import (
	"strings"
	"testing"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

func count(lines []string, part string) int {
	return strings.Count(strings.Join(lines, "\n"), part)
}

func TestAFloodIsAnsweredOnceASecond(t *testing.T) {
	m := newTable(t, `{"world": null}`, false)
	m.do("join a")
	for range 2 {
		for range 500 {
			m.send("a", wire.OpPing, &wire.Ping{})
		}
		if said := m.do("wait 1s"); count(said, "Pong") != 120 || count(said, wire.RateLimited) != 1 {
			t.Fatalf("%d pongs and %d refusals, want 120 and 1", count(said, "Pong"), count(said, wire.RateLimited))
		}
	}
}

func TestABurstOfEventsOutlivesItsSender(t *testing.T) {
	m := newTable(t, `{"preset": "fps", "world": {"spawns": [[0, 0]]}}`, false)
	m.do("join a,b")
	m.do("tick")
	for range 120 {
		m.send("a", wire.OpClientEvent, &wire.ClientEvent{Data: []byte("bang")})
	}
	m.do("leave a")
	if events := count(m.do("tick 3"), "b: Event"); events != 120 {
		t.Errorf("%d of 120 events arrived", events)
	}
}

func TestJoinsAndResyncsShareALimit(t *testing.T) {
	m := newTable(t, `{"world": null}`, false)
	m.do("join a")
	var said []string
	for range 59 {
		said = append(said, m.do("resync a")...)
	}
	if len(said) > 0 {
		t.Fatalf("within the limit: %v", said)
	}
	if said = append(m.do("resync a"), m.do("join a2")...); count(said, wire.RateLimited) != 2 {
		t.Errorf("past the limit: %v", said)
	}
	m.do("wait 1s")
	if said = m.do("join a2"); count(said, "Welcome") != 1 {
		t.Errorf("a second later: %v", said)
	}
}

func TestDrawsHaveALimit(t *testing.T) {
	m := newTable(t, `{"preset": "fps", "tick_rate": 10}`, false)
	m.do("join a")
	var said []string
	for id := range uint32(20_001) {
		if m.send("a", wire.OpDraw, &wire.Draw{Id: id, Bound: 6}); id%10 == 0 {
			said = append(said, m.do("tick")...)
		}
	}
	if count(said, "draw #") != 20_000 || count(said, wire.TooLarge) != 1 {
		t.Errorf("%d draws and %d refusals", count(said, "draw #"), count(said, wire.TooLarge))
	}
}

// FuzzReceive holds that no message stops a match, or makes the room say something that cannot be decoded.
func FuzzReceive(f *testing.F) {
	for op := range int64(22) {
		f.Add(op, false, []byte{0x08, 1, 0x12, 2, 0, 0xff})
		f.Add(op, true, []byte(`{"turn": 1, "id": 1, "bound": 2, "ops": ["AA=="], "data": "AA==", "x": -1}`))
	}
	f.Fuzz(func(t *testing.T, op int64, isJSON bool, data []byte) {
		m := newTable(t, `{"min_players": 3, "world": {"hits": "server"}}`, false)
		m.do("join a encoding=" + map[bool]string{false: "protobuf", true: "json"}[isJSON])
		m.do("join b,c")
		m.do("tick")
		m.room.Receive(m.clients["a"], room.Message{Op: wire.Op(op), Data: data})
		if m.do("tick"); len(m.heard.turns["b"]) != 2 {
			t.Errorf("the others have %d turns after two ticks", len(m.heard.turns["b"]))
		}
	})
}

func FuzzJoinMetadata(f *testing.F) {
	f.Add("json", "player", "1")
	f.Add("xml", "Spectator", "-4294967296")
	f.Fuzz(func(t *testing.T, encoding, role, fromTurn string) {
		m := newTable(t, `{"max_spectators": 1}`, false)
		c, refusal := m.room.Admit("a", "a", map[string]string{"encoding": encoding, "role": role, "from_turn": fromTurn})
		if c == nil && !strings.HasPrefix(refusal.Error(), wire.BadMetadata) {
			t.Errorf("refused with %v", refusal)
		}
	})
}
