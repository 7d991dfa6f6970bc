package schema

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/douki/douki/internal/protoscan"
)

// ParseJSON is Parse for protobuf's JSON form. People write that by hand, so it refuses a name that it does not know.
// No bytes, or null, are an empty message.
func (m *Message) ParseJSON(text []byte) ([]byte, error) {
	if len(text) == 0 || string(text) == "null" {
		return nil, nil
	}
	if m.Desc == nil {
		return nil, fmt.Errorf("%s has no fields", m.Name)
	}
	message := dynamicpb.NewMessage(m.Desc)
	if err := (protojson.UnmarshalOptions{RecursionLimit: MaxDepth}).Unmarshal(text, message); err != nil {
		return nil, fmt.Errorf("%s: %w", m.Name, err)
	}
	data, err := proto.Marshal(message)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.Name, err)
	}
	return m.Parse(data)
}

// AppendJSON adds a party's view in protobuf's JSON form, with the file's names and with zeros written out.
// protojson would also write the zeros of hidden fields.
func (m *Message) AppendJSON(out, view []byte, viewer Party) []byte {
	out = append(out, '{')
	for _, f := range m.Fields {
		var own []byte
		if _, own, view = protoscan.Cut(view, f.Number); f.SeenBy <= viewer && (len(own) > 0 || !f.Optional) {
			out = f.appendMember(out, own, viewer)
		}
	}
	return closeJSON(out, '}')
}

// AppendJSONChanges is AppendJSON for the top-level fields that differ between two views. An optional one that has gone is null.
func (m *Message) AppendJSONChanges(out, old, now []byte, viewer Party) []byte {
	out = append(out, '{')
	for f, pair := range m.Changes(old, now) {
		if f.SeenBy <= viewer {
			out = f.appendMember(out, pair[1], viewer)
		}
	}
	return closeJSON(out, '}')
}

func closeJSON(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte{','}), bracket)
}

// appendMember takes the field's records, and adds a comma too.
func (f *Field) appendMember(out, own []byte, viewer Party) []byte {
	out = append(append(append(out, '"'), f.Name...), `":`...)
	switch {
	case f.IsMap:
		out = append(out, '{')
		for _, entry := range f.items(own) {
			key := f.Key().appendJSON(nil, f.Key().in(entry), viewer)
			if key[0] != '"' {
				key = strconv.AppendQuote(nil, string(key))
			}
			out = append(f.Value().appendJSON(append(append(out, key...), ':'), f.Value().in(entry), viewer), ',')
		}
		out = closeJSON(out, '}')
	case f.Repeated:
		out = append(out, '[')
		for _, item := range f.items(own) {
			out = append(f.appendJSON(out, item, viewer), ',')
		}
		out = closeJSON(out, ']')
	case f.Optional && len(own) == 0:
		out = append(out, "null"...)
	default:
		out = f.appendJSON(out, valueOf(own), viewer)
	}
	return append(out, ',')
}

func (f *Field) appendJSON(out, value []byte, viewer Party) []byte {
	switch f.Type {
	case protoreflect.MessageKind:
		return f.Message.AppendJSON(out, value, viewer)
	case protoreflect.StringKind:
		text, _ := json.Marshal(string(value))
		return append(out, text...)
	case protoreflect.BytesKind:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), value), '"')
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, f.bits(value) != 0)
	case protoreflect.FloatKind:
		return appendFloat(out, float64(math.Float32frombits(uint32(f.bits(value)))), 32)
	case protoreflect.DoubleKind:
		return appendFloat(out, math.Float64frombits(f.bits(value)), 64)
	case protoreflect.EnumKind:
		if named := f.Desc.Enum().Values().ByNumber(protoreflect.EnumNumber(f.bits(value))); named != nil {
			return strconv.AppendQuote(out, string(named.Name()))
		}
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return append(f.appendInteger(append(out, '"'), value), '"')
	}
	return f.appendInteger(out, value)
}

func (f *Field) appendInteger(out, value []byte) []byte {
	if n, signed := f.signed(value); signed {
		return strconv.AppendInt(out, n, 10)
	}
	return strconv.AppendUint(out, f.bits(value), 10)
}

func appendFloat(out []byte, n float64, bits int) []byte {
	switch {
	case math.IsNaN(n):
		return append(out, `"NaN"`...)
	case math.IsInf(n, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(n, -1):
		return append(out, `"-Infinity"`...)
	}
	return strconv.AppendFloat(out, n, 'g', -1, bits)
}
