package room_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/douki/douki/game"
)

func TestTheEndCallFitsARequestWhateverThePlayersSend(t *testing.T) {
	m := newTable(t, `{"world": null, "max_players": 128} call`, false)
	for i := range 128 {
		name := fmt.Sprintf("%dp", i)
		m.do("join " + name)
		if i > 0 {
			m.do(fmt.Sprintf("result %s %c*2048", name, 'a'+i%26))
		}
		m.room.Drain()
	}
	said := m.do("finish won")
	text, found := "", false
	for i := 0; !found; i++ {
		text, found = strings.CutPrefix(said[i], "call ")
	}
	var e game.Ending
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		t.Fatal(err)
	}
	if len(text) > 256<<10 || !e.Truncated || len(e.Players) != 128 || len(e.Dissenters) != 127 || string(e.Result) != "won" {
		t.Errorf("%d bytes, with %d players, %d dissenters and the result %q", len(text), len(e.Players), len(e.Dissenters), e.Result)
	}
}
