package turncodec

import (
	"bytes"
	"fmt"
	"testing"
)

// The example in docs/protocol.md.
var example = []byte{0x09, 'h', 'i', 0x00, 0x07, 0x06, '!'}

func TestTheDocumentedExample(t *testing.T) {
	if data := AppendPackedOp(AppendPackedOp(AppendPackedOp(nil, 1, []byte("hi")), 0, nil), 9, []byte("!")); !bytes.Equal(data, example) {
		t.Errorf("packed as %x", data)
	}
	var ops string
	if whole := ReadPackedOps(example, func(slot uint32, op []byte) { ops += fmt.Sprintf("%d%q", slot, op) }); !whole || ops != `1"hi"1""10"!"` {
		t.Errorf("read %s, whole: %v", ops, whole)
	}
}

func TestMalformedDataIsNotWhole(t *testing.T) {
	for _, data := range [][]byte{example[:2], example[:5], {0x00}, {0x80}, {0x03, 0xff, 0xff, 0xff, 0xff, 0x0f}} {
		if ReadPackedOps(data, func(uint32, []byte) {}) {
			t.Errorf("%x was taken", data)
		}
	}
}

func FuzzReadPackedOps(f *testing.F) {
	f.Add(example)
	repack := func(data []byte) (again []byte, whole bool) {
		var last uint32
		whole = ReadPackedOps(data, func(slot uint32, op []byte) { again, last = AppendPackedOp(again, slot-last, op), slot })
		return again, whole
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, _ := repack(data)
		if twice, whole := repack(once); !whole || !bytes.Equal(once, twice) || len(once) > len(data) {
			t.Errorf("%x became %x and then %x", data, once, twice)
		}
	})
}
