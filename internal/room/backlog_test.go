package room_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/douki/douki/wire"
)

const nakamaQueue = 64

// crowd is a world in which so many players, p, pp, ppp and so on, all see each other.
func crowd(t *testing.T, tickRate, players int) (m *table, names []string) {
	m = newTable(t, fmt.Sprintf(`{"tick_rate": %d, "max_players": 128, "world": {"spawns": [[0, 0]]}}`, tickRate), false)
	for i := range players {
		names = append(names, strings.Repeat("p", i+1))
	}
	m.do("join " + strings.Join(names, ","))
	m.do("tick")
	return m, names
}

// listen runs passes and counts, by op code, what one client gets. No pass may overflow its queue.
func listen(m *table, name string, passes int) map[wire.Op]int {
	m.t.Helper()
	heard := map[wire.Op]int{}
	for range passes {
		m.pass()
		inPass := 0
		for _, sent := range m.room.Drain().Messages {
			for _, c := range sent.To {
				if c.Socket == name {
					heard[sent.Op]++
					inPass++
				}
			}
		}
		if inPass > nakamaQueue {
			m.t.Fatalf("%s gets %d messages in one pass", name, inPass)
		}
	}
	return heard
}

func TestNoBurstOverflowsAQueueOrIsLost(t *testing.T) {
	for _, c := range []struct{ tickRate, senders int }{{1, 1}, {10, 5}, {60, 20}} {
		m, names := crowd(t, c.tickRate, c.senders+1)
		for _, name := range names[1:] {
			for range 120 {
				m.send(name, wire.OpClientEvent, &wire.ClientEvent{})
			}
		}
		if events := listen(m, "p", 80)[wire.OpEvent]; events != 120*c.senders {
			t.Errorf("%+v: %d events arrived", c, events)
		}
	}
}

func TestAnswersToAClientsOwnBurstFitItsQueue(t *testing.T) {
	m, _ := crowd(t, 10, 1)
	for range 120 {
		m.send("p", wire.OpPing, &wire.Ping{})
	}
	if heard := listen(m, "p", 3); heard[wire.OpPong] != 120 || heard[wire.OpTurns] != 3 {
		t.Errorf("got %v, want 120 pongs and 3 turns", heard)
	}
}

func TestALastingUproarCostsItsMakersEventsButNoInputs(t *testing.T) {
	m, names := crowd(t, 10, 20)
	const ticks = 60
	for turn := range uint32(ticks) {
		for _, name := range names {
			for range 11 {
				m.send(name, wire.OpClientEvent, &wire.ClientEvent{})
			}
			m.send(name, wire.OpInput, &wire.Input{Turn: turn + 2})
		}
		if heard := listen(m, "p", 1); heard[wire.OpTurns] != 1 {
			t.Fatalf("tick %d brings %v", turn, heard)
		}
	}
	if inputs, players := m.room.View().Counts().Inputs, m.room.View().Status().Players; inputs != ticks*len(names) || players != len(names) {
		t.Errorf("%d inputs were taken, and %d players are left", inputs, players)
	}
}

func TestABacklogHasALimit(t *testing.T) {
	m, names := crowd(t, 1, 40)
	for _, name := range names {
		for range 120 {
			m.send(name, wire.OpClientEvent, &wire.ClientEvent{})
		}
	}
	if said := m.do("tick 2"); count(said, "Refusal lagging") != len(names) {
		t.Errorf("%d of %d were told that they lag", count(said, "Refusal lagging"), len(names))
	}
}

func TestEndFollowsTheBacklog(t *testing.T) {
	m, _ := crowd(t, 10, 1)
	for range 100 {
		m.send("p", wire.OpPing, &wire.Ping{})
	}
	m.do("result p won")
	if said := m.do("wait 1s"); !strings.Contains(said[len(said)-1], "End") || count(said, "Pong") != 100-48 {
		t.Errorf("got %v", said)
	}
}
