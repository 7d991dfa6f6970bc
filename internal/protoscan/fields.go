// Package protoscan walks the fields of a protobuf message without decoding it or allocating.
package protoscan

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Value is a field's varint, or its bytes, which are part of the message.
type Value struct {
	Number uint64
	Bytes  []byte
}

// Fields yields a message's fields, up to the first that is malformed.
func Fields(message []byte) iter.Seq2[protowire.Number, Value] {
	return func(yield func(protowire.Number, Value) bool) {
		for rest := message; len(rest) > 0; {
			field, kind, size := protowire.ConsumeTag(rest)
			if size < 0 {
				return
			}
			var v Value
			switch rest = rest[size:]; kind {
			case protowire.VarintType:
				v.Number, size = protowire.ConsumeVarint(rest)
			case protowire.BytesType:
				v.Bytes, size = protowire.ConsumeBytes(rest)
			default:
				size = protowire.ConsumeFieldValue(field, kind, rest)
			}
			if size < 0 || !yield(field, v) {
				return
			}
			rest = rest[size:]
		}
	}
}
