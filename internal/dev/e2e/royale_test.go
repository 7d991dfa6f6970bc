package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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
	checkWhoGetsOwnFields(t, server, user, ref)
}

// checkWhoGetsOwnFields takes the player of slot 1. Each fighter has medkits that only its owner sees.
func checkWhoGetsOwnFields(t *testing.T, server *devserver.Server, player *client.Client, ref client.Ref) {
	owners := func(frames []*wire.Frame) string {
		slots := map[uint32]bool{}
		for _, frame := range frames {
			for _, sight := range frame.Sights {
				if sight.PrivateState != nil {
					slots[sight.Slot] = true
				}
			}
		}
		return fmt.Sprint(slices.Sorted(maps.Keys(slots)))
	}
	token, err := player.Share(soon(t), ref.Key)
	check(t, err)
	own, err := player.Recording(soon(t), ref.Key, "")
	check(t, err)
	shared, err := newUser(t, server.URL()).Recording(soon(t), ref.Key, token)
	check(t, err)
	var operators wire.Frames
	_, page := serverRPC(t, server, "douki_replay", `{"form": "frames", "key": "`+ref.Key+`"}`)
	check(t, wire.JSON.Unmarshal([]byte(page), &operators))
	if got := owners(own.Frames) + owners(shared.Frames) + owners(operators.Frames); got != "[1][][1 2 3 4 5 6]" {
		t.Errorf("the player, a stranger and the operator get the own fields of %s", got)
	}
	if _, page = serverRPC(t, server, "douki_replay", keyPayload(ref)); !strings.Contains(page, `"health":100`) || regexp.MustCompile("medkits|loaded_at").MatchString(page) {
		t.Errorf("the plain Worlds lack a public field, or have a hidden one: %.600s", page)
	}
}
