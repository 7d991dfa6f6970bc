package wire

import (
	"encoding/binary"
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var (
	errCutShort = errors.New("the record is cut short")
	errTooWide  = errors.New("a number has too many bits")
)

// packedReader reads the values of packed records. It keeps its first error, and gives zeros after it.
type packedReader struct {
	rest []byte
	err  error
	// poses has a pair for each position that this reader gives. It is nil in a flat world.
	poses *packedReader
}

func (r *packedReader) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

func (r *packedReader) varint() uint64 {
	value, size := binary.Uvarint(r.rest)
	switch {
	case size == 0:
		r.fail(errCutShort)
	case size < 0:
		r.fail(errTooWide)
	default:
		r.rest = r.rest[size:]
	}
	return value
}

func (r *packedReader) number() uint32 {
	value := r.varint()
	if value > math.MaxUint32 {
		r.fail(errTooWide)
	}
	return uint32(value)
}

// pair reads two signed numbers whose bits alternate in one varint.
func (r *packedReader) pair() (x, y int32) {
	var even, odd uint64
	for value, bit := r.varint(), 0; value != 0; value, bit = value>>2, bit+1 {
		even |= value & 1 << bit
		odd |= value >> 1 & 1 << bit
	}
	return int32(protowire.DecodeZigZag(even)), int32(protowire.DecodeZigZag(odd))
}

func (r *packedReader) bytes() []byte {
	size := r.varint()
	if size > uint64(len(r.rest)) {
		r.fail(errCutShort)
	}
	if size == 0 || r.err != nil {
		return nil
	}
	data := r.rest[:size]
	r.rest = r.rest[size:]
	return data
}
