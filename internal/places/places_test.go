package places

import (
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func seated(teams ...uint32) (players []*wire.Player) {
	for i, team := range teams {
		players = append(players, &wire.Player{Slot: uint32(i + 1), Team: team})
	}
	return players
}

func TestPlacesMustFitTheSeats(t *testing.T) {
	players := seated(1, 1, 2)
	for _, bad := range [][]uint32{nil, {1, 1}, {1, 1, 2, 2}, {0, 0, 1}, {1, 1, 4}, {1, 2, 3}} {
		if Check(bad, 3, players, true) == nil {
			t.Errorf("%v were taken", bad)
		}
	}
	if Check([]uint32{2, 2, 1}, 3, players, true) != nil || Check([]uint32{1, 2, 3}, 3, players, false) != nil {
		t.Error("places that fit were refused")
	}
}

func TestSidesForfeitInTheOrderInWhichTheyLeft(t *testing.T) {
	type left = map[uint32]time.Duration
	for _, c := range []struct {
		teams  []uint32
		leftAt left
		want   []uint32
	}{
		{[]uint32{0, 0}, left{2: 5}, []uint32{1, 2}},
		{[]uint32{0, 0}, left{1: 5, 2: 5}, nil},
		{[]uint32{0, 0, 0}, left{1: 5}, nil},
		{[]uint32{0, 0, 0}, left{1: 5, 3: 9}, []uint32{3, 1, 2}},
		{[]uint32{1, 1, 2, 2}, left{1: 5, 3: 6}, nil},
		{[]uint32{1, 1, 2, 2}, left{1: 5, 2: 9, 3: 6}, []uint32{2, 2, 1, 1}},
		{[]uint32{1, 1}, left{1: 5}, nil},
	} {
		if got := Forfeit(seated(c.teams...), len(c.teams), c.leftAt); !slices.Equal(got, c.want) {
			t.Errorf("%v, %v: got %v, want %v", c.teams, c.leftAt, got, c.want)
		}
	}
}
