package schema

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// check refuses what protobuf allows and Douki does not, and works out what needs every message to be loaded.
func (l *loader) check() {
	for _, m := range l.Messages {
		switch {
		case m.Radius > 0 && !m.IsKind:
			l.refuse(m.Desc, "%s has a radius, so it needs option (douki.kind)", m.Name)
		case m.Radius > maxRadius:
			l.refuse(m.Desc, "%s has a radius of %d; at most %d fits", m.Name, m.Radius, maxRadius)
		case m.IsKind && m == l.Match:
			l.refuse(m.Desc, "%s cannot be both a kind and the match's state", m.Name)
		}
		for _, f := range m.Fields {
			l.checkField(m, f)
		}
		if m == l.Lockstep || m.Op != 0 {
			l.checkExact(m)
		}
	}
	if l.err == nil {
		l.checkDepths()
	}
	for _, m := range l.Messages {
		if l.err == nil && (m.IsKind || m == l.Match) {
			l.checkState(m)
		}
	}
}

func (l *loader) checkField(m *Message, f *Field) {
	number := f
	if f.IsMap {
		number = f.Value()
		number.Fixed = f.Fixed
	}
	isSigned32 := slices.Contains([]protoreflect.Kind{protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind}, number.Type)
	refuse := func(why string) { l.refuse(f.Desc, "%s.%s %s", m.Name, f.Name, why) }
	switch {
	case f.Desc.ContainingOneof() != nil && !f.Optional:
		refuse("is in a oneof, which is not supported; use optional fields")
	case f.Type == protoreflect.GroupKind:
		refuse("is a group, which is not supported; use a message")
	case f.Fixed && !isSigned32:
		refuse("is fixed, so it must be an int32, a sint32 or an sfixed32")
	case f.ClientWrites && m != l.Kinds[0]:
		refuse("is written by its owner, so it must be a field of kind 0, the player")
	case f.ClientWrites && f.holds(func(f *Field) bool { return f.SeenBy == Server }):
		refuse("is written by its owner, so its owner must see all of it")
	}
}

func (l *loader) checkExact(m *Message) {
	if m.Exact {
		return
	}
	m.Exact = true
	for _, f := range m.Fields {
		leaf := f
		if f.IsMap {
			leaf, f.Message.Exact = f.Value(), true
		}
		switch {
		case leaf.Type == protoreflect.FloatKind || leaf.Type == protoreflect.DoubleKind:
			l.refuse(f.Desc, "%s.%s is a %s, which differs between machines; in lockstep use sint32 with [(douki.fixed) = true]", m.Name, f.Name, leaf.Type)
		case f.SeenBy != Everyone:
			l.refuse(f.Desc, "%s.%s cannot be hidden, since in lockstep every player has the whole state", m.Name, f.Name)
		case leaf.Message != nil:
			l.checkExact(leaf.Message)
		}
	}
}

// checkDepths looks at the messages that are always there. A list or an optional field may end a recursion.
func (l *loader) checkDepths() {
	depths := map[*Message]int{}
	var depth func(*Message) int
	depth = func(m *Message) int {
		if depths[m] == 0 {
			depths[m] = MaxDepth // To one that holds itself.
			deepest := 0
			for _, f := range m.Fields {
				if f.Message == nil || f.Repeated || f.Optional {
					continue
				}
				if deepest = max(deepest, depth(f.Message)); deepest >= MaxDepth {
					l.refuse(f.Desc, "%s.%s holds itself, or nests more than %d deep; make it optional or repeated", m.Name, f.Name, MaxDepth)
				}
			}
			depths[m] = deepest + 1
		}
		return depths[m]
	}
	for _, m := range l.Messages {
		depth(m)
	}
}

func (l *loader) checkState(m *Message) {
	for _, f := range m.Fields {
		f.private = f.SeenBy != Server && f.holds(func(f *Field) bool { return f.SeenBy == Owner })
	}
	if m.layout = layoutOf(m); len(m.layout.places) > maxPlaces {
		l.refuse(m.Desc, "%s has more than %d fields and enum values, counting the nested ones", m.Name, maxPlaces)
	}
}

// holds reports whether a field, or any within it, passes a test.
func (f *Field) holds(test func(*Field) bool) bool {
	seen := map[*Message]bool{}
	var search func(*Field) bool
	search = func(f *Field) bool {
		if test(f) {
			return true
		}
		if f.Message == nil || seen[f.Message] {
			return false
		}
		seen[f.Message] = true
		return slices.ContainsFunc(f.Message.Fields, search)
	}
	return search(f)
}
