package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// The README shows this file whole; a test of the manual holds the two equal.
func TestTheReadmesSnippetPlaysWithTheStockSDK(t *testing.T) {
	snippet, err := os.ReadFile("../../../examples/stock-sdk/join.mjs")
	check(t, err)
	modules, err := filepath.Abs("../../../client/js/node_modules")
	check(t, err)
	dir := t.TempDir()
	check(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	script := strings.Replace(string(snippet), "7350", strconv.Itoa(sharedServer(t).Port()), 1)
	check(t, os.WriteFile(filepath.Join(dir, "join.mjs"), []byte(script), 0o600))

	node := startJob(t, userCommand(dir, "node", "--experimental-websocket", "--import", "data:text/javascript,globalThis.window=globalThis", "join.mjs"))
	eventually(t, "the snippet prints the seed and its own op", func() bool {
		if node.ended() {
			t.Fatalf("the snippet stopped:\n%s", node.printed())
		}
		return strings.Contains(node.printed(), "seed ") && strings.Contains(node.printed(), "'jump'")
	})
}
