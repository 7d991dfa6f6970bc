package generate

import (
	"encoding/base64"
	"fmt"
	"path"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/schema"
)

// inherited are the properties that every object seems to have.
var inherited = []string{"constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "__proto__"}

type tsFile struct {
	file
	top scope
}

// TypeScript writes a module with an interface and a declared.Type for each message.
func TypeScript(s *schema.Schema) ([]byte, error) {
	f := &tsFile{file: file{Schema: s, names: names{language: "TypeScript"}, indent: "  "}}
	f.top = f.nameTypes("Object") // A CommonJS module needs that one.
	f.printf("// %s\nimport * as douki from \"douki\";", Notice)
	for _, enum := range f.Enums {
		f.enum(enum)
	}
	for _, m := range f.own() {
		f.message(m)
	}
	f.schema()
	if len(f.Ops) > 0 {
		f.printf("\n/** A turn's ops in order. Those that do not decode are left out. */")
		f.printf("export const opsIn = douki.declared.opsOf(%s);", f.record(byNumber(f.Ops)))
	}
	if len(f.Kinds) > 0 || f.Match != nil || f.Lockstep != nil {
		f.rules()
	}
	return f.text.Bytes(), f.err
}

// rules writes what a game's rules import. A client's bundle leaves it out.
func (f *tsFile) rules() {
	free := func(name string) string {
		if f.top.taken[name] != nil {
			return "Rules" + name
		}
		return name
	}
	player := "Player"
	if m := f.Kinds[0]; m != nil {
		player = f.of(m.Desc)
	} else if f.top.taken[player] != nil {
		player = "Rules" + player
	}
	f.printf("\nconst game = /* @__PURE__ */ (() => ({ ...schema, player: %q }) as const)();", player)
	f.printf("/** The rules' hold on a running match. */\nexport type %s = douki.rules.Match<typeof game>;", free("Match"))
	f.printf("/** An entity of one kind, or of any, as the rules have it. */")
	f.printf("export type %s<K extends douki.rules.Kind<typeof game> = douki.rules.Kind<typeof game>> = douki.rules.EntityOf<typeof game, K>;", free("Entity"))
	f.printf("export { %s } from \"douki\";", strings.TrimSuffix("Refusal as "+free("Refusal"), " as Refusal"))
	f.printf("/** Gives rules their types. The default export of rules.ts is what it returns. */")
	f.printf("export const defineRules = /* @__PURE__ */ douki.definerOf(game, %q);", base64.StdEncoding.EncodeToString(f.Descriptor))
}

func (f *tsFile) doc(d protoreflect.Descriptor) {
	f.comment(d, func(text string) string { return "/** " + strings.ReplaceAll(text, "*/", `*\/`) + " */" })
}

// enum writes an object, since TypeScript's own enums cannot be run by stripping types.
func (f *tsFile) enum(enum protoreflect.EnumDescriptor) {
	members := f.scope(inherited...)
	f.printf("")
	f.doc(enum)
	f.printf("export const %s = {", f.of(enum))
	for _, value := range enumValues(enum) {
		members.give(value, bareName(value))
		f.doc(value)
		f.printf("%s: %d,", f.of(value), value.Number())
	}
	f.printf("} as const;\nexport type %s = (typeof %[1]s)[keyof typeof %[1]s];", f.of(enum))
}

func (f *tsFile) message(m *schema.Message) {
	name, members := f.of(m.Desc), f.scope(inherited...)
	f.printf("")
	f.doc(m.Desc)
	f.printf("export interface %s {", name)
	for _, field := range m.Fields {
		members.give(field.Desc, camel(field.Name))
		f.doc(field.Desc)
		f.printf("%s%s;", f.of(field.Desc), f.property(m, field))
	}
	class, options := "Type", []string{}
	if m.IsKind {
		options = append(options, fmt.Sprint("kind: ", m.Kind))
	}
	if m.Radius != 0 {
		options = append(options, fmt.Sprint("radius: ", m.Radius))
	}
	if m.Op != 0 {
		class, options = "OpType", append(options, fmt.Sprint("op: ", m.Op))
	}
	if m.Exact {
		options = append(options, "lockstep: true")
	}
	f.printf("}\nexport const %[1]s: douki.declared.%[2]s<%[1]s> = new douki.declared.%[2]s(%[3]q, %[4]s, () => [", name, class, m.Name, braced(options))
	for _, field := range m.Fields {
		f.printf("%s,", f.descriptor(field))
	}
	f.printf("]);")
}

func (f *tsFile) property(m *schema.Message, field *schema.Field) string {
	switch value := f.valueType(element(field)); {
	case field.IsMap && m.Exact:
		return fmt.Sprintf(": douki.declared.SortedMap<%s, %s>", f.valueType(field.Key()), value)
	case field.IsMap:
		return fmt.Sprintf(": %s<%s, %s>", f.global("Map"), f.valueType(field.Key()), value)
	case field.Repeated:
		return ": " + value + "[]"
	case field.Optional:
		return "?: " + value + " | undefined"
	default:
		return ": " + value
	}
}

// global names one of JavaScript's own types, which a message may have hidden.
func (f *tsFile) global(name string) string {
	if f.top.taken[name] != nil {
		return "globalThis." + name
	}
	return name
}

func (f *tsFile) valueType(field *schema.Field) string {
	switch {
	case field.Fixed:
		return "douki.fixed.Num"
	case libraryType(field.Message) == vec:
		return "douki.fixed.Vec"
	case libraryType(field.Message) == stream:
		return "douki.rng.Stream"
	case field.Message != nil:
		return f.of(field.Message.Desc)
	case field.Type == protoreflect.EnumKind:
		return f.of(field.Desc.Enum())
	case field.Type == protoreflect.BoolKind:
		return "boolean"
	case field.Type == protoreflect.StringKind:
		return "string"
	case field.Type == protoreflect.BytesKind:
		return f.global("Uint8Array")
	case strings.HasSuffix(field.Type.String(), "64"):
		return "bigint"
	}
	return "number"
}

func (f *tsFile) descriptor(field *schema.Field) string {
	value := element(field)
	kind := fmt.Sprintf("%q", value.Type)
	switch known := libraryType(value.Message); {
	case known != "":
		kind = "douki.declared" + path.Ext(known)
	case value.Message != nil:
		kind = f.of(value.Message.Desc)
	case value.Type == protoreflect.EnumKind:
		kind = `"int32"`
	}
	parts := []string{fmt.Sprintf("number: %d, name: %q, property: %q, type: %s", field.Number, field.Name, f.of(field.Desc), kind)}
	switch {
	case field.IsMap:
		parts = append(parts, fmt.Sprintf("key: %q", field.Key().Type))
	case field.Repeated:
		parts = append(parts, "list: true")
	case field.Optional:
		parts = append(parts, "optional: true")
	}
	if field.ClientWrites {
		parts = append(parts, "own: true")
	}
	return braced(parts)
}

func (f *tsFile) schema() {
	f.printf("\n/** The parts that the messages play in a world. */\nexport const schema = {\nkinds: %s,", f.record(byNumber(f.Kinds)))
	if f.Match != nil {
		f.printf("match: %s,", f.of(f.Match.Desc))
	}
	f.printf("events: %s,\ncommands: {", f.record(f.events()))
	members := f.scope(inherited...)
	for _, c := range f.Commands {
		members.give(c.Desc, camel(c.Name))
		f.doc(c.Desc)
		f.printf("%s: { name: %q, request: %s, reply: %s },", f.of(c.Desc), c.Name, f.of(c.Request.Desc), f.of(c.Reply.Desc))
	}
	f.printf("},\n} as const;")
}

// record gives an object of types by their names.
func (f *tsFile) record(messages []*schema.Message) string {
	var names []string
	for _, m := range messages {
		names = append(names, f.of(m.Desc))
	}
	return braced(names)
}

func braced(parts []string) string {
	if len(parts) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}
