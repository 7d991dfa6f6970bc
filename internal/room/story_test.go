package room_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the stories' expected lines, to be read before they are committed")

// TestStories plays each file in testdata/stories. A line is a command of table.do, and the lines
// after it that start with "--" are everything that it makes the room say.
func TestStories(t *testing.T) {
	paths, err := filepath.Glob("testdata/stories/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stories: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
			got := play(t, want)
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o600); err != nil {
					t.Fatal(err)
				}
				return
			}
			got, want = append(got, "(the end)"), append(want, "(the end)")
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Fatalf("%s:%d:\n got: %s\nwant: %s", path, i+1, got[i], want[i])
				}
			}
		})
	}
}

func play(t *testing.T, lines []string) (told []string) {
	var match *table
	for _, line := range lines {
		if strings.HasPrefix(line, "--") {
			continue
		}
		told = append(told, line)
		switch command, rest, _ := strings.Cut(line, " "); command {
		case "", "#":
		case "match", "matched":
			match = newTable(t, rest, command == "matched")
		case "quietly":
			match.do(rest)
		default:
			for _, said := range match.do(line) {
				told = append(told, "-- "+said)
			}
		}
	}
	return told
}
