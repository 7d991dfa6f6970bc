package generate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/schema"
)

// names has what each declaration is called in one language. Types and members begin with a capital, or are properties,
// so none is ever a keyword.
type names struct {
	language string
	given    map[protoreflect.FullName]string
	err      error
}

// scope is where no two names may be the same.
type scope struct {
	*names
	reserved []string
	taken    map[string]protoreflect.Descriptor
}

func (n *names) scope(reserved ...string) scope {
	if n.given == nil {
		n.given = map[protoreflect.FullName]string{}
	}
	return scope{n, reserved, map[string]protoreflect.Descriptor{}}
}

// give names a declaration. A name that the language or the generated code needs gets an underscore after it.
func (s scope) give(d protoreflect.Descriptor, name string) {
	for slices.Contains(s.reserved, name) {
		name += "_"
	}
	s.given[d.FullName()] = name
	s.take(d, name)
}

func (s scope) take(d protoreflect.Descriptor, name string) {
	if other := s.taken[name]; other != nil {
		if d.ParentFile().Path() != "game.proto" {
			d, other = other, d
		}
		s.refuse(d, "%s and %s would both be %s in %s; rename one", d.FullName(), other.FullName(), name, s.language)
	}
	s.taken[name] = d
}

func (n *names) of(d protoreflect.Descriptor) string { return n.given[d.FullName()] }

func (n *names) refuse(d protoreflect.Descriptor, format string, values ...any) {
	if n.err == nil {
		place := d.ParentFile().SourceLocations().ByDescriptor(d)
		n.err = &schema.Error{Line: place.StartLine + 1, Column: place.StartColumn + 1, Text: fmt.Sprintf(format, values...)}
	}
}

// nameTypes names every message and enum, and checks what no language here supports. A nested one is named after its parents.
func (f *file) nameTypes(reserved ...string) scope {
	top := f.scope(reserved...)
	give := func(d protoreflect.Descriptor) {
		top.give(d, pascal(strings.TrimPrefix(string(d.FullName()), string(d.ParentFile().Package())+".")))
	}
	for _, m := range f.own() {
		give(m.Desc)
		for _, field := range m.Fields {
			if field.IsMap && field.Key().Type == protoreflect.BoolKind {
				f.refuse(field.Desc, "%s.%s has bool keys, which are not supported; use two fields", m.Name, field.Name)
			}
		}
	}
	for _, enum := range f.Enums {
		give(enum)
	}
	for _, c := range f.Commands {
		if libraryType(c.Request) != "" || libraryType(c.Reply) != "" {
			f.refuse(c.Desc, "the command %s must take and return messages of the game's own; wrap the douki type in one", c.Name)
		}
	}
	return top
}

// pascal turns max_health, maxHealth and MAX_HEALTH into MaxHealth. One that would not begin with a letter begins with X.
func pascal(name string) string {
	var joined string
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '.' }) {
		if word == strings.ToUpper(word) && strings.Contains(name, "_") {
			word = strings.ToLower(word)
		}
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return lettered(joined)
}

func lettered(name string) string {
	if name == "" || !unicode.IsLetter(rune(name[0])) {
		return "X" + name
	}
	return name
}

func camel(name string) string {
	name = pascal(name)
	if name == strings.ToUpper(name) {
		return strings.ToLower(name)
	}
	return strings.ToLower(name[:1]) + name[1:]
}

func enumValues(enum protoreflect.EnumDescriptor) (values []protoreflect.EnumValueDescriptor) {
	for i := range enum.Values().Len() {
		values = append(values, enum.Values().Get(i))
	}
	return values
}

// bareName is an enum's value without the enum's own name, with which protobuf's style begins it.
func bareName(value protoreflect.EnumValueDescriptor) string {
	name := string(value.Name())
	for i, r := range name {
		if r == '_' && strings.EqualFold(strings.ReplaceAll(name[:i], "_", ""), string(value.Parent().Name())) && lettered(name[i+1:]) == name[i+1:] {
			return name[i+1:]
		}
	}
	return name
}

// valueName turns STANCE_LOW_CRAWL into LowCrawl.
func valueName(value protoreflect.EnumValueDescriptor) string { return pascal(bareName(value) + "_") }
