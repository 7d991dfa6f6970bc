package aoi_test

import (
	"fmt"

	"github.com/douki/douki/aoi"
)

func Example() {
	grid := aoi.New[string](1000, 0)
	grid.OnEnter = func(a, b *aoi.Entity[string]) { fmt.Println(a.Value, "sees", b.Value) }
	grid.OnLeave = func(a, b *aoi.Entity[string]) { fmt.Println(a.Value, "loses sight of", b.Value) }

	grid.Add("wolf", aoi.Point{X: -500})
	grid.Add("bear", aoi.Point{X: 9000})
	hunter := grid.Add("hunter", aoi.Point{X: 500})
	grid.Move(hunter, aoi.Point{X: 8800})
	for e := range grid.Within(aoi.Point{X: 9100}, 250) {
		fmt.Println(e.Value, "is in the blast")
	}
	// Output:
	// hunter sees wolf
	// hunter loses sight of wolf
	// hunter sees bear
	// bear is in the blast
}
