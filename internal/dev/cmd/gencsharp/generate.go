package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
	"github.com/douki/douki/wire"
)

// renamed has the fields that would be named as their class is, which C# forbids.
var renamed = map[protoreflect.FullName]string{"douki.v1.Turn.turn": "Number", "douki.v1.Turns.turns": "Items", "douki.v1.Frames.frames": "Items"}

// messages gives the classes that a game's messages would have, and then what only the protocol's need: op codes and JSON.
func messages() ([]byte, error) {
	proto, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	s, err := compile.File(source, proto)
	if err != nil {
		return nil, err
	}
	classes, err := generate.CSharp(s, generate.CSharpOptions{Protocol: true, Renamed: renamed})
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(bytes.TrimSuffix(classes, []byte("}\n")))
	for _, m := range s.Messages {
		fmt.Fprintf(out, "\n    partial class %s : IMessage\n    {\n        public int ClientOp => %d;\n\n", m.Name, clientOp(m))
		fmt.Fprintf(out, "        internal %s Read(Json json)\n        {\n", m.Name)
		for _, field := range m.Fields {
			fmt.Fprintf(out, "            %s\n", fromJSON(field))
		}
		out.WriteString("            return this;\n        }\n    }\n")
	}
	writeOps(out, s)
	out.WriteString("}\n")
	return out.Bytes(), nil
}

// fromJSON reads a field from protobuf's JSON form, in which replays come.
func fromJSON(field *schema.Field) string {
	value := map[protoreflect.Kind]string{
		protoreflect.Uint32Kind: "AsUInt32()", protoreflect.Int32Kind: "AsInt32()", protoreflect.Sint32Kind: "AsInt32()",
		protoreflect.BoolKind: "AsBool()", protoreflect.StringKind: "AsString()", protoreflect.DoubleKind: "AsDouble()",
	}[field.Type]
	text := "@ = #." + value + ";"
	switch isBytes := field.Type == protoreflect.BytesKind; {
	case field.Repeated && isBytes:
		text = "foreach (var item in #.Items) @.Add().Set(item.AsBytes());"
	case field.Repeated && field.Message != nil:
		text = "foreach (var item in #.Items) @.Add().Read(item);"
	case field.Repeated:
		text = "foreach (var item in #.Items) @.Add(item." + value + ");"
	case field.Optional && field.Message != nil:
		text = "if (!#.IsNull) @.Set().Read(#);"
	case field.Message != nil:
		text = "@.Read(#);"
	case isBytes && field.Optional:
		text = "if (Has@ = !#.IsNull) @.Set(#.AsBytes());"
	case isBytes:
		text = "@.Set(#.AsBytes());"
	case field.Optional:
		text = "if (!#.IsNull) " + text
	}
	name := field.Desc.JSONName()
	name = cmp.Or(renamed[field.Desc.FullName()], strings.ToUpper(name[:1])+name[1:])
	return strings.NewReplacer("@", name, "#", fmt.Sprintf("json[%q]", field.Name)).Replace(text)
}

func clientOp(m *schema.Message) wire.Op {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(m.Desc.FullName())
	if err != nil {
		panic(err)
	}
	op, _ := wire.ClientOp(kind.New().Interface())
	return op
}

// writeOps writes the op codes, and the table of the server's messages.
func writeOps(out *bytes.Buffer, s *schema.Schema) {
	constant := func(name string, op wire.Op) { fmt.Fprintf(out, "        public const int %s = %d;\n", name, op) }
	out.WriteString("\n    internal static class Op\n    {\n")
	for _, m := range s.Messages {
		if op := clientOp(m); op != 0 {
			constant(m.Name, op)
		}
	}
	constant("ClientTunnel", wire.OpClientTunnel)
	constant("ServerTunnel", wire.OpServerTunnel)
	var cases string
	for op := range wire.Op(math.MaxUint8) {
		message := wire.NewServerMessage(op)
		if message == nil {
			continue
		}
		class := string(message.ProtoReflect().Descriptor().Name())
		name := class
		if _, both := wire.ClientOp(message); both {
			name = "Server" + class
		}
		constant(name, op)
		cases += fmt.Sprintf("                case %s: return new Wire.%s();\n", name, class)
	}
	fmt.Fprintf(out, `
        /// <summary>An empty message for an op code that the server sends, or null if it holds none.</summary>
        public static IMessage NewServerMessage(int op)
        {
            switch (op)
            {
%s                default: return null;
            }
        }
    }
`, cases)
}
