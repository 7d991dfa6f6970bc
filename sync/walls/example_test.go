package walls_test

import (
	"fmt"
	"log"

	"github.com/douki/douki/sync/walls"
)

func ExampleMap_Slide() {
	yard, err := walls.New([]walls.Wall{{Points: [][2]int32{{300, 0}, {320, 0}, {320, 3000}, {300, 3000}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(yard.Slide(walls.Point{X: 280, Y: 100}, walls.Point{X: 330, Y: 150}, 0, [4]int32{0, 0, 3200, 3200}))
	// Output: {299 150}
}

func ExampleSpace() {
	yard, err := walls.New([]walls.Wall{
		{Points: [][2]int32{{300, 0}, {320, 0}, {320, 400}, {300, 400}}},
		{Points: [][2]int32{{310, 400}, {310, 500}}, Door: "gate"},
	})
	if err != nil {
		log.Fatal(err)
	}
	space := walls.NewSpace(yard.Within([4]int32{0, 0, 600, 500}), 20)
	space.SetDoor("gate", true)
	hero := space.Add(1, walls.Body{Circle: walls.Circle{At: walls.Point{X: 100, Y: 100}, Radius: 16}, Speed: 200})
	hero.GoTo(walls.Point{X: 500, Y: 100}, 0)
	for range 100 {
		for _, event := range space.Step() {
			fmt.Println(event.Kind == walls.Arrived, space.Body(event.Body).At)
		}
	}
	// Output: true {500 100}
}
