package codec

import (
	"fmt"
	"testing"
)

// internal/generate tests the rest, through generated code and beside the other languages.

func Example() {
	r := NewReader(Sint64([]byte{1 << 3}, -5))
	for r.Next() {
		fmt.Println(r.Number(), r.Sint32(), r.Err())
	}
	// Output: 1 -5 <nil>
}

func TestTextIsAlwaysWrittenAsUTF8(t *testing.T) {
	r := NewReader(Text([]byte{1<<3 | 2}, "a\xffb"))
	r.Next()
	if got := r.ExactText(); got != "a\uFFFDb" || r.Err() != nil {
		t.Errorf("%q, %v", got, r.Err())
	}
}
