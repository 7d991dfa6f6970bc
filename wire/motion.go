package wire

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// readMotion reads the usual Move or Steer, which every player sends on every tick, in a fifth of the library's time.
// It reports false for any other message, and for one that has more than its own numbers.
func readMotion(data []byte, message proto.Message) bool {
	signed := func(n uint32) int32 { return int32(protowire.DecodeZigZag(uint64(n))) }
	var n [7]uint32 // By field.
	switch m := message.(type) {
	case *Steer:
		if readNumbers(data, n[:5]) != 0 {
			m.Seq, m.Dx, m.Dy, m.Yaw = n[1], signed(n[2]), signed(n[3]), n[4]
			return true
		}
	case *Move:
		if present := readNumbers(data, n[:]); present != 0 {
			if m.Seq, m.X, m.Y, m.Z, m.Yaw, m.Epoch = n[1], signed(n[2]), signed(n[3]), signed(n[4]), n[5], nil; present&(1<<6) != 0 {
				m.Epoch = new(n[6])
			}
			return true
		}
	}
	return false
}

// readNumbers gives a bit for each field that is there, or none unless all are varints that have a place.
func readNumbers(data []byte, into []uint32) (present uint) {
	for len(data) > 0 {
		field := int(data[0] >> 3)
		value, size := binary.Uvarint(data[1:])
		if field == 0 || field >= len(into) || protowire.Type(data[0]&7) != protowire.VarintType || size <= 0 {
			return 0
		}
		into[field], present, data = uint32(value), present|1<<field, data[1+size:]
	}
	return present
}
