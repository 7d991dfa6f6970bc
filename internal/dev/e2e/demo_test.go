package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
)

func TestTheDemoPlaysToEqualChecksums(t *testing.T) {
	t.Parallel()
	root, err := devserver.Root()
	check(t, err)
	demo := exec.CommandContext(t.Context(), "make", "-C", root, "demo")
	demo.Env = append(os.Environ(), "PORT=", "DATA="+t.TempDir(), "DATABASE_URL="+sharedServer(t).DatabaseURL())
	output, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, line := range []string{`seed \d+`, `turn \d+: bot \d \[`, `enter: `, `leave: `, `bot 3: checksum [0-9a-f]{8}`, `All checksums agree`} {
		if !regexp.MustCompile(line).Match(output) {
			t.Errorf("no line has %s:\n%s", line, output)
		}
	}
}
