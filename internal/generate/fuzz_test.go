package generate_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// converse starts an echo, and gives a function that puts one question to it.
func converse(f *testing.F, echo *exec.Cmd) func(t *testing.T, question string) string {
	questions, _ := echo.StdinPipe() // Either fails only for want of a pipe, as Start then does.
	answers, _ := echo.StdoutPipe()
	echo.Stderr = os.Stderr
	if err := echo.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _, _ = questions.Close(), echo.Wait() })
	lines := bufio.NewReader(answers)
	return func(t *testing.T, question string) string {
		_, _ = fmt.Fprintln(questions, question) // If it has died, the read says so.
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("%s died of %s: %v", echo.Args[0], question, err)
		}
		return strings.TrimSpace(line)
	}
}

// FuzzOtherLanguages gives each input to the decoders of TypeScript and C#, as a state, an op and a delta. They must answer as Go does.
func FuzzOtherLanguages(f *testing.F) {
	var all struct {
		Deltas, Malformed []struct{ Old, Delta string }
	}
	if err := json.Unmarshal(read(f, "../schema/testdata/vectors.json"), &all); err != nil {
		f.Fatal(err)
	}
	// A client's old state is one that it has checked, so only the delta is fuzzed.
	var olds []string
	for i, v := range append(all.Deltas, all.Malformed...) {
		olds = append(olds, toHex(unhex(v.Old)))
		f.Add(unhex(v.Delta), uint(i))
	}
	questions, _ := vectors(f)
	for _, question := range questions {
		f.Add(unhex(strings.Fields(question)[1]), uint(0))
	}
	echoes := map[string]func(*testing.T, string) string{"TypeScript": converse(f, typeScriptEcho(f)), "C#": converse(f, cSharpEcho(f))}
	f.Fuzz(func(t *testing.T, data []byte, old uint) {
		for language, ask := range echoes {
			for _, kind := range []string{"Battle", "op", "delta " + olds[old%uint(len(olds))]} {
				question := kind + " " + toHex(data)
				if got, want := ask(t, question), answer(question); got != want {
					t.Fatalf("to %s\n%s answers %s\nand Go %s", question, language, got, want)
				}
			}
			// A world's state may hold a NaN, or in Go any text, so here it is enough that the decoder survives.
			ask(t, "Map "+toHex(data))
		}
	})
}
