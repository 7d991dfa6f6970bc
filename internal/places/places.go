// Package places knows how the players of a match finished. Entry n of a list of places is slot n's; 1 is best, and equal places tie.
package places

import (
	"fmt"
	"time"

	"github.com/douki/douki/wire"
)

// Check says why places do not fit a match that has given out so many slots. Teammates who are rated must share a place.
func Check(places []uint32, slots int, players []*wire.Player, rated bool) error {
	if len(places) != slots {
		return fmt.Errorf("places: %d are given, and the match has %d slots; entry n is slot n's place", len(places), slots)
	}
	for i, place := range places {
		if place < 1 || int(place) > slots {
			return fmt.Errorf("places: slot %d has the place %d; use 1 to %d", i+1, place, slots)
		}
	}
	firsts := map[Side]uint32{}
	for _, who := range players {
		first, known := firsts[SideOf(who.Slot, who.Team)]
		if !known {
			firsts[SideOf(who.Slot, who.Team)] = who.Slot
		} else if a, b := places[first-1], places[who.Slot-1]; rated && a != b {
			return fmt.Errorf("places: slots %d and %d are of team %d, and have the places %d and %d; a team has one", first, who.Slot, who.Team, a, b)
		}
	}
	return nil
}

// Side is a team, or a player who has none.
type Side struct{ team, slot uint32 }

// SideOf gives a player's.
func SideOf(slot, team uint32) Side {
	if team != 0 {
		return Side{team: team}
	}
	return Side{slot: slot}
}

// Forfeit ranks the sides by how long they stayed. It gives nil while more than one is left, or if they all left at once.
// leftAt has the slots of those who have gone for good.
func Forfeit(players []*wire.Player, slots int, leftAt map[uint32]time.Duration) []uint32 {
	const never = time.Duration(1<<63 - 1)
	stayed := map[Side]time.Duration{}
	for _, who := range players {
		at, left := leftAt[who.Slot]
		if !left {
			at = never
		}
		side := SideOf(who.Slot, who.Team)
		stayed[side] = max(stayed[side], at)
	}
	placeOf, winners := map[Side]uint32{}, 0
	for side, own := range stayed {
		placeOf[side] = 1
		for _, other := range stayed {
			if other > own {
				placeOf[side]++
			}
		}
		if placeOf[side] == 1 {
			winners++
		}
	}
	if winners != 1 || len(stayed) < 2 {
		return nil
	}
	places := make([]uint32, slots)
	for i := range places {
		places[i] = uint32(slots) // A slot that was given up in the lobby has no player.
	}
	for _, who := range players {
		places[who.Slot-1] = placeOf[SideOf(who.Slot, who.Team)]
	}
	return places
}
