package seats_test

import (
	"testing"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

func TestASlotIsReusedOnlyInTheLobby(t *testing.T) {
	table := seats.NewTable(&config.Match{MaxPlayers: 4, LateJoin: true})
	first := table.Take("a", "", 0)
	table.Take("b", "", 0)
	table.Free(first)
	again := table.Take("c", "", 0)
	table.Start(2)
	table.Free(again)
	if late := table.Take("d", "", 0); again.Slot() != 1 || late.Slot() != 3 || table.Knows("a") || !table.Knows("c") {
		t.Errorf("slots %d and %d, want 1 and 3", again.Slot(), late.Slot())
	}
}

func TestAHeldSeatIsFreeAgainAfterItsTime(t *testing.T) {
	door := seats.NewDoor(seats.NewTable(&config.Match{MaxPlayers: 1}))
	if !door.Hold("a", 0) || door.CheckPlayer("b").GetCode() != wire.MatchFull || door.CheckPlayer("a") != nil {
		t.Fatal("the seat is not kept for a")
	}
	if door.Expire(seats.HoldTime); door.CheckPlayer("b") != nil {
		t.Error("the seat is still kept")
	}
}

func TestPicksTogetherHaveALimit(t *testing.T) {
	table := seats.NewTable(&config.Match{MaxPlayers: 64})
	lobby, taken := seats.NewLobby(seats.NewDoor(table), false, false), 0
	for user := range rune(64) {
		if lobby.Pick(table.Take(string(user), "", 0), make([]byte, wire.MaxPickBytes)) == nil {
			taken++
		}
	}
	if taken != 17 {
		t.Errorf("%d of the largest picks fit", taken)
	}
}

func TestNewsComesAtMostTwiceASecond(t *testing.T) {
	lobby := seats.NewLobby(seats.NewDoor(seats.NewTable(&config.Match{})), false, false)
	sent := 0
	for now := time.Duration(0); now < 2*time.Second; now += 50 * time.Millisecond {
		if lobby.Touch(); lobby.News(now) != nil {
			sent++
		}
	}
	if sent != 4 {
		t.Errorf("%d in two seconds", sent)
	}
}
