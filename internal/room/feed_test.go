package room_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

const tenPlayers = "a,b,c,d,e,f,g,h,i,j"

// busyMatch has ten players who each sent 8 bytes in every one of its turns.
func busyMatch(t testing.TB, turns int) *table {
	m := newTable(t, `{"preset": "moba", "min_players": 10, "max_players": 12, "late_join": true}`, false)
	m.do("join " + tenPlayers)
	for turn := 1; turn <= turns; turn++ {
		m.playTurn(turn)
	}
	return m
}

func (m *table) playTurn(turn int) {
	data := wire.Protobuf.Marshal(&wire.Input{Turn: uint32(turn), Ops: [][]byte{[]byte("8 bytes!")}})
	for name := 'a'; name <= 'j'; name++ {
		m.room.Receive(m.clients[string(name)], room.Message{Op: wire.OpInput, Data: data})
	}
	m.pass()
	m.room.Drain()
}

// turnsFor runs one pass, and returns the Turns messages that a client gets in it.
func (m *table) turnsFor(name string) (batches []*wire.Turns) {
	m.pass()
	for _, sent := range m.room.Drain().Messages {
		if sent.Op == wire.OpTurns && slices.Contains(sent.To, &m.clients[name].Recipient) {
			batch, err := sent.Decode()
			if err != nil {
				m.t.Fatal(err)
			}
			batches = append(batches, batch.(*wire.Turns))
		}
	}
	return batches
}

func TestTenThousandTurnsAreCaughtUpWithinFiveSecondsAndNakamasQueue(t *testing.T) {
	m := busyMatch(t, 10_000)
	for _, encoding := range []string{"protobuf", "json"} {
		m.do("join late frame_kb=256 encoding=" + encoding)
		messages, next, behind := 0, uint32(1), uint32(1)
		for pass := 0; behind > 0; pass++ {
			if pass == 5*15 {
				t.Fatalf("%s: still %d turns behind after 5 s", encoding, behind)
			}
			for _, batch := range m.turnsFor("late") {
				if batch.Turns[0].Turn != next {
					t.Fatalf("%s: got turn %d in place of %d", encoding, batch.Turns[0].Turn, next)
				}
				messages, next, behind = messages+1, next+uint32(len(batch.Turns)), batch.Behind
			}
		}
		if next <= 10_000 || messages > 48 {
			t.Errorf("%s: turns up to %d took %d messages", encoding, next-1, messages)
		}
	}
}

func TestAClientThatAcknowledgesSetsThePace(t *testing.T) {
	m := busyMatch(t, 4000)
	m.do("join late encoding=json acks=true")
	var got []*wire.Turns
	for range 100 {
		got = append(got, m.turnsFor("late")...)
	}
	if len(got) != 8 {
		t.Fatalf("got %d batches without answering one, want 8", len(got))
	}
	m.send("late", wire.OpAck, &wire.Ack{Turn: got[1].Turns[len(got[1].Turns)-1].Turn})
	for range 100 {
		got = append(got, m.turnsFor("late")...)
	}
	if len(got) != 10 {
		t.Errorf("got %d batches after answering two, want 10", len(got))
	}
}

func TestAnHourOfTenPlayersHoldsUnderSixteenMegabytes(t *testing.T) {
	const minutes = 4
	if size := busyMatch(t, minutes*60*15).room.View().Report().LogBytes * 60 / minutes; size > 10<<20 {
		t.Errorf("an hour's log takes %d bytes", size)
	}
}

func TestEveryByteValueSurvivesBothEncodingsLiveAndSaved(t *testing.T) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	ops := [][]byte{every, {}, every[:1]}
	m := newTable(t, `{"preset": "moba", "durable": true, "max_spectators": 1}`, false)
	m.do("join a")
	m.do("join s role=spectator packed=true")
	m.do("join b encoding=json")
	for _, name := range []string{"a", "b"} {
		m.send(name, wire.OpInput, &wire.Input{Turn: 1, Ops: ops})
	}
	m.do("tick")

	want := &wire.Turn{Turn: 1, Inputs: []*wire.SlotInput{{Slot: 1, Ops: ops}, {Slot: 2, Ops: ops}}}
	for _, name := range []string{"a", "b", "s"} {
		if got := m.heard.turns[name][0]; !proto.Equal(got, want) {
			t.Errorf("%s got %v", name, got)
		}
	}
	if saved := m.saved.Turns[0].Data; !bytes.Equal(saved, wire.Protobuf.Marshal(&wire.Turns{Turns: []*wire.Turn{want}})) {
		t.Errorf("saved %x", saved)
	}
}

func TestAPackedOpCostsOneByteBesidesItself(t *testing.T) {
	m := busyMatch(t, 1)
	m.do("join late packed=true")
	m.pass()
	for _, sent := range m.room.Drain().Messages {
		var batch wire.Turns
		if sent.To[0] == &m.clients["late"].Recipient && proto.Unmarshal(sent.Data, &batch) == nil && len(batch.Turns[0].PackedInputs) == 10*(8+1) {
			return
		}
	}
	t.Error("the first turn did not come in 90 bytes")
}

func TestJSONTurnsWriteOutTheirEmptyLists(t *testing.T) {
	m := newTable(t, `{"world": null}`, false)
	m.do("join a encoding=json")
	m.send("a", wire.OpInput, &wire.Input{Turn: 1, Ops: [][]byte{[]byte("hi")}})
	m.pass()
	const want = `{"turns":[{"turn":1,"inputs":[{"slot":1,"ops":["aGk="]}],"joined":[],"left":[],"draws":[],"quit":[]}],"behind":0}`
	if got := string(m.room.Drain().Messages[0].Data); got != want {
		t.Errorf("got %s", got)
	}
}

func TestATurnIsEncodedOncePerEncoding(t *testing.T) {
	m := newTable(t, `{"world": null, "min_players": 4, "max_spectators": 1}`, false)
	m.do("join s role=spectator")
	m.do("join a,b")
	m.do("join c,d encoding=json")
	if got := fmt.Sprint(m.do("tick")); got != "[s,a,b: turn 1 c,d: turn 1]" {
		t.Errorf("got %s", got)
	}
}

func TestFramesFitGodotsBufferUnlessTheClientTakesMore(t *testing.T) {
	m := busyMatch(t, 3000)
	state := strings.Repeat("s", 200_000)
	m.do("vouch " + tenPlayers + " 1 " + state)
	m.do("tick")
	hash := sha256.Sum256([]byte(state))
	for offset := 0; offset < len(state); offset += 2000 {
		m.send("a", wire.OpSnapshot, &wire.Snapshot{Turn: 1, Hash: hash[:], Size: 200_000, Offset: uint32(offset), Data: []byte(state[:2000])})
	}
	for metadata, fits := range map[string]bool{"encoding=json": true, "encoding=protobuf": true, "frame_kb=256": false} {
		m.do("join late snapshot=true " + metadata)
		largest := map[wire.Op]int{}
		for range 300 {
			m.pass()
			for _, sent := range m.room.Drain().Messages {
				const envelopeBytes = 200
				largest[sent.Op] = max(largest[sent.Op], base64.StdEncoding.EncodedLen(len(sent.Data))+envelopeBytes)
			}
		}
		for _, op := range []wire.Op{wire.OpTurns, wire.OpServerSnapshot} {
			if size := largest[op]; size < 40_000 || size <= 65_535 != fits {
				t.Errorf("%s: the largest frame of op code %d has %d bytes", metadata, op, size)
			}
		}
	}
}

func TestFromTurnIsReadAsGodotPrintsIt(t *testing.T) {
	for text, accepted := range map[string]bool{"1": true, "1.0": true, " 2.00": true, "1.5": false, "0.0": false, ".0": false} {
		_, refusal := busyMatch(t, 1).room.Admit("late", "late", map[string]string{"from_turn": text})
		if (refusal == nil) != accepted {
			t.Errorf("%q: %v", text, refusal)
		}
	}
}

func TestLivePlayersKeepTheirPaceWhileOthersCatchUp(t *testing.T) {
	m := busyMatch(t, 5000)
	m.do("join late,later encoding=json")
	for pass := range uint32(30) {
		if got := m.turnsFor("a"); len(got) != 1 || len(got[0].Turns) != 1 || got[0].Turns[0].Turn != 5001+pass {
			t.Fatalf("pass %d brings a live player %v", pass, got)
		}
	}
}
