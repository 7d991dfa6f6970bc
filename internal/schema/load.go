package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/douki/douki/internal/protoscan"
)

// The numbers of the options in douki/game.proto. They are read as unknown fields, so that nothing is registered in
// the protobuf runtime, which the plugin shares with Nakama.
const (
	optionKind, optionSeenBy, optionCooldown = 51001, 51001, 51001
	optionRadius, optionWrittenBy            = 51002, 51002
	optionMatch, optionFixed                 = 51003, 51003
	optionEvent, optionWas                   = 51004, 51004
	optionLockstep                           = 51005
	optionOp                                 = 51006
	optionVersion                            = 51007
)

// maxRadius keeps sums of radii far from the limits of 32 bits.
const maxRadius = 1 << 20

// Error is a mistake in a game.proto.
type Error struct {
	File         string
	Line, Column int // From 1.
	Text         string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Text) }

// Load checks an encoded FileDescriptorSet, whose last file is the game's.
func Load(descriptor []byte) (*Schema, error) {
	set := new(descriptorpb.FileDescriptorSet)
	file, err := lastFile(descriptor, set)
	if err != nil {
		return nil, fmt.Errorf("the schema is damaged: %w", err)
	}
	l := &loader{Schema: &Schema{Kinds: map[uint32]*Message{}, Ops: map[uint32]*Message{}}, file: file, loaded: map[protoreflect.FullName]*Message{}}
	if file.Syntax() != protoreflect.Proto3 {
		l.refuse(file, `the file must begin with syntax = "proto3";`)
		return nil, l.err
	}
	l.declarations(file)
	for service := range all(file.Services()) {
		for method := range all(service.Methods()) {
			l.command(method)
		}
	}
	if l.check(); l.err != nil {
		return nil, l.err
	}
	for _, file := range set.File {
		file.SourceCodeInfo = nil
	}
	l.Descriptor, err = proto.MarshalOptions{Deterministic: true}.Marshal(set)
	return l.Schema, err
}

func lastFile(descriptor []byte, set *descriptorpb.FileDescriptorSet) (protoreflect.FileDescriptor, error) {
	if err := proto.Unmarshal(descriptor, set); err != nil {
		return nil, err
	}
	if len(set.File) == 0 {
		return nil, errors.New("it has no file")
	}
	files, err := protodesc.NewFiles(set)
	if err != nil {
		return nil, err
	}
	return files.FindFileByPath(set.File[len(set.File)-1].GetName())
}

// loader keeps the first mistake.
type loader struct {
	*Schema
	file   protoreflect.FileDescriptor
	loaded map[protoreflect.FullName]*Message
	err    error
}

func (l *loader) refuse(at protoreflect.Descriptor, format string, values ...any) {
	if l.err == nil {
		place := l.file.SourceLocations().ByDescriptor(at)
		l.err = &Error{l.file.Path(), place.StartLine + 1, place.StartColumn + 1, fmt.Sprintf(format, values...)}
	}
}

// scope is a file or a message.
type scope interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
}

func (l *loader) declarations(in scope) {
	l.Enums = slices.AppendSeq(l.Enums, all(in.Enums()))
	for d := range all(in.Messages()) {
		l.message(d)
		l.declarations(d)
	}
}

func (l *loader) message(d protoreflect.MessageDescriptor) *Message {
	if m := l.loaded[d.FullName()]; m != nil {
		return m
	}
	m := &Message{Name: string(d.FullName()), Desc: d}
	if d.ParentFile() == l.file {
		m.Name = strings.TrimPrefix(m.Name, string(l.file.Package())+".")
	}
	if l.loaded[d.FullName()] = m; !d.IsMapEntry() {
		l.Messages = append(l.Messages, m)
	}
	l.roles(m)
	for field := range all(d.Fields()) {
		m.Fields = append(m.Fields, l.field(m, field))
	}
	slices.SortFunc(m.Fields, func(a, b *Field) int { return cmp.Compare(a.Number, b.Number) })
	return m
}

func (l *loader) roles(m *Message) {
	claim := func(holder *Message, role string, values ...any) *Message {
		if holder != nil {
			l.refuse(m.Desc, "%s cannot be %s, since %s is", m.Name, fmt.Sprintf(role, values...), holder.Name)
		}
		return m
	}
	for number, option := range options(m.Desc) {
		n := uint32(option.Number)
		switch {
		case number == optionKind:
			m.IsKind, m.Kind, l.Kinds[n] = true, n, claim(l.Kinds[n], "kind %d", n)
		case number == optionOp && n == 0:
			l.refuse(m.Desc, "%s is op 0; number ops from 1", m.Name)
		case number == optionOp:
			m.Op, l.Ops[n] = n, claim(l.Ops[n], "op %d", n)
		case number == optionMatch && n != 0:
			l.Match = claim(l.Match, "the match's state")
		case number == optionLockstep && n != 0:
			l.Lockstep = claim(l.Lockstep, "the lockstep state")
		case number == optionEvent:
			m.IsEvent = n != 0
		case number == optionRadius:
			m.Radius = n
		case number == optionVersion:
			m.Version = n
		}
	}
}

func (l *loader) field(m *Message, d protoreflect.FieldDescriptor) *Field {
	f := &Field{
		Name: string(d.Name()), Number: d.Number(), Type: d.Kind(), Desc: d, wire: wireType(d.Kind()),
		Optional: d.HasOptionalKeyword(), Repeated: d.Cardinality() == protoreflect.Repeated, IsMap: d.IsMap(),
	}
	f.packed = f.Repeated && f.wire != protowire.BytesType
	if d.Message() != nil {
		f.Message = l.message(d.Message())
	}
	for number, option := range options(d) {
		switch party := Party(min(option.Number, uint64(Server))); number {
		case optionSeenBy:
			f.SeenBy = party
		case optionWrittenBy:
			if f.ClientWrites = party == Owner; party == Everyone {
				l.refuse(d, "%s.%s cannot be written by EVERYONE; use OWNER or SERVER", m.Name, f.Name)
			}
		case optionFixed:
			f.Fixed = option.Number != 0
		case optionWas:
			f.was = append(f.was, string(option.Bytes))
		}
	}
	return f
}

func (l *loader) command(d protoreflect.MethodDescriptor) {
	c := &Command{Name: string(d.Name()), Request: l.message(d.Input()), Reply: l.message(d.Output()), Desc: d}
	for number, option := range options(d) {
		if number == optionCooldown {
			c.Cooldown = time.Duration(uint32(option.Number)) * time.Millisecond
		}
	}
	switch {
	case d.IsStreamingClient() || d.IsStreamingServer():
		l.refuse(d, "the command %s cannot stream; it has one request and one reply", c.Name)
	case l.Command(c.Name) != nil:
		l.refuse(d, "two commands are called %s", c.Name)
	}
	l.Commands = append(l.Commands, c)
}

func options(d protoreflect.Descriptor) func(func(protowire.Number, protoscan.Value) bool) {
	return protoscan.Fields(d.Options().ProtoReflect().GetUnknown())
}

func all[T any](list interface {
	Len() int
	Get(int) T
}) func(func(T) bool) {
	return func(yield func(T) bool) {
		for i := 0; i < list.Len() && yield(list.Get(i)); {
			i++
		}
	}
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind, protoreflect.GroupKind:
		return protowire.BytesType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}
