package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func TestRoyale(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../../../examples/royale")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{example}, Env: map[string]string{
		"DOUKI_PRESETS": example + "/presets.yml", "DOUKI_MAPS": example + "/maps", "DOUKI_CLIENT_CONFIG": "presets",
	}})
	user := newUser(t, server.URL())
	ref, err := user.Find(t.Context(), `{"preset": "royale"}`)
	check(t, err)
	player := join(t, user, ref, client.JoinOptions{})
	spectator := join(t, newUser(t, server.URL()), ref, client.JoinOptions{Spectator: true})
	check(t, spectator.Send(&wire.Follow{Slot: 3}))

	// A client whose events go unread for a whole match stops answering Nakama's pings.
	var reading sync.WaitGroup
	defer reading.Wait()
	for name, m := range map[string]*client.Match{"player": player, "spectator": spectator} {
		reading.Go(func() {
			var worlds, private, feed int
			for event := range m.Events() {
				switch e := event.(type) {
				case *wire.World:
					worlds, private = worlds+1, private+len(e.PrivateState)
				case *wire.Event:
					feed++
				}
			}
			if worlds < 10 || feed < 4 || (private > 0) != (m == player) {
				t.Errorf("the %s got %d Worlds, %d lines of the feed and %d private bytes", name, worlds, feed, private)
			}
		})
	}

	output, err := exec.CommandContext(t.Context(), "go", "run", example+"/bots", "-server", server.URL(), "-bots", "5").CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?s)\w fell to \w{10}\n.*finished: team \d wins`).Match(output) {
		player.Close()
		spectator.Close()
		t.Fatalf("%v:\n%s", err, output)
	}
}
