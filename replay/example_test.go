package replay_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/douki/douki/replay"
)

func Example() {
	file, err := os.Open("testdata/v1.douki")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()

	r, err := replay.NewReader(file)
	if err != nil {
		log.Fatal(err)
	}
	inputs := 0
	for {
		turn, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		inputs += len(turn.Inputs)
	}
	fmt.Printf("seed %d, %d inputs, %s\n", r.Start().Seed, inputs, r.End().Reason)
	// Output: seed 6260, 100 inputs, finished
}
