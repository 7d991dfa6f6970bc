package wire

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
)

// opsIn finds each "code Message" pair of a file.
func opsIn(t *testing.T, path string, patterns ...string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var ops []string
	for _, pattern := range patterns {
		for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			ops = append(ops, found[1]+" "+found[2])
		}
	}
	return slices.Sorted(slices.Values(ops))
}

func TestTheTablesOfOpCodesAgreeWithTheSchema(t *testing.T) {
	const toMessage = `.*\n(?://.*\n)*message (\w+)`
	schema := opsIn(t, "douki.proto", `// Op code (\d+)`+toMessage, `(\d+) from the server`+toMessage)

	all := maps.Clone(fromClient)
	maps.Copy(all, fromServer)
	var inGo []string
	for op, message := range all {
		inGo = append(inGo, fmt.Sprintf("%d %s", op, proto.MessageName(message).Name()))
	}
	if slices.Sort(inGo); !slices.Equal(inGo, schema) {
		t.Errorf("Go has\n%q, and the schema\n%q", inGo, schema)
	}

	inTypeScript := opsIn(t, "../client/js/src/wire/messages.ts", `op: (\d+), schema: wire\.(\w+)Schema`)
	withoutUDP := slices.DeleteFunc(schema, func(op string) bool { return op == "121 Ticket" })
	if !slices.Equal(inTypeScript, withoutUDP) {
		t.Errorf("TypeScript has\n%q, and the schema\n%q", inTypeScript, withoutUDP)
	}
}

func TestAMessageAndItsOpCodeFindEachOther(t *testing.T) {
	if op, ok := ClientOp(&Snapshot{}); !ok || op != OpSnapshot {
		t.Errorf("a client's Snapshot has op code %d, %v", op, ok)
	}
	for _, message := range []proto.Message{nil, &World{}} {
		if _, ok := ClientOp(message); ok {
			t.Errorf("a client may send %T", message)
		}
	}
	if _, ok := NewServerMessage(OpServerSnapshot).(*Snapshot); !ok || NewServerMessage(OpInput) != nil || NewServerMessage(OpServerTunnel) != nil {
		t.Error("the server's op codes hold the wrong messages")
	}
}
