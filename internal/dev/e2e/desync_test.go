package e2e

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/client"
)

func TestAWorkerSendsItsStateOfADesync(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	douki := buildCommandLine(t, server.URL())
	for language, startWorker := range workers {
		t.Run(language, func(t *testing.T) {
			name, user := strings.ToLower(rand.Text()), newUser(t, server.URL())
			startWorker(t, server, name)
			ref := create(t, user, fmt.Sprintf(`{"preset": "moba", "min_players": 1, "referee": %q}`, name))
			table := &toyTable{t: t, began: time.Now()}
			player := table.seat(join(t, user, ref, client.JoinOptions{}), client.RunnerOptions{})
			table.playOn(30)
			player.game.Faulty = true
			table.playUntil("the player is named", func() bool { return len(player.desyncs) > 0 })
			var printed []byte
			table.playUntil("the server has both states", func() bool {
				var err error
				printed, err = exec.CommandContext(soon(t), douki.binary, "desync", ref.Key, "--server", server.URL()).Output()
				return err == nil
			})
			if !strings.Contains(string(printed), "slot 1 differs from the referee\n  byte ") {
				t.Errorf("it printed %s", printed)
			}
		})
	}
}
