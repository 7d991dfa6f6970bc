package e2e

import (
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
)

func TestDefaultClientsPlayThroughADeploy(t *testing.T) {
	t.Parallel()
	first := startServer(t, devserver.Options{})
	second := startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})
	users := []*client.Client{newUser(t, first.URL(), second.URL()), newUser(t, first.URL(), second.URL())}
	ref := create(t, users[0], `{"preset": "moba", "durable": true}`)
	table := &toyTable{t: t, began: time.Now(), stateBytes: 64}
	for _, user := range users {
		table.seat(join(t, user, ref, client.JoinOptions{}), client.RunnerOptions{})
	}
	table.playOn(10)

	t.Log("the match's node stops, and the other takes over")
	first.Shutdown()
	table.playOn(20)

	t.Log("the only node restarts")
	second.Shutdown()
	check(t, second.Restart(soon(t)))
	table.playOn(20)
}
