package delta

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
)

// Values visits the bytes that a delta writes: each value that has a length, and what each edit adds. They are parts of the delta.
// A message reads as the delta that sets its fields. Values stops where it is malformed, and reports whether it reached the end.
func Values(delta []byte, visit func([]byte)) bool { return values(delta, visit, 1) }

func values(delta []byte, visit func([]byte), depth int) bool {
	steps := reader{rest: delta}
	for len(steps.rest) > 0 {
		if set := protoscan.First(steps.rest); set.Number != 0 {
			if steps.take(uint64(len(set.Whole))); set.Type == protowire.BytesType {
				visit(set.Value)
			}
			continue
		}
		switch _, step := protowire.DecodeTag(steps.number()); step {
		case Clear:
		case Splice:
			steps.number()
			fallthrough
		case Patch:
			if steps.number(); depth > maxDepth || !values(steps.bytes(), visit, depth+1) {
				return false
			}
		case Edit:
			for edits := (reader{rest: steps.bytes()}); len(edits.rest) > 0; {
				edits.number()
				edits.number()
				visit(edits.bytes())
			}
		default:
			return false
		}
	}
	return !steps.failed
}
