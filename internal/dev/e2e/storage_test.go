package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// This server has a database of its own, because it sweeps away every match that has ended.
func TestAServerWithLittleStorage(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{Env: map[string]string{"DOUKI_MAX_LOG_MB": "1", "DOUKI_REPLAY_RETENTION": "5s"}})
	user := newUser(t, server.URL())

	t.Run("a full log ends its match, whose whole replay expires", func(t *testing.T) {
		ref := create(t, user, `{"preset": "rts", "tick_rate": 60, "min_players": 8}`)
		for range 7 {
			go fillLog(join(t, newUser(t, server.URL()), ref, stay))
		}
		turns, end := fillLog(join(t, user, ref, stay))
		if end.GetReason() != wire.EndLimit {
			t.Fatalf("after %d turns the match ended with %v", len(turns), end)
		}
		var replayed []*wire.Turn
		for page, err := range user.ReplayPages(soon(t), ref.Key) {
			check(t, err)
			replayed = append(replayed, page.Turns...)
		}
		wantSameTurns(t, replayed, turns)
		eventually(t, "the replay has expired", func() bool {
			status, _ := serverRPC(t, server, "douki_replay", keyPayload(ref))
			return status == http.StatusNotFound
		})
	})

	t.Run("a stopping server takes no new match while it waits for its database", func(t *testing.T) {
		match := join(t, user, create(t, user, plainConfig), stay)
		awaitTurn(t, match, 2)
		server.Postgres().Stop()
		check(t, syscall.Kill(server.PID(), syscall.SIGTERM))
		eventually(t, "creating is refused", func() bool {
			_, err := user.Create(soon(t), `{"preset": "fps"}`)
			return err != nil
		})
		wantStatus(t, user, "douki_find", `{}`, http.StatusServiceUnavailable, "no new matches")
	})
}

// fillLog sends a kilobyte a turn, and an empty input wherever that is refused, until the match ends.
func fillLog(match *client.Match) (turns []*wire.Turn, end *wire.End) {
	ops := [][]byte{make([]byte, 1015)}
	for event := range match.Events() {
		switch event := event.(type) {
		case *wire.Start:
			_ = match.Send(&wire.Input{Turn: 1, Ops: ops})
		case *wire.Turn:
			turns = append(turns, event)
			_ = match.Send(&wire.Input{Turn: event.Turn + 1, Ops: ops})
		case *wire.Refusal:
			_ = match.Send(&wire.Input{Turn: event.Turn})
		case *wire.End:
			return turns, event
		}
	}
	return turns, nil
}
