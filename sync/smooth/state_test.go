package smooth_test

import (
	"fmt"

	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func ExampleOnChange() {
	view := new(smooth.Interpolator)
	smooth.OnEnter(view, func(_ smooth.Entity, f *generated.Fighter) { fmt.Println(f.Name, "appears") })
	smooth.OnLeave(view, func(_ smooth.Entity, f *generated.Fighter) { fmt.Println(f.Name, "is gone") })
	smooth.OnChange(view, "health", func(_ smooth.Entity, old, now *generated.Fighter) {
		fmt.Println(now.Name, "loses", old.Health-now.Health)
	})
	smooth.OnChange(view, "radius", func(_ smooth.Entity, _, now *generated.Storm) { fmt.Println("the storm is at", now.Radius) })

	ann := func(health, medkits uint32) []byte {
		return (&generated.Fighter{Name: "ann", Health: health, Medkits: medkits}).Append(nil)
	}
	view.Receive(&wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 1, State: ann(100, 1)}, {Id: 2, Kind: 1}}})
	view.Receive(&wire.World{Tick: 2, Changed: []*wire.Changed{{Id: 1, State: ann(100, 0)}}, MatchState: (&generated.Storm{Radius: 900}).Append(nil)})
	view.Receive(&wire.World{Tick: 3, Changed: []*wire.Changed{{Id: 1, State: ann(80, 0)}}})
	view.Receive(&wire.World{Tick: 4, Left: []uint32{1, 2}})

	view.At(2.9)
	fmt.Println("drawn:", smooth.StateOf[generated.Fighter](view, 1).Health, smooth.MatchState[generated.Storm](view).Radius)
	fmt.Println("a bush is a fighter:", smooth.StateOf[generated.Fighter](view, 2) != nil)
	view.At(4)
	// Output:
	// ann appears
	// the storm is at 900
	// drawn: 100 900
	// a bush is a fighter: false
	// ann loses 20
	// ann is gone
}
