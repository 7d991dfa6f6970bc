package schema

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// maxPlaces bounds a declaration's layout, which is stored with its data.
const maxPlaces = 4096

// Layout is what each number in a stored state means. It is stored with the state, so that any node can tell whether
// it would read that state rightly. It also remembers fields that are no longer declared, whose values are still there.
type Layout struct {
	version uint32
	places  map[string]place // By path: "3.1" is field 1 of field 3, and "3=2" is value 2 of its enum.
}

type place struct {
	name, shape string
	was         []string // Not stored.
}

// widenings are the changes of type that read every old value as it was.
var widenings = map[string][]string{
	"int32": {"int64"}, "sint32": {"sint64"}, "uint32": {"uint64", "int64"}, "enum": {"int32", "int64"}, "string": {"bytes"},
}

// Layout is that of a state which only this declaration has written.
func (m *Message) Layout() Layout { return m.layout }

func layoutOf(root *Message) Layout {
	l := Layout{root.Version, map[string]place{}}
	var add func(prefix string, within []*Message)
	add = func(prefix string, within []*Message) {
		for _, f := range within[len(within)-1].Fields {
			path := fmt.Sprint(prefix, f.Number)
			l.places[path] = place{f.Name, f.shape(), f.was}
			if f.Type == protoreflect.EnumKind {
				// The field's earlier names serve for its values too. A map's are on the map.
				was := slices.Concat(f.was, l.places[strings.TrimSuffix(prefix, ".")].was)
				for value := range all(f.Desc.Enum().Values()) {
					l.places[fmt.Sprint(path, "=", value.Number())] = place{name: string(value.Name()), was: was}
				}
			}
			// A recursion is followed once round, so that putting another message in its place shows.
			if first := slices.Index(within, f.Message); f.Message != nil && len(l.places) <= maxPlaces && !slices.Contains(within[first+1:], f.Message) {
				add(path+".", append(within, f.Message))
			}
		}
	}
	add("", []*Message{root})
	return l
}

func (f *Field) shape() string {
	shape := f.Type.String()
	switch {
	case f.IsMap:
		return "map"
	case f.Fixed:
		shape = "fixed " + shape
	}
	if f.Repeated {
		return "repeated " + shape
	}
	return shape
}

// Reads says why a declaration cannot read a state that was stored with a layout, naming the field.
// Otherwise it gives the layout to store that state with from now on.
func (m *Message) Reads(stored Layout) (Layout, error) {
	now := m.layout
	if stored.version != now.version && m != undeclared {
		return Layout{}, &VersionError{m.Name, stored.version, now.version}
	}
	paths := map[string]string{} // By parent and name.
	for path, p := range now.places {
		paths[parentOf(path)+p.name] = path
	}
	merged := Layout{stored.version, map[string]place{}}
	for _, path := range slices.Sorted(maps.Keys(stored.places)) {
		old, parent := stored.places[path], parentOf(path)
		p, declared := now.places[path]
		name := func() string { return m.Name + stored.nameOf(path) }
		switch moved := paths[parent+old.name]; {
		case moved != "" && moved != path && (old.shape == "" || !slices.Contains(p.was, old.name)):
			return Layout{}, fmt.Errorf("%s is stored as number %s, and is now declared as %s", name(), path[len(parent):], moved[len(parent):])
		case !declared:
		case p.name != old.name && !slices.Contains(p.was, old.name):
			return Layout{}, fmt.Errorf("%s is stored as number %s, which is now %s; give that a number of its own, or give the field [(douki.was) = %q] if it is only renamed",
				name(), path[len(parent):], p.name, old.name)
		case !old.widensTo(p):
			return Layout{}, fmt.Errorf("%s is stored as %s, and is now declared as %s", name(), old.shape, p.shape)
		}
		merged.places[path] = old
	}
	maps.Copy(merged.places, now.places)
	return merged, nil
}

// VersionError says that a state is stored in another version than the declared one.
type VersionError struct {
	Message          string
	Stored, Declared uint32
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s is stored in version %d, and is declared in version %d", e.Message, e.Stored, e.Declared)
}

// Version is the declaration's (douki.version).
func (l Layout) Version() uint32 { return l.version }

func (p place) widensTo(q place) bool {
	from, wasList := strings.CutPrefix(p.shape, "repeated ")
	to, isList := strings.CutPrefix(q.shape, "repeated ")
	return wasList == isList && (from == to || slices.Contains(widenings[from], to))
}

// parentOf keeps the separator.
func parentOf(path string) string { return path[:strings.LastIndexAny(path, ".=")+1] }

func (l Layout) nameOf(path string) string {
	if parent := parentOf(path); parent != "" {
		return l.nameOf(parent[:len(parent)-1]) + "." + l.places[path].name
	}
	return "." + l.places[path].name
}

// Append adds the stored form. Equal layouts give equal bytes.
func (l Layout) Append(out []byte) []byte {
	out = appendNumbers(binary.AppendUvarint(out, uint64(l.version)), len(l.places))
	for _, path := range slices.Sorted(maps.Keys(l.places)) {
		for _, text := range [...]string{path, l.places[path].name, l.places[path].shape} {
			out = protowire.AppendString(out, text)
		}
	}
	return out
}

// ReadLayout reads all of what Append wrote.
func ReadLayout(data []byte) (Layout, error) {
	damaged := errors.New("the stored layout is damaged")
	var header [2]uint64
	for i := range header {
		n, size := binary.Uvarint(data)
		if size <= 0 || n > math.MaxUint32 {
			return Layout{}, damaged
		}
		header[i], data = n, data[size:]
	}
	l := Layout{uint32(header[0]), map[string]place{}}
	for range header[1] {
		var texts [3]string
		for i := range texts {
			text, size := protowire.ConsumeString(data)
			if size < 0 {
				return Layout{}, damaged
			}
			texts[i], data = text, data[size:]
		}
		l.places[texts[0]] = place{name: texts[1], shape: texts[2]}
	}
	if len(data) > 0 {
		return Layout{}, damaged
	}
	return l, nil
}
