package rng_test

import (
	"fmt"

	"github.com/douki/douki/rng"
)

func Example() {
	const seed, turn, monster = 6260, 100, 7

	const lootStream = 1
	dice := rng.NewStream(seed, lootStream).At(turn, monster)
	gold := dice.Between(10, 20)
	rarity := dice.Weighted([]uint32{80, 15, 5})
	cursed := dice.Chance(1, 10)

	fmt.Println(gold, rarity, cursed)
	// Output: 13 0 false
}
