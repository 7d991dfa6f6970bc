package room_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/wire"
)

func (m *table) exhaustRate(name string) {
	for range wire.MaxMessagesPerSecond {
		m.send(name, wire.OpPing, &wire.Ping{})
	}
}

// entityOfSlot1 gives what an observer who joins now sees of slot 1.
func (m *table) entityOfSlot1(observer string) *wire.Entity {
	m.do("join " + observer + " encoding=json")
	for range 6 {
		m.pass()
		for _, sent := range m.room.Drain().Messages {
			if message, _ := sent.Decode(); sent.Op == wire.OpWorld && sent.To[0].Socket == observer {
				entered := message.(*wire.World).Entered
				return entered[slices.IndexFunc(entered, func(e *wire.Entity) bool { return e.Slot == 1 })]
			}
		}
	}
	m.t.Fatal("no World came")
	return nil
}

func TestTheNewestSteerTakesEffectPastTheRate(t *testing.T) {
	m := newTable(t, `{"preset": "mmo", "world": {"spawns": [[0, 0]]}}`, false)
	m.do("join a")
	for seq := range uint32(1200) { // An uplink that was held for 4 s.
		m.send("a", wire.OpSteer, &wire.Steer{Seq: seq + 1, Dx: 1000})
	}
	m.send("a", wire.OpSteer, &wire.Steer{Seq: 1201})
	m.do("wait 1s")
	if e := m.entityOfSlot1("b"); e.X != 0 {
		t.Errorf("the player ran on to %d", e.X)
	}
}

func TestTheNewestMoveAndStateTakeEffectPastTheRate(t *testing.T) {
	m := newTable(t, `{"preset": "fps", "world": {"spawns": [[0, 0]], "max_speed": 0}}`, false)
	m.do("join a")
	for i := range int32(300) {
		m.send("a", wire.OpMove, &wire.Move{Seq: uint32(i + 1), X: i})
		m.send("a", wire.OpSetState, &wire.SetState{State: fmt.Append(nil, i)})
	}
	if e := m.entityOfSlot1("b"); e.X != 299 || string(e.State) != "299" {
		t.Errorf("the others see %v", e)
	}
}

func TestAPickReadyAndResultCountPastTheRate(t *testing.T) {
	m := newTable(t, `{"world": null, "wait_ready": true}`, false)
	m.do("join a")
	m.exhaustRate("a")
	m.do("pick a archer")
	m.do("ready a")
	if said := m.do("tick"); count(said, "with [1=a:archer]") != 1 {
		t.Fatalf("no Start in %v", said)
	}
	m.exhaustRate("a")
	m.do("result a first")
	m.do("result a second")
	m.do("leave a")
	m.do("tick")
	if result, _ := m.room.View().Result(); string(result) != "first" {
		t.Errorf("the result is %q", result)
	}
}

func TestCongestionHoldsBackOnlyItsOwnAudience(t *testing.T) {
	spawns := strings.Repeat("[0, 0], ", 34) + "[9000, 0], [9010, 0]"
	m := newTable(t, `{"preset": "fps", "tick_rate": 10, "world": {"spawns": [`+spawns+`]}}`, false)
	var crowd []string
	for i := range 34 {
		crowd = append(crowd, strings.Repeat("p", i+1))
	}
	m.do("join " + strings.Join(crowd, ",") + ",sniper,target")
	const targetEntity = 2*36 - 1
	verdicts, refused := 0, 0
	for id := range uint32(50) {
		for _, name := range crowd {
			for range 10 {
				m.send(name, wire.OpClientEvent, &wire.ClientEvent{})
			}
		}
		m.send("sniper", wire.OpHit, &wire.Hit{Id: id + 1, Other: targetEntity})
		said := m.do("tick")
		verdicts, refused = verdicts+count(said, "sniper,target: Verdict"), refused+count(said, wire.RateLimited)
	}
	if verdicts != 50 || refused == 0 {
		t.Errorf("%d of 50 hits were answered, and the crowd had %d refusals", verdicts, refused)
	}
}

func TestAMatchEndsOnceItsPlayersSharesOfTheLogAreFull(t *testing.T) {
	m := newTable(t, `{"preset": "moba", "min_players": 10} log=100000`, false)
	m.do("join " + tenPlayers)
	for turn := 1; !m.room.View().Ended(); turn++ {
		m.playTurn(turn)
	}
	if view := m.room.View(); view.EndReason() != wire.EndLimit || view.Counts().RefusedInputs > 10 {
		t.Errorf("it ended %s after %d refused inputs", view.EndReason(), view.Counts().RefusedInputs)
	}
}

func TestOnePlayerCannotEndAMatchByFillingTheirShare(t *testing.T) {
	m := newTable(t, `{"preset": "moba"} log=20000`, false)
	m.do("join a,b")
	for turn := range 30 {
		m.do(fmt.Sprintf("input a %d x*1000", turn+1))
		m.do("tick")
	}
	if view := m.room.View(); view.Ended() || view.Counts().RefusedInputs == 0 {
		t.Errorf("ended: %v, with %d refused inputs", view.Ended(), view.Counts().RefusedInputs)
	}
}
