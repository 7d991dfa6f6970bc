package generate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/generate/sample/generated"
	"github.com/douki/douki/internal/schema/compile"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func generateFrom(t testing.TB, source []byte, language generate.Language) ([]byte, error) {
	t.Helper()
	s, err := compile.File("game.proto", source)
	if err != nil {
		t.Fatal(err)
	}
	return language.Write(s)
}

func writeSample(t testing.TB, dir string, language generate.Language) (path string) {
	text, err := generateFrom(t, read(t, "sample/game.proto"), language)
	if err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(dir, language.File)
	write(t, path, text)
	return path
}

func TestTheCommittedSampleIsCurrent(t *testing.T) {
	if !bytes.Equal(read(t, writeSample(t, t.TempDir(), generate.Languages[0])), read(t, "sample/generated/game.go")) {
		t.Error("run make generate")
	}
}

func TestANameThatCannotWorkIsRefusedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		language int
		source   string
		want     string
	}{
		{0, "message A { message B {} }\nmessage AB {}", "AB and A.B would both be AB in Go"},
		{0, "message StanceIdle {}\nenum Stance { IDLE = 0; }", "IDLE and StanceIdle would both be StanceIdle in Go"},
		{0, "message A { int32 user_id = 1;\nint32 userID = 2; }", "would both be UserID in Go"},
		{1, "message hero {}\nmessage Hero {}", "would both be Hero in TypeScript"},
		{1, "message A {} service S { rpc go(A) returns (A);\nrpc Go(A) returns (A); }", "would both be go in TypeScript"},
		{2, "message A { optional bytes skin = 1;\nbool has_skin = 2; }", "would both be HasSkin in C#"},
		{2, "import 'google/protobuf/empty.proto';\nmessage Empty { google.protobuf.Empty a = 1; }", "would both be Empty in C#"},
		{2, "message A {\nmap<bool, int32> sides = 1; }", "A.sides has bool keys"},
	} {
		_, err := generateFrom(t, []byte("syntax = 'proto3';\n"+c.source), generate.Languages[c.language])
		if err == nil || !strings.HasPrefix(err.Error(), ":3:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, and not %q at line 3", c.source, err, c.want)
		}
	}
}

func TestTheFileNamesItsPackages(t *testing.T) {
	source := []byte(`syntax = "proto3"; option go_package = "example.com/cave/types"; option csharp_namespace = "Cave.Types"; message A {}`)
	for language, want := range map[int]string{0: "\npackage types\n", 2: "\nnamespace Cave.Types\n"} {
		if text, err := generateFrom(t, source, generate.Languages[language]); err != nil || !bytes.Contains(text, []byte(want)) {
			t.Errorf("%q is missing (%v) from\n%s", want, err, text)
		}
	}
}

func TestGoAppendsWithoutAllocating(t *testing.T) {
	hero := generated.Hero{Health: 5, Bag: make([]generated.HeroItem, 3), History: make([]float32, 100)}
	hero.Worn.At("head").Name = "a hat"
	buffer := make([]byte, 0, 1024)
	if count := testing.AllocsPerRun(10, func() { buffer = hero.Append(buffer[:0]) }); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

func FuzzGenerate(f *testing.F) {
	f.Add(read(f, "sample/game.proto"))
	f.Fuzz(func(t *testing.T, source []byte) {
		s, err := compile.File("game.proto", source)
		if err != nil {
			return
		}
		for _, language := range generate.Languages {
			if _, err := language.Write(s); err != nil && !strings.HasPrefix(err.Error(), ":") {
				t.Errorf("an error has no line: %v", err)
			}
		}
	})
}
