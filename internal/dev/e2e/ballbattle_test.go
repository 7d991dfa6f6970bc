package e2e

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// TestBallbattle runs what `make ballbattle` does, with a shorter round.
func TestBallbattle(t *testing.T) {
	t.Parallel()
	bots := exec.CommandContext(t.Context(), "go", "run", "../../../examples/ballbattle/bots", "-seconds", "3")
	output, err := bots.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	rows := regexp.MustCompile(`(?m)^ +\d+  \w+ +(\d+)$`).FindAllSubmatch(output, -1)
	if len(rows) != 8 {
		t.Fatalf("the leaderboard has %d rows for 8 bots:\n%s", len(rows), output)
	}
	const startMass = 10
	if best, _ := strconv.Atoi(string(rows[0][1])); best <= startMass {
		t.Errorf("no bot grew:\n%s", output)
	}
}
