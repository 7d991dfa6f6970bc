package room_test

import (
	"strings"
	"testing"

	"github.com/douki/douki/wire"
)

func TestWelcomeCountsWhatAClientSendsOnce(t *testing.T) {
	m, terms := newTable(t, `{"preset": "mmo"}`, false), []string{"commands=" + strings.Repeat("t", 16), "encoding=protobuf"}
	m.do("join a " + strings.Join(terms, " "))
	m.do("tick")
	m.send("a", wire.OpClientEvent, new(wire.ClientEvent))
	m.send("a", wire.OpCommand, &wire.Command{Id: 1})
	m.send("a", wire.OpCommand, &wire.Command{Seq: new(uint32(1))})
	m.do("leave a")
	m.admit("a2", terms)
	m.room.Enter(m.clients["a2"])
	var welcome wire.Welcome
	for _, sent := range m.room.Drain().Messages {
		if sent.Op == wire.OpWelcome && wire.Protobuf.Unmarshal(sent.Data, &welcome) != nil {
			t.Fatal("the Welcome cannot be read")
		}
	}
	if heard := welcome.GetEventsHeard(); heard != 2 {
		t.Errorf("%d were heard; want the event, and the command with no seq", heard)
	}
}
