package wire_test

import (
	"fmt"
	"log"

	"github.com/douki/douki/wire"
)

// An input reads the same in either encoding.
func Example() {
	var input wire.Input
	if err := wire.JSON.Unmarshal([]byte(`{"turn": 7, "ops": ["anVtcA=="]}`), &input); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("turn %d: %s\n", input.Turn, input.Ops)
	fmt.Printf("% x\n", wire.Protobuf.Marshal(&input))
	// Output:
	// turn 7: [jump]
	// 08 07 12 04 6a 75 6d 70
}
