package wire

import (
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Encoding is the form in which one client sends and receives payloads.
type Encoding uint8

// The encodings.
const (
	Protobuf Encoding = iota
	JSON
)

var (
	jsonWriter     = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}
	jsonReader     = protojson.UnmarshalOptions{DiscardUnknown: true}
	protobufReader = proto.UnmarshalOptions{DiscardUnknown: true}
)

// String gives the name that join metadata uses.
func (e Encoding) String() string {
	if e == JSON {
		return "json"
	}
	return "protobuf"
}

// Marshal encodes a message. It panics on a string that is not UTF-8, the one way in which a
// message of this package can fail to encode.
func (e Encoding) Marshal(message proto.Message) []byte {
	marshal := proto.Marshal
	if e == JSON {
		marshal = jsonWriter.Marshal
	}
	data, err := marshal(message)
	if err != nil {
		panic(fmt.Sprintf("wire: encoding %T: %v", message, err))
	}
	return data
}

// Unmarshal decodes a payload, skipping unknown fields. In either encoding, no bytes are an empty message.
func (e Encoding) Unmarshal(data []byte, message proto.Message) error {
	if e == JSON && len(data) > 0 {
		return jsonReader.Unmarshal(data, message)
	}
	if readMotion(data, message) {
		return nil
	}
	return protobufReader.Unmarshal(data, message)
}

// WithFields adds `fields` to a message in JSON that has at least one member. No message has that field, since it has no protobuf form.
func WithFields(message, fields []byte) []byte {
	return slices.Concat(message[:len(message)-1], []byte(`,"fields":`), fields, []byte("}"))
}

// FieldsIn gives the `fields` of a message in JSON, or nil.
func FieldsIn(message []byte) []byte {
	var outer struct{ Fields json.RawMessage }
	_ = json.Unmarshal(message, &outer) // Unmarshal is the judge of the rest.
	return outer.Fields
}

// Payload is a message that is encoded only in the encodings that its audience uses.
type Payload interface {
	// Encode returns bytes that never change afterwards.
	Encode(Encoding) []byte
}

// Splitter is a Payload that can go as several messages, to a client whose frames are too small for it.
type Splitter interface {
	Split(encoding Encoding, maxBytes int) [][]byte
}

// PayloadOf makes a Payload of any message.
func PayloadOf(message proto.Message) Payload {
	return messagePayload{message}
}

type messagePayload struct{ message proto.Message }

func (p messagePayload) Encode(e Encoding) []byte { return e.Marshal(p.message) }
