package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

func featuresOf(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p;"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return features(pkg)
}

func TestOnlyWhatCouldBreakAUserIsABreak(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) {}", "func F(b int) {}; func G() {}", false},
		{"type T struct{ A int }", "type T struct{ A, B, c int }; func (T) M() {}", false},
		{"func f() {}", "", false},
		{"func F() {}", "", true},
		{"func F(int) {}", "func F(int, ...int) {}", true},
		{"func F[E any]() {}", "func F[E comparable]() {}", true},
		{"const C = 1", "const C = 2", true},
		{"var V int", "var V uint", true},
		{"type T struct{ A int }", "type T struct{ A uint }", true},
		{"type T struct{}", "type T struct{ a []int }", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type t struct{ A int }; type T = t", "type t struct{}; type T = t", true},
	} {
		if broken := missing(featuresOf(t, c.before), featuresOf(t, c.after)); (len(broken) > 0) != c.breaks {
			t.Errorf("%q to %q: broke %q", c.before, c.after, broken)
		}
	}
}
