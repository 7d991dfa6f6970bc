package e2e

import (
	"strings"
	"testing"
)

func TestTheCommandLineShowsWhereARunnerDiverged(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	douki := buildCommandLine(t, server.URL())
	table, ref, _ := newToyTable(t, `{"preset": "moba", "min_players": 3}`, 5000, server.URL())
	table.playOn(5)
	// Playing it again gives the same wrong state, so only the others' can show the fault.
	table.players[1].game.Faulty = true
	table.playUntil("the server has both states", func() bool {
		return strings.Contains(server.Log(), "douki desync "+ref.Key)
	})
	douki.expect(0, "slot 2 differs from slot 1\n  byte ", "desync", ref.Key)
}
