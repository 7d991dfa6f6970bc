package world_test

import (
	"fmt"

	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

type printer struct{}

func (printer) Send(_ wire.Op, to []wire.Slot, payload wire.Payload) {
	fmt.Printf("%v %s\n", to, payload.Encode(wire.JSON))
}

func Example() {
	w := world.New(world.Config{
		TickRate: 10, ServerAuthority: true, MaxSpeed: 500,
		CellSize: 1000, Bounds: [4]int32{0, 0, 5000, 5000}, Spawns: [][2]int32{{100, 100}},
	}, printer{}, nil)
	w.Join(1, world.Terms{}, 0)
	w.Tick(0)
	if refusal := w.Steer(1, &wire.Steer{Seq: 1, Dx: 1000}); refusal != nil {
		fmt.Println(refusal)
	}
	w.Tick(0)
	// Output:
	// [1] {"tick":1,"entered":[{"id":1,"kind":0,"slot":1,"x":100,"y":100,"state":""}],"moved":[],"left":[],"changed":[],"seq":0,"seq_tick":0}
	// [1] {"tick":2,"entered":[],"moved":[{"id":1,"x":150,"y":100}],"left":[],"changed":[],"seq":1,"seq_tick":2}
}
