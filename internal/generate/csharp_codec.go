package generate

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/schema"
)

// sized gives the most bytes that one value takes with its tag, or 0 if there is no bound.
func (f *csFile) sized(field *schema.Field) int {
	if v, _ := f.value(field); v.size > 0 && !field.IsMap {
		return protowire.SizeTag(field.Number) + v.size
	}
	return 0
}

func (f *csFile) room(size int) {
	if size > 0 {
		f.printf("if ((b = to.Array).Length - at < %d) b = declared::Put.Grow(to, at, %[1]d);", size)
	}
}

func (f *csFile) putFields(m *schema.Message) {
	f.printf("\nprotected override int PutFields(wire::Bytes to, int at)\n{")
	for _, field := range m.Fields {
		if f.sized(element(field)) > 0 || field.IsMap && f.sized(field.Key()) > 0 {
			f.printf("byte[] b;")
			break
		}
	}
	f.quickLocals(m)
	roomFor := 0 // One check makes room for a whole run of single numbers.
	for i, field := range m.Fields {
		size := 0
		for roomFor = max(roomFor, i); roomFor < len(m.Fields) && (roomFor == i || size > 0); roomFor++ {
			next := m.Fields[roomFor]
			if next.Repeated || f.sized(next) == 0 {
				break
			}
			size += f.sized(next)
		}
		f.room(size)
		f.putField(field, f.of(field.Desc))
	}
	if f.keepsUnknown(m) {
		f.printf("return declared::Put.Raw(to, at, unknown);\n}")
	} else {
		f.printf("return at;\n}")
	}
}

func (f *csFile) putField(field *schema.Field, name string) {
	switch v, byValue := f.value(field); {
	case f.quick(field).put != "":
		f.printf("%s", f.quickly(f.quick(field).put, field, name))
	case field.IsMap:
		f.printf("foreach (var entry in %s)\n{\nint start = at = declared::Put.Open(to, at, %d);", name, tagOf(field))
		f.room(f.sized(field.Key()))
		f.putField(field.Key(), "entry.Key")
		f.room(f.sized(field.Value()))
		f.putField(field.Value(), "entry.Value")
		f.printf("at = declared::Put.Close(to, start, at);\n}")
	case isPacked(field):
		f.printf("if (%s.Count != 0)\n{\nint start = at = declared::Put.Open(to, at, %d);", name, protowire.EncodeTag(field.Number, protowire.BytesType))
		f.printf("b = declared::Put.Room(to, at, %d * %s.Count);", v.size, name)
		f.printf("foreach (var item in %s) at = declared::Put.%s(b, at, %s);\nat = declared::Put.Close(to, start, at);\n}", name, v.method, csNumber(field, "item"))
	case field.Repeated && v.method == "Message":
		f.printf("at = declared::Put.Messages(to, at, %d, %s);", tagOf(field), name)
	case field.Repeated:
		f.printf("for (int i = 0; i < %s.Count; i++)\n{", name)
		f.room(f.sized(field))
		f.printf("%s\n}", f.put(field, name+"[i]"))
	case field.Optional && field.Type == protoreflect.StringKind:
		f.printf("if (%s != null) %s", name, f.put(field, name))
	case field.Optional && (byValue || field.Message != nil):
		f.printf("if (%s.HasValue) %s", name, f.put(field, name+".Value"))
	case field.Optional:
		f.printf("if (Has%s) %s", name, f.put(field, name))
	case v.method == "Message":
		f.printf("at = declared::Put.MessageUnlessEmpty(to, at, %d, %s);", tagOf(field), name)
	default:
		f.printf("if (%s) %s", fill(v.isSet, name), f.put(field, name))
	}
}

// put gives the statement that writes one value with its tag.
func (f *csFile) put(field *schema.Field, value string) string {
	v, _ := f.value(field)
	if v.size == 0 {
		return fmt.Sprintf("at = declared::Put.%s(to, at, %d, %s);", v.method, tagOf(field), value)
	}
	tag := "Tag"
	if tagOf(field) >= 0x80 {
		tag = "UInt32"
	}
	return fmt.Sprintf("at = declared::Put.%s(b, declared::Put.%s(b, at, %d), %s);", v.method, tag, tagOf(field), csNumber(field, value))
}

// csNumber turns an enum, a Num or a Vec into what Put takes.
func csNumber(field *schema.Field, value string) string {
	switch {
	case field.Fixed:
		return value + ".Steps"
	case field.Type == protoreflect.EnumKind:
		return "(int)" + value
	case libraryType(field.Message) == vec:
		return fill("@.X.Steps, @.Y.Steps", value)
	}
	return value
}

// getFields tries each field in order, which is how they nearly always come, and goes round again for any other order.
func (f *csFile) getFields(m *schema.Message) {
	f.printf("\nprotected override int GetFields(byte[] b, int at, int end, int depth)\n{")
	f.quickLocals(m)
	f.printf("while (at < end)\n{\nint start = at;")
	for _, field := range m.Fields {
		f.getField(field, f.of(field.Desc))
	}
	kept := "null"
	if f.keepsUnknown(m) {
		kept = "unknown"
	}
	f.printf("if (at == start) at = SkipField(b, at, end, %s);\n}\nreturn at;\n}", kept)
}

func (f *csFile) getField(field *schema.Field, name string) {
	_, byValue := f.value(field)
	next, value := csTag(tagOf(field)), fmt.Sprintf("at + %d, end, depth", protowire.SizeTag(field.Number))
	open := fmt.Sprintf("at = declared::Get.Open(b, at + %d, end, out int stop);", protowire.SizeTag(field.Number))
	switch {
	case f.quick(field).get != "":
		f.printf("%s", f.quickly(f.quick(field).get, field, name))
	case field.IsMap:
		f.printf("while (%s)\n{\n%s", next, open)
		f.getEntry(field, name)
		f.printf("}")
	case field.Repeated && byValue:
		if isPacked(field) {
			f.printf("if (%s)\n{\n%s\nwhile (at < stop)", csTag(protowire.EncodeTag(field.Number, protowire.BytesType)), open)
			f.getThen(field, "at, stop, depth", "", name+".Add(item);")
			f.printf("}")
		}
		f.printf("while (%s)", next)
		f.getThen(field, value, "", name+".Add(item);")
	case field.Repeated && field.Message != nil && tagOf(field) < 0x80:
		f.printf("if (%s) at = declared::Get.Messages(b, at, end, depth, %s);", next, name)
	case field.Repeated:
		f.printf("while (%s) %s", next, f.get(field, value, name+".Add()"))
	case field.Optional && byValue:
		f.printf("if (%s)", next)
		f.getThen(field, value, name+" ?? ", name+" = item;")
	case field.Optional && field.Message != nil:
		f.printf("if (%s) %s", next, f.get(field, value, name+".Set()"))
	case field.Optional:
		f.printf("if (%s)\n{\n%s\nHas%s = true;\n}", next, f.get(field, value, name), name)
	default:
		f.printf("if (%s) %s", next, f.get(field, value, name))
	}
}

// getEntry finds the key first, wherever it stands, so that the value can be read straight into the map.
func (f *csFile) getEntry(field *schema.Field, name string) {
	const part = "at + 1, stop, depth + 1"
	key, _ := f.value(field.Key())
	value, byValue := f.value(field.Value())
	pass := func(wanted *schema.Field, place string) {
		f.printf("for (at = entry; at < stop;)\n{\nif (b[at] == %d) %s", tagOf(wanted), f.get(wanted, part, place))
		f.printf("else at = declared::Get.Skip(b, at, stop, %d, %[1]d);\n}", wanted.Number)
		f.printf("if (at != stop) return declared::Get.Failed;")
	}
	f.printf("if (depth == declared::Get.MaxDepth) return declared::Get.Failed;\nint entry = at;\n%s key = %s;", key.name, key.zero)
	pass(field.Key(), "key")
	if !byValue {
		f.printf("var value = %s.Add(key);", name)
		pass(field.Value(), "value")
		return
	}
	f.printf("%s value = %s;", value.name, value.zero)
	pass(field.Value(), "value")
	f.printf("%s[key] = value;", name)
}

// getThen writes a block that reads a value into item, and then uses it.
func (f *csFile) getThen(field *schema.Field, from, start, then string) {
	v, _ := f.value(field)
	f.printf("{\n%s item = %s%s;\n%s\n%s\n}", v.name, start, v.zero, f.get(field, from, "item"), then)
}

// get gives the statement that reads one value into a place. It is read from "at, end, depth".
func (f *csFile) get(field *schema.Field, from, place string) string {
	v, byValue := f.value(field)
	if field.Message == nil {
		from, _, _ = strings.Cut(from, ", depth")
	}
	switch {
	case field.Type == protoreflect.EnumKind:
		return fmt.Sprintf("{ at = declared::Get.Int32(b, %s, out int number); %s = (%s)number; }", from, place, v.name)
	case !byValue:
	case field.Message != nil:
		place = "ref " + place
	default:
		place = "out " + csNumber(field, place)
	}
	return fmt.Sprintf("at = declared::Get.%s(b, %s, %s);", v.method, from, place)
}

// csTag gives the test that a tag is next.
func csTag(tag uint64) string {
	if tag >= 0x80 {
		return fmt.Sprintf("declared::Get.IsLong(b, at, end, %d)", tag)
	}
	return fmt.Sprintf("at < end && b[at] == %d", tag)
}
