package declared_test

import (
	"fmt"

	"github.com/douki/douki/sync/declared"
)

func ExampleMap() {
	var scores declared.Map[string, int]
	scores.Set("kim", 3)
	*scores.At("ann") += 5
	for name, score := range scores.All() {
		fmt.Println(name, *score)
	}
	// Output:
	// ann 5
	// kim 3
}
