package schema

import (
	"bytes"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Diff says how a state differs from the one that it should be, in lines such as "units[17].at.x: 4096, not 4097".
// It gives at most limit lines, and one more that counts the rest. Without a message, or for bytes that are not one, it gives byte offsets.
func Diff(m *Message, got, want []byte, limit int) []string {
	d := &differ{limit: limit}
	if m != nil {
		a, errGot := m.Parse(got)
		b, errWant := m.Parse(want)
		if errGot == nil && errWant == nil {
			d.message("", m, a, b)
		}
	}
	if d.count == 0 {
		d.bytes("", got, want)
	}
	if d.count > limit {
		return append(d.lines, fmt.Sprintf("and %d more", d.count-limit))
	}
	return d.lines
}

type differ struct {
	lines        []string
	count, limit int
}

func (d *differ) note(path string, got, want any) {
	if d.count++; d.count <= d.limit {
		d.lines = append(d.lines, fmt.Sprintf("%s: %v, not %v", strings.TrimLeft(path, ". "), got, want))
	}
}

func (d *differ) bytes(path string, got, want []byte) {
	if len(got) != len(want) {
		d.note(path+" length", len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			d.note(fmt.Sprintf("%s byte %d", path, i), fmt.Sprintf("0x%02x", got[i]), fmt.Sprintf("0x%02x", want[i]))
		}
	}
}

func (d *differ) message(path string, m *Message, got, want []byte) {
	for f, pair := range m.Changes(got, want) {
		path, got, want := path+"."+f.Name, f.items(pair[0]), f.items(pair[1])
		switch {
		case f.IsMap:
			d.entries(path, f, got, want)
		case f.Repeated:
			if len(got) != len(want) {
				d.note(path+" length", len(got), len(want))
			}
			for i := range min(len(got), len(want)) {
				d.value(fmt.Sprintf("%s[%d]", path, i), f, got[i], want[i])
			}
		case f.Optional && len(got) == 0:
			d.note(path, "absent", f.text(want[0]))
		case f.Optional && len(want) == 0:
			d.note(path, f.text(got[0]), "absent")
		default:
			d.value(path, f, valueOf(pair[0]), valueOf(pair[1]))
		}
	}
}

func (d *differ) entries(path string, f *Field, got, want [][]byte) {
	at := func(entry []byte) string { return fmt.Sprintf("%s[%s]", path, f.Key().text(f.Key().in(entry))) }
	value := f.Value()
	for len(got)+len(want) > 0 {
		switch {
		case len(want) == 0 || len(got) > 0 && f.compareKeys(got[0], want[0]) < 0:
			d.note(at(got[0]), value.text(value.in(got[0])), "absent")
			got = got[1:]
		case len(got) == 0 || f.compareKeys(got[0], want[0]) > 0:
			d.note(at(want[0]), "absent", value.text(value.in(want[0])))
			want = want[1:]
		default:
			d.value(at(got[0]), value, value.in(got[0]), value.in(want[0]))
			got, want = got[1:], want[1:]
		}
	}
}

func (d *differ) value(path string, f *Field, got, want []byte) {
	switch {
	case bytes.Equal(got, want):
	case f.Message != nil:
		d.message(path, f.Message, got, want)
	case f.Type == protoreflect.BytesKind:
		d.bytes(path, got, want)
	default:
		d.note(path, f.text(got), f.text(want))
	}
}

// text is a value for people: its JSON, with quotes around strings alone.
func (f *Field) text(value []byte) string {
	text := string(f.appendJSON(nil, value, Server))
	if f.Type == protoreflect.StringKind {
		return text
	}
	return strings.Trim(text, `"`)
}
