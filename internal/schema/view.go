package schema

import (
	"fmt"

	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/protoscan"
)

var errTooDeep = fmt.Errorf("messages nest more than %d deep", MaxDepth)

// AppendView adds what a party may see of a message. Unknown fields may be anybody's secrets, so no view has them.
// It fails only on a message that nests too deep, seen or not.
func (m *Message) AppendView(out, data []byte, viewer Party) ([]byte, error) {
	return m.appendView(out, data, viewer, 1)
}

func (m *Message) appendView(out, data []byte, viewer Party, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	for r := range protoscan.Records(data) {
		f := m.Field(r.Number)
		switch {
		case f == nil:
		case f.Message != nil:
			opened, start := protoscan.Open(out, f.Number)
			if opened, err = f.Message.appendView(opened, r.Value, viewer, depth+1); err != nil {
				return nil, err
			}
			if f.SeenBy <= viewer && (len(opened) > start || f.Repeated || f.Optional) {
				out = protoscan.Close(opened, start)
			}
		case f.SeenBy <= viewer:
			out = append(out, r.Whole...)
		}
	}
	return out, nil
}

// AppendPrivate adds the owner's view of those fields of a state in which the owner sees more than others.
// Laid over everyone's view, it gives the owner's.
func (m *Message) AppendPrivate(out, data []byte) ([]byte, error) {
	return m.AppendView(out, m.only(data, func(f *Field) bool { return f != nil && f.private }), Owner)
}

// Own gives the fields of a state that its owner's client writes.
func (m *Message) Own(data []byte) []byte {
	return m.only(data, func(f *Field) bool { return f != nil && f.ClientWrites })
}

// WithOwn gives a state with all the fields that a client writes taken from own. It refuses any other field there.
func (m *Message) WithOwn(data, own []byte) ([]byte, error) {
	for r := range protoscan.Records(own) {
		if f := m.Field(r.Number); f != nil && !f.ClientWrites {
			return nil, fmt.Errorf("only the rules write %s.%s", m.Name, f.Name)
		}
	}
	kept := m.only(data, func(f *Field) bool { return f != nil && !f.ClientWrites })
	return append(delta.Overlay(kept, m.Own(own)), m.only(data, func(f *Field) bool { return f == nil })...), nil
}

// only picks top-level fields. An unknown one is nil.
func (m *Message) only(data []byte, picks func(*Field) bool) (out []byte) {
	for r := range protoscan.Records(data) {
		if picks(m.Field(r.Number)) {
			out = append(out, r.Whole...)
		}
	}
	return out
}
