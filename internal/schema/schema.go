// Package schema is a game's declaration, and all that follows from it: who sees what, deltas, JSON, diffs, and whether
// stored data can be read. It works on encoded messages, so it needs no generated code. docs/state-format.md has the formats.
//
// Parse, ParseJSON and Restore give the canonical encoding, as generated code does. The other methods expect it.
package schema

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// MaxStateBytes bounds the encoded state of one entity, or of the match.
	MaxStateBytes = 64 << 10
	// MaxDepth bounds how messages nest. The outermost is at depth 1, and a map's entry counts as a message.
	MaxDepth = 32
)

// Schema is a checked game.proto. It never changes, so any number of matches may share one.
type Schema struct {
	// Descriptor is what Load takes. It has no comments or positions, so only a change of meaning changes it.
	Descriptor []byte
	// Messages and Enums are all that the file declares or uses, but for the entries of maps.
	Messages []*Message
	Enums    []protoreflect.EnumDescriptor

	Kinds           map[uint32]*Message
	Match, Lockstep *Message // Nil if there is none.
	Ops             map[uint32]*Message
	Commands        []*Command // In the file's order.
}

// Message is a declared message.
type Message struct {
	// Name is as the file would write it: "Hero", "Hero.Item" or "douki.Vec".
	Name   string
	Fields []*Field // By number.
	// Desc leads to comments and positions, in a schema that was compiled.
	Desc protoreflect.MessageDescriptor

	IsKind, IsEvent bool
	Kind, Radius    uint32
	Op              uint32 // 0 unless it is one.
	Version         uint32
	// Exact is set if the message is part of a lockstep state or an op. It then has no floats, and keeps no unknown fields.
	Exact bool

	layout Layout
}

// Field is a field of a Message. A map is a list of entries, whose Message has the key and the value as its two fields.
type Field struct {
	Name    string
	Number  protowire.Number
	Type    protoreflect.Kind
	Message *Message // Nil unless the Type is a message.
	Desc    protoreflect.FieldDescriptor

	// Optional tells zero from absent. Any other field is left out when it is zero or empty.
	Optional, Repeated, IsMap bool
	Fixed                     bool
	SeenBy                    Party
	ClientWrites              bool

	was []string
	// wire is how one value is written, and packed says that a list's values share one record.
	wire   protowire.Type
	packed bool
	// private is set if the owner sees something here that others do not.
	private bool
}

// Party is who looks at a state. Each sees all that the one before does.
type Party uint8

// The values of douki.Party.
const (
	Everyone Party = iota
	Owner
	Server
)

// Command is a method of one of the file's services.
type Command struct {
	Name           string
	Request, Reply *Message
	Cooldown       time.Duration
	Desc           protoreflect.MethodDescriptor
}

// Value is a pointer to a generated struct.
type Value interface {
	// Declaration also works on a nil pointer.
	Declaration() *Message
	// Append adds the canonical encoding.
	Append(to []byte) []byte
	// Decode replaces all that the value holds, and keeps no part of the data.
	Decode(data []byte) error
}

// undeclared stands in for a kind that the file does not have, all of whose stored fields are unknown.
var undeclared = &Message{Name: "an undeclared kind"}

// Kind is never nil: a kind that the file does not declare has no fields.
func (s *Schema) Kind(kind uint32) *Message { return cmp.Or(s.Kinds[kind], undeclared) }

// KindNames gives the name of each kind. It takes nil, which has none.
func (s *Schema) KindNames() map[uint32]string {
	names := map[uint32]string{}
	if s != nil {
		for kind, m := range s.Kinds {
			names[kind] = m.Name
		}
	}
	return names
}

// MatchState is like Kind, for the match's own state.
func (s *Schema) MatchState() *Message { return cmp.Or(s.Match, undeclared) }

// Message finds one by its Name, or gives nil.
func (s *Schema) Message(name string) *Message {
	return find(s.Messages, func(m *Message) bool { return m.Name == name })
}

// Command finds one by its name, or gives nil.
func (s *Schema) Command(name string) *Command {
	return find(s.Commands, func(c *Command) bool { return c.Name == name })
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// Field finds one by its number, or gives nil.
func (m *Message) Field(number protowire.Number) *Field {
	if i := int(number) - 1; uint(i) < uint(len(m.Fields)) && m.Fields[i].Number == number { // Most messages count from 1.
		return m.Fields[i]
	}
	i, found := slices.BinarySearchFunc(m.Fields, number, func(f *Field, n protowire.Number) int { return cmp.Compare(f.Number, n) })
	if !found {
		return nil
	}
	return m.Fields[i]
}

// Key is a map's key.
func (f *Field) Key() *Field { return f.Message.Fields[0] }

// Value is a map's value.
func (f *Field) Value() *Field { return f.Message.Fields[1] }
