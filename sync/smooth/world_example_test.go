package smooth_test

import (
	"fmt"
	"time"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func ExampleInterpolator() {
	const tickRate = 10
	draw := func(e smooth.Entity) { fmt.Printf("entity %d at x = %.0f\n", e.ID, e.X) }

	buffer := smooth.NewBuffer(tickRate)
	var view smooth.Interpolator

	onWorld := func(update *wire.World, now time.Duration) {
		buffer.Arrived(update.Tick, now)
		view.Receive(update)
	}
	onFrame := func(now time.Duration) {
		for _, entity := range view.At(buffer.Tick(now)) {
			draw(entity)
		}
	}

	onWorld(&wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 7}}}, 0)
	onWorld(&wire.World{Tick: 2, Moved: []*wire.Moved{{Id: 7, X: 50}}}, 100*time.Millisecond)
	onFrame(210 * time.Millisecond)
	onFrame(300 * time.Millisecond)
	// Output:
	// entity 7 at x = 25
	// entity 7 at x = 50
}
