package walls_test

import (
	"fmt"
	"log"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
)

func ExampleMap_Slide() {
	yard, err := walls.New([]walls.Wall{{Points: [][2]int32{{300, 0}, {320, 0}, {320, 3000}, {300, 3000}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(yard.Slide(aoi.Point{X: 280, Y: 100}, aoi.Point{X: 330, Y: 150}, 0, [4]int32{0, 0, 3200, 3200}))
	// Output: {299 150}
}
