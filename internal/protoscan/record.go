package protoscan

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// Record is one tagged value. Its slices are parts of the message.
type Record struct {
	Number protowire.Number
	Type   protowire.Type
	// Whole has the tag too. Value has neither that nor a length.
	Whole, Value []byte
}

// First reads the record at the start of a message. Its Number is 0 if there is none, or it is malformed or a group.
func First(message []byte) Record {
	tag, start := binary.Uvarint(message)
	if start <= 0 || tag < 8 || tag>>3 > uint64(protowire.MaxValidNumber) {
		return Record{}
	}
	kind, size := protowire.Type(tag&7), 0
	switch kind {
	case protowire.VarintType:
		_, size = binary.Uvarint(message[start:])
	case protowire.Fixed32Type:
		size = 4
	case protowire.Fixed64Type:
		size = 8
	case protowire.BytesType:
		length, n := binary.Uvarint(message[start:])
		if n <= 0 || length > uint64(len(message)) {
			return Record{}
		}
		start, size = start+n, int(length)
	}
	end := start + size
	if size <= 0 && kind != protowire.BytesType || end > len(message) {
		return Record{}
	}
	return Record{protowire.Number(tag >> 3), kind, message[:end], message[start:end]}
}

// Records yields a message's records, up to the first that is malformed.
func Records(message []byte) func(func(Record) bool) {
	return func(yield func(Record) bool) {
		for r := First(message); r.Number != 0 && yield(r); r = First(message) {
			message = message[len(r.Whole):]
		}
	}
}

// Cut divides a message whose fields are in order into the records before a field's, the field's own, and the rest.
func Cut(message []byte, field protowire.Number) (before, own, after []byte) {
	start, end := 0, 0
	for r := range Records(message) {
		if r.Number > field {
			break
		}
		if end += len(r.Whole); r.Number < field {
			start = end
		}
	}
	return message[:start], message[start:end], message[end:]
}

// Open begins a record whose length is not known yet. Close takes the start that it gives.
func Open(out []byte, field protowire.Number) (opened []byte, start int) {
	out = append(protowire.AppendTag(out, field, protowire.BytesType), 0)
	return out, len(out)
}

// Close writes the length of all that follows start into the byte before it, making more room if it must.
func Close(out []byte, start int) []byte {
	length := len(out) - start
	if extra := protowire.SizeVarint(uint64(length)) - 1; extra > 0 {
		out = append(out, make([]byte, extra)...)
		copy(out[start+extra:], out[start:start+length])
	}
	binary.PutUvarint(out[start-1:], uint64(length))
	return out
}
