// Package states makes random declared states for tests, and says by protobuf's own reflection what each viewer should get of one.
package states

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
)

// Compile reads a game.proto. Each pair of edits replaces one text in it with another.
func Compile(t testing.TB, path string, edits ...string) *schema.Schema {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(string(source), pair[0]) {
			t.Fatalf("%s has no %q", path, pair[0])
		}
	}
	s, err := compile.File(path, []byte(strings.NewReplacer(edits...).Replace(string(source))))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// State stands in for a generated struct.
type State struct {
	*dynamicpb.Message
	declaration *schema.Message
}

// New gives an empty one.
func New(m *schema.Message) *State { return &State{dynamicpb.NewMessage(m.Desc), m} }

// FromJSON gives a state in the canonical encoding.
func FromJSON(t testing.TB, m *schema.Message, text string) []byte {
	t.Helper()
	data, err := m.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Declaration is that of schema.Value.
func (s *State) Declaration() *schema.Message { return s.declaration }

// Decode is that of schema.Value.
func (s *State) Decode(data []byte) error { return proto.Unmarshal(data, s.Message) }

// Append is that of schema.Value.
func (s *State) Append(to []byte) []byte {
	data, err := proto.Marshal(s.Message)
	if err == nil {
		data, err = s.declaration.Restore(data)
	}
	if err != nil {
		panic(err)
	}
	return append(to, data...)
}

// Seen gives the encoding of what a party may see.
func (s *State) Seen(viewer schema.Party) []byte {
	seen := &State{proto.Clone(s.Message).(*dynamicpb.Message), s.declaration}
	hide(seen, s.declaration, viewer)
	return seen.Append(nil)
}

func hide(message protoreflect.Message, m *schema.Message, viewer schema.Party) {
	message.SetUnknown(nil)
	for _, f := range m.Fields {
		switch value := message.Get(f.Desc); {
		case f.SeenBy > viewer:
			message.Clear(f.Desc)
		case f.Message == nil || !message.Has(f.Desc):
		case f.IsMap:
			for _, item := range value.Map().Range {
				if f.Value().Message != nil {
					hide(item.Message(), f.Value().Message, viewer)
				}
			}
		case f.Repeated:
			for i := range value.List().Len() {
				hide(value.List().Get(i).Message(), f.Message, viewer)
			}
		default:
			hide(value.Message(), f.Message, viewer)
		}
	}
}

// Change makes one random change, at any depth. Now and then that is a field which the declaration does not have.
func (s *State) Change(random *rand.Rand) { changer{random}.message(s, 0) }

type changer struct{ *rand.Rand }

func (c changer) message(m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	f := fields.Get(c.IntN(fields.Len()))
	switch roll := c.IntN(20); {
	case roll == 0:
		m.SetUnknown([]byte("\xfa\x07\x07unknown"))
	case roll == 1 || depth > 3:
		m.Clear(f)
	case f.IsMap():
		entries, key := m.Mutable(f).Map(), c.scalar(f.MapKey(), protoreflect.Value{}).MapKey()
		if roll < 6 {
			entries.Clear(key)
		} else if f.MapValue().Message() != nil {
			c.message(entries.Mutable(key).Message(), depth+1)
		} else {
			entries.Set(key, c.scalar(f.MapValue(), entries.Get(key)))
		}
	case f.IsList():
		c.list(f, m.Mutable(f).List(), depth)
	case f.Message() != nil:
		c.message(m.Mutable(f).Message(), depth+1)
	default:
		m.Set(f, c.scalar(f, m.Get(f)))
	}
}

func (c changer) list(f protoreflect.FieldDescriptor, list protoreflect.List, depth int) {
	items := make([]protoreflect.Value, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	at := c.IntN(len(items) + 1)
	if at == len(items) || c.IntN(3) == 0 {
		items = slices.Insert(items, at, list.NewElement())
	}
	switch {
	case c.IntN(6) == 0:
		items = slices.Delete(items, at, min(at+1+c.IntN(2), len(items)))
	case f.Message() != nil:
		c.message(items[at].Message(), depth+1)
	default:
		items[at] = c.scalar(f, items[at])
	}
	list.Truncate(0)
	for _, item := range items {
		list.Append(item)
	}
}

func (c changer) scalar(f protoreflect.FieldDescriptor, old protoreflect.Value) protoreflect.Value {
	n := []int64{0, 1, -1, 2, 7, 300, math.MinInt32, math.MaxInt64, c.Int64()}[c.IntN(9)]
	word := []string{"", "a", "sword", "同期", "\uffff", "😀", `<"\>` + "\n"}[c.IntN(7)]
	switch f.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(n > 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(protoreflect.EnumNumber(n))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(int32(n))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(n))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOf(uint64(n))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(n) / 3)
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(float64(n) / 3)
	case protoreflect.StringKind:
		return protoreflect.ValueOf(word)
	case protoreflect.BytesKind:
		data := slices.Clone(old.Bytes())
		at := c.IntN(len(data) + 1)
		return protoreflect.ValueOf(slices.Replace(data, at, min(at+c.IntN(3), len(data)), []byte(word)...))
	}
	return protoreflect.ValueOf(n)
}
