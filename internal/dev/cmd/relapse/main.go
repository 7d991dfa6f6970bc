// Relapse shows that the simulator catches faults. It puts each of some mended ones back, through `go test -overlay`,
// and fails unless the expected check does. No file of the checkout changes.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/douki/douki/internal/dev/devserver"
)

// A relapse replaces the one place in a file that has some text.
type relapse struct {
	fault             string
	file, text, wrong string
	check             string
}

var relapses = []relapse{
	{
		"play goes on over the turns that a failover took",
		"internal/store/heal.go", "turns := w.turnsAfter(row.Turn)", "turns := w.turnsAfter(w.savedTurn)", "whole turns",
	},
	{
		"a zone saves its ground, though the database has lost a traveller's arrival",
		"internal/store/portion.go", "s.entries[:i+1], true", "s.entries[:i+1], false", "gold",
	},
	{
		"a match that has ended is forgotten, so a failover lets it end again",
		"internal/store/past.go", "if e.Released && (w.abandoned ||", "if e.Released && (e.Ending != nil && w.zone == \"\" || w.abandoned ||", "one ending",
	},
}

func main() {
	log.SetFlags(0)
	root, err := devserver.Root()
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range relapses {
		caught, err := r.try(root)
		if err != nil {
			log.Fatalf("If %s: %v", r.fault, err)
		}
		log.Printf("If %s:\n    %s", r.fault, caught)
	}
}

func (r relapse) source(root string) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, r.file))
	if count := strings.Count(string(source), r.text); err == nil && count != 1 {
		err = fmt.Errorf("%s has %q %d times, and not once", r.file, r.text, count)
	}
	return strings.Replace(string(source), r.text, r.wrong, 1), err
}

// try gives the simulator's complaint.
func (r relapse) try(root string) (string, error) {
	source, err := r.source(root)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "douki-relapse-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(root, r.file): changed}}) // Strings cannot fail.
	if err := errors.Join(os.WriteFile(changed, []byte(source), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return "", err
	}
	test := exec.Command("go", "test", "-overlay", overlay, "./internal/dev/sim/cluster", "-run", "TestZones", "-seeds", "30")
	test.Dir = root
	output, _ := test.CombinedOutput() // It should fail.
	caught := regexp.MustCompile(`\d (`+r.check+`): .*`).FindAll(output, -1)
	if len(caught) == 0 {
		return "", fmt.Errorf("the check %q did not fail:\n%s", r.check, output)
	}
	return fmt.Sprintf("%d of 30 seeds fail, such as with %s", len(caught), caught[0][2:]), nil
}
