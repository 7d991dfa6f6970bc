package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestGenerate(t *testing.T) {
	t.Chdir(t.TempDir())
	save := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantFiles := func(folder string, want ...string) {
		t.Helper()
		if got, _ := filepath.Glob(folder + "/*"); !slices.Equal(got, want) {
			t.Errorf("the files are %v, not %v", got, want)
		}
	}
	douki("", "generate").expect(t, exitTrouble, "", "game.proto")
	save("game.proto", "\ufeffsyntax = \"proto3\";\r\nmessage hero {}\r\nmessage Hero {}\r\n")
	douki("", "generate").expect(t, exitNo, "", "game.proto:3:1: Hero and hero would both be Hero")
	wantFiles("generated")

	save("game.proto", `syntax = "proto3"; message Hero {}`)
	douki("", "generate").expect(t, 0, "", "")
	wantFiles("generated", "generated/Game.cs", "generated/game.go", "generated/game.ts")
	douki("", "generate", "--out", "web", "--language", "typescript").expect(t, 0, "", "")
	douki("", "generate", "--out", "web").expect(t, 0, "", "")
	wantFiles("web", "web/game.ts")
	douki("", "generate", "--language", "rust").expect(t, exitTrouble, "", "csharp")

	save("web/game.ts", "// My own.")
	douki("", "generate", "--out", "web").expect(t, exitTrouble, "", "was not written by douki generate")
}
