package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/douki/douki/internal/dev/crossplay"
	"github.com/douki/douki/internal/dev/devserver"
)

func TestMakeCrossplay(t *testing.T) {
	t.Parallel()
	first := startServer(t, devserver.Options{})
	second := startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})
	players, err := crossplay.Run(t.Context(), [2]*devserver.Server{first, second}, t.Output())
	check(t, err)
	check(t, crossplay.Check(players))

	// Each player's count of recruits was corrupted once, and each runner sent that state.
	declaration, err := filepath.Abs("../skirmish/game.proto")
	check(t, err)
	printed := mustRun(t, userCommand(t.TempDir(), buildCommandLine(t, "").binary, "desync", players[0].Key, "--schema", declaration, "--server", second.URL()))
	for slot := 1; slot <= 3; slot++ {
		if !regexp.MustCompile(fmt.Sprintf(`slot %d differs from slot \d\n(  units.*\n)*  recruits: \d+, not \d+\n`, slot)).MatchString(printed) {
			t.Errorf("slot %d is missing from:\n%s", slot, printed)
		}
	}
}
