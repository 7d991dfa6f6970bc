package vectors

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/rng"
)

const vectorFile = "testdata/vectors.txt"

func TestGo(t *testing.T) {
	for i, line := range readLines() {
		call, want, isVector := strings.Cut(line, " = ")
		if !isVector || strings.HasPrefix(line, "#") {
			continue
		}
		if got := evaluate(strings.Fields(call)); got != want {
			t.Errorf("%s:%d: %s = %s, want %s", vectorFile, i+1, call, got, want)
		}
	}
}

func TestGoOnARM64(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "vectors.test")
	run(t, "env", "GOARCH=arm64", "CGO_ENABLED=0", "go", "test", "-c", "-race=false", "-o", binary)
	if output := run(t, "qemu-aarch64", binary, "-test.v", "-test.run=^Test(ReplayIn)?Go$"); strings.Count(output, "PASS: Test") != 2 {
		t.Errorf("the vectors did not run:\n%s", output)
	}
}

func TestCSharp(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "vectors.exe")
	sources := must(filepath.Glob("../../../client/csharp/Douki/*.cs"))
	for _, source := range sources {
		must(os.Stat(source)) // Tells the test cache that the result depends on this file.
	}
	// A game may compile with overflow checks, and with an engine's old version of the language.
	flags := []string{"-checked+", "-langversion:6", "-warnaserror", "-out:" + binary, "testdata/Vectors.cs"}
	run(t, "mcs", append(flags, sources...)...)
	got, want := strings.Split(run(t, "mono", binary, vectorFile), "\n"), readLines()
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%s:%d: got %s, want %s", vectorFile, i+1, got[i], want[i])
		}
	}
}

func evaluate(words []string) string {
	switch name, args := words[0], words[1:]; name {
	case "parse":
		n, err := fixed.Parse(must(url.PathUnescape(args[0])))
		if err != nil {
			return "error"
		}
		return fmt.Sprint(int32(n))
	case "format":
		return numbers(args).n(0).String()
	case "commitment":
		return hex.EncodeToString(rng.Commitment(must(hex.DecodeString(args[0]))))
	case "drawn":
		a := numbers(args[1:])
		return fmt.Sprint(rng.Drawn(must(hex.DecodeString(args[0])), a.u(0), a.u(1)))
	case "sweep":
		return fmt.Sprint(sweep(functions[args[0]], numbers(args[1:])[0]))
	default:
		return strings.Trim(fmt.Sprint(functions[name](numbers(args))), "[]")
	}
}

func numbers(words []string) (a ints) {
	for _, word := range words {
		a = append(a, must(strconv.ParseInt(word, 10, 64)))
	}
	return a
}

func readLines() []string {
	return strings.Split(string(must(os.ReadFile(vectorFile))), "\n")
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v (make test installs the tools)\n%s", program, err, output)
	}
	return string(output)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
