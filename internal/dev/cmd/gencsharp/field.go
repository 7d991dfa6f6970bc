package main

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// renamed has the fields that would be named as their class is, which C# forbids.
var renamed = map[protoreflect.FullName]string{"douki.v1.Turn.turn": "Number", "douki.v1.Turns.turns": "Items"}

// scalar is a type that a field holds by value. Reader and Writer have a method of its name.
type scalar struct{ csharp, method, zero string }

var scalars = map[protoreflect.Kind]scalar{
	protoreflect.Uint32Kind: {"uint", "UInt32", "0"},
	protoreflect.Int32Kind:  {"int", "Int32", "0"},
	protoreflect.Sint32Kind: {"int", "SInt32", "0"},
	protoreflect.BoolKind:   {"bool", "Bool", "false"},
	protoreflect.StringKind: {"string", "String", `""`},
}

// code is a field's part in each member of its class. In it, @ is the field's name, # its tag, and $ its tag when it has a length.
type code struct{ declare, clear, copy, write, read string }

func codeOf(field protoreflect.FieldDescriptor) code {
	c := template(field)
	kind := protowire.VarintType
	if k := field.Kind(); k == protoreflect.StringKind || k == protoreflect.BytesKind || k == protoreflect.MessageKind {
		kind = protowire.BytesType
	}
	fill := strings.NewReplacer("@", nameOf(field),
		"#", fmt.Sprint(protowire.EncodeTag(field.Number(), kind)),
		"$", fmt.Sprint(protowire.EncodeTag(field.Number(), protowire.BytesType))).Replace
	return code{fill(c.declare), fill(c.clear), fill(c.copy), fill(c.write), fill(c.read)}
}

func template(field protoreflect.FieldDescriptor) code {
	s, isScalar := scalars[field.Kind()]
	isBytes := field.Kind() == protoreflect.BytesKind
	switch {
	case field.IsList() && field.Kind() == protoreflect.MessageKind:
		return repeated(string(field.Message().Name()), "Message", "r.Message(@.Add())")
	case field.IsList() && isBytes:
		return repeated("Bytes", "Bytes", "r.Bytes(@.Add())")
	case field.IsList() && field.Kind() == protoreflect.Uint32Kind:
		return code{
			"public readonly List<uint> @ = new List<uint>();", "@.Clear();", "Lists.Copy(other.@, @);",
			"Writer.Packed(to, $, @);", "case #: @.Add(r.UInt32()); break;\ncase $: r.Packed(@); break;",
		}
	case field.IsList():
	case isBytes && field.HasPresence():
		return code{
			"public readonly Bytes @ = new Bytes();\n/// <summary>Whether <see cref=\"@\"/> is present, even if empty.</summary>\npublic bool Has@;",
			"@.Clear();\nHas@ = false;", "@.CopyFrom(other.@);\nHas@ = other.Has@;",
			"if (Has@) Writer.Bytes(to, #, @);", "case #: r.Bytes(@); Has@ = true; break;",
		}
	case isBytes:
		return code{
			"public readonly Bytes @ = new Bytes();", "@.Clear();", "@.CopyFrom(other.@);",
			"if (@.Length != 0) Writer.Bytes(to, #, @);", "case #: r.Bytes(@); break;",
		}
	case isScalar:
		return single(s, field.HasPresence())
	}
	panic("no C# for the type of " + field.FullName())
}

func repeated(element, method, read string) code {
	return code{
		fmt.Sprintf("public readonly Repeated<%[1]s> @ = new Repeated<%[1]s>(() => new %[1]s());", element),
		"@.Clear();", "@.CopyFrom(other.@);",
		"foreach (var item in @) Writer." + method + "(to, #, item);", "case #: " + read + "; break;",
	}
}

func single(s scalar, optional bool) code {
	c := code{
		"public " + s.csharp + " @;", "@ = " + s.zero + ";", "@ = other.@;",
		"if (@ != " + s.zero + ") Writer." + s.method + "(to, #, @);", "case #: @ = r." + s.method + "(); break;",
	}
	switch {
	case optional:
		c.declare, c.clear = "public "+s.csharp+"? @;", "@ = null;"
		c.write = "if (@.HasValue) Writer." + s.method + "(to, #, @.Value);"
	case s.csharp == "string":
		c.declare, c.write = `public string @ = "";`, "if (!string.IsNullOrEmpty(@)) Writer.String(to, #, @);"
	}
	return c
}

// fromJSON reads a field from protobuf's JSON form, in which replays come.
func fromJSON(field protoreflect.FieldDescriptor) string {
	method := scalars[field.Kind()].method
	if field.Kind() == protoreflect.Sint32Kind {
		method = "Int32"
	}
	text := "@ = #.As" + method + "();"
	switch isBytes := field.Kind() == protoreflect.BytesKind; {
	case field.IsList() && isBytes:
		text = "foreach (var item in #.Items) @.Add().Set(item.AsBytes());"
	case field.IsList() && field.Kind() == protoreflect.MessageKind:
		text = "foreach (var item in #.Items) @.Add().Read(item);"
	case field.IsList():
		text = "foreach (var item in #.Items) @.Add(item.AsUInt32());"
	case isBytes && field.HasPresence():
		text = "@.Set(#.AsBytes());\nHas@ = !#.IsNull;"
	case isBytes:
		text = "@.Set(#.AsBytes());"
	case field.HasPresence():
		text = "if (!#.IsNull) " + text
	}
	return strings.NewReplacer("@", nameOf(field), "#", fmt.Sprintf("json[%q]", field.Name())).Replace(text)
}

func nameOf(field protoreflect.FieldDescriptor) string {
	if name, is := renamed[field.FullName()]; is {
		return name
	}
	return strings.ToUpper(field.JSONName()[:1]) + field.JSONName()[1:]
}
