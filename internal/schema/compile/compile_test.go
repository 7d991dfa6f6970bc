package compile_test

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
)

func sample(t testing.TB) []byte {
	source, err := os.ReadFile("../testdata/game.proto")
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestTheDescriptorHoldsTheWholeModel(t *testing.T) {
	compiled, err := compile.File("game.proto", sample(t))
	if err != nil {
		t.Fatal(err)
	}
	s, err := schema.Load(compiled.Descriptor)
	if err != nil {
		t.Fatal(err)
	}
	hero := s.Kinds[0]
	for what, holds := range map[string]bool{
		"kinds":    hero.Name == "Hero" && hero.Radius == 16 && s.Kinds[1].Name == "Slime",
		"seen_by":  hero.Field(1).SeenBy == schema.Everyone && hero.Field(2).SeenBy == schema.Owner && hero.Field(3).SeenBy == schema.Server,
		"writers":  hero.Field(4).ClientWrites && !hero.Field(1).ClientWrites,
		"roles":    s.Match.Name == "Cave" && s.Lockstep.Name == "Battle" && s.Ops[1].Name == "March" && s.Message("Roar").IsEvent,
		"commands": s.Command("Attack").Cooldown == 500*time.Millisecond && s.Command("Rest").Reply.Name == "google.protobuf.Empty",
		"exact":    s.Message("Unit").Exact && s.Message("douki.Vec").Field(1).Fixed && !hero.Exact,
		"stable":   bytes.Equal(s.Descriptor, compiled.Descriptor),
	} {
		if !holds {
			t.Errorf("the model has lost its %s", what)
		}
	}
}

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	source := sample(t)
	clean, _ := compile.File("game.proto", source)
	windows := bytes.ReplaceAll(source, []byte("\n"), []byte("\r\n"))
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(source)
	for name, saved := range map[string][]byte{
		"CRLF": windows, "BOM": append([]byte("\xef\xbb\xbf"), source...), "UTF-16 LE": little, "UTF-16 BE": big,
		"a comment in Latin-1": append([]byte("// caf\xe9\n\n"), source...),
	} {
		if s, err := compile.File("my game/the.proto", saved); err != nil || !bytes.Equal(s.Descriptor, clean.Descriptor) {
			t.Errorf("%s gives another schema, or the error %v", name, err)
		}
	}
}

func TestAMistakeNamesItsFileAndLine(t *testing.T) {
	const head = "syntax = \"proto3\";\nimport \"douki/game.proto\";\nmessage A { option (douki.kind) = 0; }\n"
	for line, want := range map[string]string{
		`message B { int32 a = 1 }`:                                                    "expecting ';'",
		`message B { Nope a = 1; }`:                                                    "unknown type Nope",
		`message B { option (douki.knd) = 1; }`:                                        "douki.knd",
		`import "items.proto";`:                                                        `cannot import "items.proto"`,
		`import "google/protobuf/any.proto";`:                                          "a game is one file",
		`message B { option (douki.kind) = 0; }`:                                       "B cannot be kind 0, since A is",
		`message B { option (douki.radius) = 3; }`:                                     "needs option (douki.kind)",
		`message B { option (douki.op) = 0; }`:                                         "number ops from 1",
		`message B { oneof c { int32 a = 1; } }`:                                       "B.a is in a oneof",
		`message B { B b = 1; }`:                                                       "B.b holds itself",
		`message B { int64 a = 1 [(douki.fixed) = true]; }`:                            "B.a is fixed",
		`message B { int32 a = 1 [(douki.written_by) = OWNER]; }`:                      "must be a field of kind 0",
		`message B { int32 a = 1 [(douki.written_by) = EVERYONE]; }`:                   "use OWNER or SERVER",
		`message B { option (douki.lockstep) = true; map<int32, float> a = 1; }`:       "B.a is a float",
		`message B { option (douki.op) = 1; int32 a = 1 [(douki.seen_by) = SERVER]; }`: "B.a cannot be hidden",
		`service S { rpc Go(stream A) returns (A); }`:                                  "cannot stream",
		`service S { rpc Go(A) returns (A); } service T { rpc Go(A) returns (A); }`:    "two commands are called Go",
	} {
		_, err := compile.File("cave/game.proto", []byte(head+line))
		if err == nil || !strings.HasPrefix(err.Error(), "cave/game.proto:4:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, not line 4 and %q", line, err, want)
		}
	}
	if _, err := compile.File("game.proto", nil); err == nil || !strings.Contains(err.Error(), "proto3") {
		t.Errorf("an empty file gave %v", err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample(f))
	placed := regexp.MustCompile(`^game\.proto:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, source []byte) {
		s, err := compile.File("game.proto", source)
		if err == nil {
			_, err = schema.Load(s.Descriptor)
		} else if placed.MatchString(err.Error()) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
