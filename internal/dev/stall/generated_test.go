package stall

import (
	"bytes"
	"os"
	"testing"

	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/schema/compile"
)

func TestTheGeneratedCodeIsCurrent(t *testing.T) {
	source, _ := os.ReadFile("game.proto")
	committed, _ := os.ReadFile("generated/game.go")
	s, err := compile.File("game.proto", source)
	if err != nil {
		t.Fatal(err)
	}
	if want, err := generate.Go(s); err != nil || !bytes.Equal(committed, want) {
		t.Errorf("%v; run: go run ./cmd/douki generate internal/dev/stall/game.proto --language go", err)
	}
}
