package crossplay

import (
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/bot"
)

func TestCheckFindsEachFailure(t *testing.T) {
	for want, spoil := range map[string]func(*Player){
		"":                     func(*Player) {},
		"checksum is 00000001": func(p *Player) { p.Checksums[Turns-1]++ },
		"after 999 turns":      func(p *Player) { p.Checksums = p.Checksums[1:] },
		"1 reconnects":         func(p *Player) { p.Reconnects-- },
		"0 repairs":            func(p *Player) { p.Repairs-- },
		"applied":              func(p *Player) { p.Applied = nil },
		"only 0 turns on UDP":  func(p *Player) { p.UDPTurns = 0 },
		"being turn 800":       func(p *Player) { p.LastUDPTurn = 800 },
	} {
		players := []Player{{Language: "go"}, {Language: "csharp", OnUDP: true}}
		for i := range players {
			players[i].Report = bot.Report{
				Checksums: make([]uint32, Turns), Applied: []int{1}, Reconnects: 2, Repairs: 1, UDPTurns: Turns, LastUDPTurn: Turns,
			}
		}
		spoil(&players[1])
		if err := Check(players); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
