package generate

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/schema"
)

const module = "github.com/douki/douki"

// goScalar says how Go holds a type, appends one at @ and reads one, and what type the reading gives.
type goScalar struct{ name, put, get, gives string }

var goScalars = map[protoreflect.Kind]goScalar{
	protoreflect.Int32Kind:    {"int32", "Uint64(#, uint64(@))", "Uint64", "uint64"},
	protoreflect.EnumKind:     {"int32", "Uint64(#, uint64(@))", "Uint64", "uint64"},
	protoreflect.Uint32Kind:   {"uint32", "Uint64(#, uint64(@))", "Uint64", "uint64"},
	protoreflect.Int64Kind:    {"int64", "Uint64(#, uint64(@))", "Uint64", "uint64"},
	protoreflect.Uint64Kind:   {"uint64", "Uint64(#, @)", "Uint64", "uint64"},
	protoreflect.Sint32Kind:   {"int32", "Sint64(#, int64(@))", "Sint32", "int32"},
	protoreflect.Sint64Kind:   {"int64", "Sint64(#, @)", "Sint64", "int64"},
	protoreflect.Fixed32Kind:  {"uint32", "Fixed32(#, @)", "Fixed32", "uint32"},
	protoreflect.Sfixed32Kind: {"int32", "Fixed32(#, uint32(@))", "Fixed32", "uint32"},
	protoreflect.Fixed64Kind:  {"uint64", "Fixed64(#, @)", "Fixed64", "uint64"},
	protoreflect.Sfixed64Kind: {"int64", "Fixed64(#, uint64(@))", "Fixed64", "uint64"},
	protoreflect.FloatKind:    {"float32", "Float(#, @)", "Float", "float32"},
	protoreflect.DoubleKind:   {"float64", "Double(#, @)", "Double", "float64"},
	protoreflect.BoolKind:     {"bool", "Bool(#, @)", "Bool", "bool"},
	protoreflect.StringKind:   {"string", "Text(#, @)", "Text", "string"},
	protoreflect.BytesKind:    {"[]byte", "Bytes(#, @)", "Bytes", "[]byte"},
}

// idWord is the one initialism that games' fields often have.
var idWord = regexp.MustCompile(`Id(s?([A-Z0-9]|$))`)

type goFile struct {
	file
	imports []string
}

// Go writes the package "generated", or the one that go_package names.
func Go(s *schema.Schema) ([]byte, error) {
	f := &goFile{file: file{Schema: s, names: names{language: "Go"}}}
	top := f.nameTypes("Schema", "New", "Ops", "Commands")
	for _, enum := range f.Enums {
		f.enum(enum, top)
	}
	for _, m := range f.own() {
		f.message(m)
	}
	f.schema()
	f.commands()
	f.ops()
	if f.err != nil {
		return nil, f.err
	}
	_, name, _ := strings.Cut(f.fileOption("go_package"), ";")
	if name = cmp.Or(name, path.Base(f.fileOption("go_package"))); !token.IsIdentifier(name) {
		name = "generated"
	}
	slices.Sort(f.imports)
	return format.Source(fmt.Appendf(nil, "// %s\n\npackage %s\n\nimport (\n%s)\n%s", Notice, name, strings.Join(slices.Compact(f.imports), ""), &f.text))
}

// use imports one of Douki's packages, and gives its name.
func (f *goFile) use(pkg string) string {
	f.imports = append(f.imports, fmt.Sprintf("%q\n", module+"/"+pkg))
	return path.Base(pkg)
}

func (f *goFile) doc(d protoreflect.Descriptor) {
	f.comment(d, func(text string) string { return "// " + strings.TrimLeft(text, "+") }) // Never a build constraint.
}

func (f *goFile) enum(enum protoreflect.EnumDescriptor, top scope) {
	f.printf("")
	f.doc(enum)
	f.printf("type %s int32\n\nconst (", f.of(enum))
	for _, value := range enumValues(enum) {
		top.give(value, f.of(enum)+valueName(value))
		f.doc(value)
		f.printf("%s %s = %d", f.of(value), f.of(enum), value.Number())
	}
	f.printf(")")
}

func (f *goFile) message(m *schema.Message) {
	name, members := f.of(m.Desc), f.scope("Declaration", "Append", "Decode")
	if m == f.Lockstep {
		members.reserved = append(members.reserved, "Save", "Load")
	}
	if m.Op != 0 {
		members.reserved = append(members.reserved, "Op")
	}
	f.use("sync/declared/codec")
	f.printf("")
	f.doc(m.Desc)
	f.printf("type %s struct {", name)
	for _, field := range m.Fields {
		members.give(field.Desc, idWord.ReplaceAllString(pascal(field.Name), "ID$1"))
		f.doc(field.Desc)
		f.printf("%s %s", f.of(field.Desc), f.fieldType(field))
	}
	if !m.Exact {
		f.printf("\nunknown []byte")
	}
	f.printf("}\n\nvar typeOf%s = Schema.Message(%q)", name, m.Name)
	f.printf("\n// Declaration gives its message in Schema.\nfunc (*%s) Declaration() *declared.Type { return typeOf%[1]s }", name)
	f.append(m)
	f.decode(m)
	if m == f.Lockstep {
		f.printf("\n// Save gives the state's bytes.\nfunc (m *%s) Save() []byte { return codec.Saved(m.Append(nil)) }", name)
		f.printf("\n// Load goes back to a saved state.\nfunc (m *%s) Load(state []byte) error { return m.Decode(state) }", name)
	}
	if m.Op != 0 {
		f.printf("\n// Op gives the bytes for a runner.\nfunc (m %s) Op() []byte { return m.Append([]byte{%s}) }", name, goVarint(uint64(m.Op)))
	}
}

func (f *goFile) fieldType(field *schema.Field) string {
	switch value := f.valueType(element(field)); {
	case field.IsMap:
		return fmt.Sprintf("declared.Map[%s, %s]", f.valueType(field.Key()), value)
	case field.Repeated:
		return "[]" + value
	case field.Optional:
		return "*" + value
	default:
		return value
	}
}

func (f *goFile) valueType(field *schema.Field) string {
	switch {
	case field.Fixed:
		return f.use("fixed") + ".Num"
	case libraryType(field.Message) == vec:
		return f.use("fixed") + ".Vec"
	case libraryType(field.Message) == stream:
		return f.use("rng") + ".Stream"
	case field.Message != nil:
		return f.of(field.Message.Desc)
	case field.Type == protoreflect.EnumKind:
		return f.of(field.Desc.Enum())
	}
	return goScalars[field.Type].name
}

func goVarint(n uint64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", protowire.AppendVarint(nil, n)), "[]"), " ", ", ")
}

func (f *goFile) append(m *schema.Message) {
	f.printf("\n// Append adds the message's bytes.\nfunc (m *%s) Append(to []byte) []byte {", f.of(m.Desc))
	if slices.ContainsFunc(m.Fields, func(field *schema.Field) bool { return element(field).Message != nil || isPacked(field) }) {
		f.printf("var start int")
	}
	for _, field := range m.Fields {
		switch at := "m." + f.of(field.Desc); {
		case field.IsMap:
			f.printf("for key, value := range %s.All() {\nvar entry int\nto, entry = codec.Open(to, %d)", at, field.Number)
			f.putUnlessZero(field.Key(), "key")
			f.putUnlessZero(field.Value(), "*value")
			f.printf("to = codec.Close(to, entry)\n}")
		case isPacked(field):
			f.printf("to, start = codec.Open(to, %d)\nfor _, item := range %s {\nto = %s\n}", field.Number, at, goPut(field, "to", "item"))
			f.printf("to = codec.CloseOrDrop(to, %d, start)", field.Number)
		case field.Repeated:
			f.printf("for i := range %s {", at)
			f.put(field, at+"[i]", "to = codec.Close(to, start)")
			f.printf("}")
		case field.Optional:
			f.printf("if %s != nil {", at)
			f.put(field, "*"+at, "to = codec.Close(to, start)")
			f.printf("}")
		default:
			f.putUnlessZero(field, at)
		}
	}
	if m.Exact {
		f.printf("return to\n}")
	} else {
		f.printf("return append(to, m.unknown...)\n}")
	}
}

func (f *goFile) putUnlessZero(field *schema.Field, value string) {
	test := "@ != 0"
	switch field.Type {
	case protoreflect.MessageKind:
		f.put(field, value, fmt.Sprintf("to = codec.CloseOrDrop(to, %d, start)", field.Number))
		return
	case protoreflect.BoolKind:
		test = "@"
	case protoreflect.StringKind, protoreflect.BytesKind:
		test = "len(@) > 0"
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		test = "codec.HasBits(float64(@))"
	}
	f.printf("if %s {", fill(test, value))
	f.put(field, value, "")
	f.printf("}")
}

// put appends one value with its tag. A message ends with the closing statement.
func (f *goFile) put(field *schema.Field, value, closing string) {
	if field.Message == nil {
		f.printf("to = %s", goPut(field, "append(to, "+goVarint(tagOf(field))+")", value))
		return
	}
	fields := strings.TrimPrefix(value, "*") + ".Append(to)"
	if known := libraryType(field.Message); known != "" {
		fields = fmt.Sprintf("codec%s(to, %s)", path.Ext(known), value)
	}
	f.printf("to, start = codec.Open(to, %d)\nto = %s\n%s", field.Number, fields, closing)
}

func goPut(field *schema.Field, to, value string) string {
	return "codec." + strings.NewReplacer("#", to, "@", value).Replace(goScalars[field.Type].put)
}

func (f *goFile) decode(m *schema.Message) {
	f.printf("\n// Decode replaces every field. After an error they mean nothing.\nfunc (m *%s) Decode(data []byte) error {", f.of(m.Desc))
	f.printf("*m = %s{}\nr := codec.NewReader(data)\nm.read(&r, nil)\nreturn r.Err()\n}", f.of(m.Desc))
	f.printf("\nfunc (m *%s) read(r *codec.Reader, outer []byte) {\nfor r.Next() {\nswitch r.Number() {", f.of(m.Desc))
	for _, field := range m.Fields {
		f.printf("case %d:", field.Number)
		switch at := "m." + f.of(field.Desc); {
		case field.IsMap:
			f.printf("var key %s\nvar value %s", f.valueType(field.Key()), f.valueType(field.Value()))
			f.printf("r.Fields(func() { %s }, func() { %s })\n%s.Set(key, value)", f.get(m, field.Key(), "key"), f.get(m, field.Value(), "value"), at)
		case isPacked(field):
			f.printf("r.Numbers(func() { %s })", f.get(m, field, "*codec.Add(&"+at+")"))
		case field.Repeated:
			f.printf("%s", f.get(m, field, "*codec.Add(&"+at+")"))
		case field.Optional:
			f.printf("%s", f.get(m, field, "*codec.Set(&"+at+")"))
		default:
			f.printf("%s", f.get(m, field, at))
		}
	}
	if m.Exact {
		f.printf("default:\nr.Skip()")
	} else {
		f.printf("default:\nm.unknown = append(m.unknown, r.Skip()...)")
	}
	f.printf("}\n}\nr.Close(outer)\n}")
}

// get gives the statement that reads one value into a place.
func (f *goFile) get(m *schema.Message, field *schema.Field, place string) string {
	if known := libraryType(field.Message); known != "" {
		return fmt.Sprintf("r%s(%s)", path.Ext(known), strings.TrimPrefix("&"+place, "&*"))
	}
	if field.Message != nil {
		return strings.TrimPrefix(place, "*") + ".read(r, r.Open())"
	}
	scalar := goScalars[field.Type]
	if field.Type == protoreflect.StringKind && m.Exact {
		scalar.get = "ExactText"
	}
	if name := f.valueType(field); name != scalar.gives {
		return fmt.Sprintf("%s = %s(r.%s())", place, name, scalar.get)
	}
	return fmt.Sprintf("%s = r.%s()", place, scalar.get)
}

func (f *goFile) schema() {
	f.printf("\n// New gives an empty message of one of Schema's types, or nil.\nfunc New(t *%s.Type) declared.Message {\nswitch t {", f.use("sync/declared"))
	for _, m := range f.own() {
		f.printf("case typeOf%s:\nreturn new(%[1]s)", f.of(m.Desc))
	}
	f.printf("}\nreturn nil\n}\n\n// Schema is game.proto.\nvar Schema = declared.MustLoad(\"\" +")
	for part := range slices.Chunk(f.Descriptor, 48) {
		f.line(fmt.Sprintf("%+q +", part))
	}
	f.line(`"")`)
}

func (f *goFile) commands() {
	if len(f.Commands) == 0 {
		return
	}
	members := f.scope()
	f.printf("\n// Commands are what players can ask of the rules.\nvar Commands = struct {")
	for _, c := range f.Commands {
		members.give(c.Desc, pascal(c.Name))
		f.doc(c.Desc)
		f.printf("%s declared.Command[*%s, *%s]", f.of(c.Desc), f.of(c.Request.Desc), f.of(c.Reply.Desc))
	}
	f.printf("}{")
	for _, c := range f.Commands {
		f.printf("declared.NewCommand[%s, %s](%q),", f.of(c.Request.Desc), f.of(c.Reply.Desc), c.Name)
	}
	f.printf("}")
}

func (f *goFile) ops() {
	if len(f.Ops) == 0 {
		return
	}
	f.imports = append(f.imports, "\"iter\"\n")
	f.printf("\n// Ops yields a turn's ops in order, each with its player's slot. Those that do not decode are left out.")
	f.printf("func Ops(turn *%s.Turn) iter.Seq2[uint32, declared.Op] {\nreturn codec.Ops(turn, func(number uint64) declared.Op {\nswitch number {", f.use("wire"))
	for _, m := range byNumber(f.Ops) {
		f.printf("case %d:\nreturn new(%s)", m.Op, f.of(m.Desc))
	}
	f.printf("}\nreturn nil\n})\n}")
}
