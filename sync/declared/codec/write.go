package codec

import (
	"encoding/binary"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/rng"
)

// The tags of a douki.Vec.
const vecX, vecY = 1<<3 | 5, 2<<3 | 5

// wordsOf gives the fields of a douki.Stream, by number.
func wordsOf(s *rng.Stream) [5]*uint32 { return [...]*uint32{&s.Seed, &s.ID, &s.Turn, &s.Entity, &s.N} }

// Uint64 appends a varint.
func Uint64(to []byte, n uint64) []byte { return binary.AppendUvarint(to, n) }

// Sint64 appends a sint32 or a sint64.
func Sint64(to []byte, n int64) []byte { return binary.AppendVarint(to, n) }

// Fixed32 appends four bytes.
func Fixed32(to []byte, n uint32) []byte { return binary.LittleEndian.AppendUint32(to, n) }

// Fixed64 appends eight bytes.
func Fixed64(to []byte, n uint64) []byte { return binary.LittleEndian.AppendUint64(to, n) }

// Float appends a float.
func Float(to []byte, n float32) []byte { return Fixed32(to, math.Float32bits(n)) }

// Double appends a double.
func Double(to []byte, n float64) []byte { return Fixed64(to, math.Float64bits(n)) }

// Bool appends a bool.
func Bool(to []byte, value bool) []byte { return append(to, byte(protowire.EncodeBool(value))) }

// Bytes appends a length and the bytes.
func Bytes(to, value []byte) []byte { return protowire.AppendBytes(to, value) }

// Text appends a string. What is not UTF-8 becomes U+FFFD, since nobody could read it back.
func Text(to []byte, text string) []byte {
	return protowire.AppendString(to, strings.ToValidUTF8(text, "\uFFFD"))
}

// Vec appends the fields of a douki.Vec.
func Vec(to []byte, v fixed.Vec) []byte {
	if v.X != 0 {
		to = Fixed32(append(to, vecX), uint32(v.X))
	}
	if v.Y != 0 {
		to = Fixed32(append(to, vecY), uint32(v.Y))
	}
	return to
}

// Stream appends the fields of a douki.Stream.
func Stream(to []byte, s rng.Stream) []byte {
	for i, word := range wordsOf(&s) {
		if *word != 0 {
			to = Uint64(append(to, byte(i+1)<<3), uint64(*word))
		}
	}
	return to
}

// Open begins a field whose length is not yet known, and gives where its contents start.
func Open(to []byte, number int32) (_ []byte, start int) {
	return protoscan.Open(to, protowire.Number(number))
}

// Close fills in that length.
func Close(to []byte, start int) []byte { return protoscan.Close(to, start) }

// CloseOrDrop is Close, but takes the whole field back if it is empty.
func CloseOrDrop(to []byte, number int32, start int) []byte {
	if len(to) == start {
		return to[:start-1-protowire.SizeTag(protowire.Number(number))]
	}
	return Close(to, start)
}

// HasBits reports whether a float is other than +0.
func HasBits(n float64) bool { return math.Float64bits(n) != 0 }
