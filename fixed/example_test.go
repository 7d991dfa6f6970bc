package fixed_test

import (
	"fmt"

	"github.com/douki/douki/fixed"
)

func Example() {
	unit := fixed.Vec{X: fixed.Int(-3000), Y: fixed.Int(-4000)}
	base := fixed.Vec{}
	speed := fixed.Ratio(5, 2)

	unit = unit.Toward(base, speed)
	arrived := unit.Within(base, fixed.Int(50))

	var checksum fixed.Checksum
	checksum.Vec(unit)

	fmt.Println(unit, unit.Distance(base), arrived, checksum.Sum())
	// Output: {-2998.5 -3998} 4997.5 false 1001811786
}
