package turnplay

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

func FuzzScanInputAgreesWithTheGeneratedDecoder(f *testing.F) {
	f.Add([]byte{0x08, 1, 0x12, 2, 0, 0xff, 0x12, 0})
	f.Add([]byte{0x08, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01, 0x08})
	f.Fuzz(func(t *testing.T, data []byte) {
		var fast, slow wire.Input
		if !scanInput(data, &fast) {
			return
		}
		if err := proto.Unmarshal(data, &slow); err != nil || !proto.Equal(&fast, &slow) {
			t.Errorf("scanned %v, but it decodes to %v, %v", &fast, &slow, err)
		}
	})
}
