package codec

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/rng"
)

var (
	errCutShort = errors.New("a value is cut short, or has too many bits")
	errTag      = errors.New("a field has a malformed tag")
	errType     = errors.New("a field is written as another type")
	errText     = errors.New("a string is not UTF-8")
	errDepth    = fmt.Errorf("messages nest more than %d deep", schema.MaxDepth)
)

// packed stands for the wire type within a packed list, whose values have none of their own.
const packed protowire.Type = -1

// Reader reads protobuf's values. After the first that is malformed it has no more fields.
type Reader struct {
	rest   []byte // Of the part that is being read.
	field  []byte // The same, from the last tag on.
	number protowire.Number
	wire   protowire.Type
	depth  int
	err    error
}

// NewReader reads the fields of one message.
func NewReader(data []byte) Reader { return Reader{rest: data, depth: 1} }

// Err says what was malformed.
func (r *Reader) Err() error { return r.err }

func (r *Reader) refuseIf(wrong bool, err error) {
	if wrong && r.err == nil {
		r.err = err
	}
}

// take passes over a value of the size that protowire gave.
func (r *Reader) take(wire protowire.Type, size int) {
	r.refuseIf(r.wire != wire && r.wire != packed, errType)
	r.refuseIf(size < 0, errCutShort)
	r.rest = r.rest[max(size, 0):]
}

func (r *Reader) more() bool { return len(r.rest) > 0 && r.err == nil }

// Next moves to the next field, if there is one.
func (r *Reader) Next() bool {
	if !r.more() {
		return false
	}
	tag, size := protowire.ConsumeVarint(r.rest)
	r.number, r.wire = protowire.DecodeTag(tag)
	r.refuseIf(tag < 8 || tag > math.MaxUint32 || size != protowire.SizeVarint(tag) || r.wire == protowire.StartGroupType, errTag)
	r.field, r.rest = r.rest, r.rest[max(size, 0):]
	return r.err == nil
}

// Number is the field's.
func (r *Reader) Number() int32 { return int32(r.number) }

// Skip passes over a field that is not known, and gives all its bytes.
func (r *Reader) Skip() []byte {
	r.take(r.wire, protowire.ConsumeFieldValue(r.number, r.wire, r.rest))
	return r.field[:len(r.field)-len(r.rest)]
}

// Open goes into a nested message, and gives what Close needs.
func (r *Reader) Open() (outer []byte) {
	r.depth++
	r.refuseIf(r.depth > schema.MaxDepth, errDepth)
	inner := r.delimited()
	outer, r.rest = r.rest, inner
	return outer
}

// Close comes back out.
func (r *Reader) Close(outer []byte) { r.rest, r.depth = outer, r.depth-1 }

// Numbers calls item for each number in the field, which may be packed.
func (r *Reader) Numbers(item func()) {
	if r.wire != protowire.BytesType {
		item()
		return
	}
	inner := r.delimited()
	outer := r.rest
	for r.rest, r.wire = inner, packed; r.more(); {
		item()
	}
	r.rest = outer
}

// Fields reads a nested message whose fields count from 1, such as a map's entry, with a function for each.
func (r *Reader) Fields(read ...func()) {
	outer := r.Open()
	for r.Next() {
		if int(r.number) <= len(read) {
			read[r.number-1]()
		} else {
			r.Skip()
		}
	}
	r.Close(outer)
}

func (r *Reader) delimited() []byte {
	value, size := protowire.ConsumeBytes(r.rest)
	r.take(protowire.BytesType, size)
	return value
}

// Uint64 reads a varint. The narrower types are its lower bits.
func (r *Reader) Uint64() uint64 {
	value, size := protowire.ConsumeVarint(r.rest)
	r.take(protowire.VarintType, size)
	return value
}

// Sint32 reads a sint32.
func (r *Reader) Sint32() int32 { return int32(protowire.DecodeZigZag(r.Uint64() & math.MaxUint32)) }

// Sint64 reads a sint64.
func (r *Reader) Sint64() int64 { return protowire.DecodeZigZag(r.Uint64()) }

// Fixed32 reads four bytes.
func (r *Reader) Fixed32() uint32 {
	value, size := protowire.ConsumeFixed32(r.rest)
	r.take(protowire.Fixed32Type, size)
	return value
}

// Fixed64 reads eight bytes.
func (r *Reader) Fixed64() uint64 {
	value, size := protowire.ConsumeFixed64(r.rest)
	r.take(protowire.Fixed64Type, size)
	return value
}

// Float reads a float.
func (r *Reader) Float() float32 { return math.Float32frombits(r.Fixed32()) }

// Double reads a double.
func (r *Reader) Double() float64 { return math.Float64frombits(r.Fixed64()) }

// Bool reads a bool.
func (r *Reader) Bool() bool { return r.Uint64() != 0 }

// Bytes reads a copy of some bytes.
func (r *Reader) Bytes() []byte { return append([]byte(nil), r.delimited()...) }

// Text reads a string, whatever its bytes, so that a stored state always opens.
func (r *Reader) Text() string { return string(r.delimited()) }

// ExactText reads a string of a lockstep game. It refuses what TypeScript and C# cannot hold.
func (r *Reader) ExactText() string {
	text := r.Text()
	r.refuseIf(!utf8.ValidString(text), errText)
	return text
}

// Vec reads a douki.Vec.
func (r *Reader) Vec(v *fixed.Vec) {
	r.Fields(func() { v.X = fixed.Num(r.Fixed32()) }, func() { v.Y = fixed.Num(r.Fixed32()) })
}

// Stream reads a douki.Stream.
func (r *Reader) Stream(s *rng.Stream) {
	word := func() { *wordsOf(s)[r.number-1] = uint32(r.Uint64()) }
	r.Fields(word, word, word, word, word)
}

// Add gives a list one more element, to be filled.
func Add[T any](list *[]T) *T {
	*list = append(*list, *new(T))
	return &(*list)[len(*list)-1]
}

// Set makes an optional field present, and gives its value.
func Set[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
