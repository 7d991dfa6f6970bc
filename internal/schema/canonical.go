package schema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/protoscan"
)

var errCutShort = errors.New("it is cut short, or is not protobuf")

// Parse checks what a client sent, as any protobuf library may have written it, and gives it in the canonical encoding.
// It drops unknown fields.
func (m *Message) Parse(data []byte) ([]byte, error) { return m.canonical(data, false) }

// Restore is like Parse for what was stored, and so loses nothing: it keeps unknown fields, and text that is not UTF-8.
func (m *Message) Restore(data []byte) ([]byte, error) { return m.canonical(data, true) }

func (m *Message) canonical(data []byte, stored bool) ([]byte, error) {
	out, err := m.appendCanonical(make([]byte, 0, len(data)), data, stored, 1)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.Name, err)
	}
	return out, nil
}

func (m *Message) appendCanonical(out, data []byte, stored bool, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	var known []protoscan.Record
	var unknown []byte
	for len(data) > 0 {
		r := protoscan.First(data)
		switch data = data[len(r.Whole):]; {
		case r.Number == 0:
			return nil, errCutShort
		case m.Field(r.Number) != nil:
			known = append(known, r)
		case stored && !m.Exact && !m.isEntry():
			unknown = append(unknown, r.Whole...)
		}
	}
	slices.SortStableFunc(known, func(a, b protoscan.Record) int { return cmp.Compare(a.Number, b.Number) })
	for len(known) > 0 {
		f, count := m.Field(known[0].Number), 1
		for count < len(known) && known[count].Number == f.Number {
			count++
		}
		if out, err = f.appendCanonical(out, known[:count], stored, depth); errors.Is(err, errTooDeep) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		known = known[count:]
	}
	return append(out, unknown...), nil
}

func (m *Message) isEntry() bool { return m.Desc != nil && m.Desc.IsMapEntry() }

// appendCanonical takes all of a field's records. As in protobuf, the last value stands, and a nested message is merged.
func (f *Field) appendCanonical(out []byte, found []protoscan.Record, stored bool, depth int) (_ []byte, err error) {
	values := make([][]byte, 0, len(found))
	for _, r := range found {
		switch {
		case f.packed && r.Type == protowire.BytesType:
			if values, err = f.unpack(values, r.Value); err != nil {
				return nil, err
			}
		case r.Type != f.wire:
			return nil, fmt.Errorf("it is not written as a %s", f.Type)
		case f.Type == protoreflect.StringKind && !stored && !utf8.Valid(r.Value):
			return nil, errors.New("it is not UTF-8")
		default:
			values = append(values, r.Value)
		}
	}
	if !f.Repeated && f.Message != nil {
		values = [][]byte{slices.Concat(values...)}
	} else if !f.Repeated {
		values = values[len(values)-1:]
	}
	for i, value := range values {
		if f.Message != nil {
			if values[i], err = f.Message.appendCanonical(nil, value, stored, depth+1); err != nil {
				return nil, err
			}
		} else if f.wire == protowire.VarintType {
			values[i] = binary.AppendUvarint(nil, f.bits(value))
		}
	}
	if f.IsMap {
		slices.Reverse(values)
		slices.SortStableFunc(values, f.compareKeys)
		values = slices.CompactFunc(values, func(a, b []byte) bool { return f.compareKeys(a, b) == 0 })
	}
	if f.packed && len(values) > 0 {
		return protowire.AppendBytes(protowire.AppendTag(out, f.Number, protowire.BytesType), slices.Concat(values...)), nil
	}
	for _, value := range values {
		switch present := f.Repeated || f.Optional; {
		case f.wire == protowire.BytesType && (present || len(value) > 0):
			out = protowire.AppendBytes(protowire.AppendTag(out, f.Number, f.wire), value)
		case f.wire != protowire.BytesType && (present || f.bits(value) != 0):
			out = append(protowire.AppendTag(out, f.Number, f.wire), value...)
		}
	}
	return out, nil
}

// unpack adds each value of a packed list.
func (f *Field) unpack(values [][]byte, packed []byte) ([][]byte, error) {
	for len(packed) > 0 {
		size := protowire.ConsumeFieldValue(f.Number, f.wire, packed)
		if size < 0 {
			return values, errCutShort
		}
		values, packed = append(values, packed[:size]), packed[size:]
	}
	return values, nil
}

// bits reads a number as its type would write it again. No bytes are 0.
func (f *Field) bits(value []byte) (n uint64) {
	switch f.wire {
	case protowire.Fixed32Type:
		low, _ := protowire.ConsumeFixed32(value)
		n = uint64(low)
	case protowire.Fixed64Type:
		n, _ = protowire.ConsumeFixed64(value)
	default:
		n, _ = binary.Uvarint(value)
	}
	switch f.Type {
	case protoreflect.BoolKind:
		return min(n, 1)
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		return uint64(int32(n))
	case protoreflect.Uint32Kind, protoreflect.Sint32Kind:
		return uint64(uint32(n))
	}
	return n
}

// signed reads a number, if its type has a sign.
func (f *Field) signed(value []byte) (n int64, ok bool) {
	switch f.Type {
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(f.bits(value)), true
	case protoreflect.Int32Kind, protoreflect.Int64Kind, protoreflect.Sfixed32Kind, protoreflect.Sfixed64Kind, protoreflect.EnumKind:
		return int64(f.bits(value)), true
	}
	return 0, false
}

// compareKeys orders two entries of a map: numbers by value, and text by its bytes.
func (f *Field) compareKeys(a, b []byte) int {
	key := f.Key()
	a, b = key.in(a), key.in(b)
	if key.Type == protoreflect.StringKind {
		return bytes.Compare(a, b)
	}
	if x, signed := key.signed(a); signed {
		y, _ := key.signed(b)
		return cmp.Compare(x, y)
	}
	return cmp.Compare(key.bits(a), key.bits(b))
}

// in gives the value of a field that is not a list.
func (f *Field) in(message []byte) []byte {
	_, own, _ := protoscan.Cut(message, f.Number)
	return valueOf(own)
}

// items gives the values in the records of a list.
func (f *Field) items(list []byte) (values [][]byte) {
	for r := range protoscan.Records(list) {
		if f.packed {
			values, _ = f.unpack(values, r.Value)
		} else {
			values = append(values, r.Value)
		}
	}
	return values
}
