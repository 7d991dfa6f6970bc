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
	table.players[1].game.Corrupt()
	table.playUntil("the server has both states", func() bool {
		return strings.Contains(server.Log(), "douki desync "+ref.Key)
	})
	douki.expect(0, "slot 2 differs from slot 1\n  byte ", "desync", ref.Key)
}
