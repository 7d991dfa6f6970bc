package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const (
	plainConfig   = `{"world": null, "tick_rate": 30}`
	durableConfig = `{"world": null, "tick_rate": 30, "durable": true}`
)

// stay keeps the client from hiding what the server does.
var stay = client.JoinOptions{NoReconnect: true, Silence: time.Minute}

// untilEnd returns the remaining turns and End. The client gives an End that asks for a resume as a Status, and so nil here.
func untilEnd(t *testing.T, match *client.Match) (turns []*wire.Turn, end *wire.End) {
	t.Helper()
	for end == nil {
		switch event := await[client.Event](t, match).(type) {
		case *wire.Turn:
			turns = append(turns, event)
		case *wire.End:
			end = event
		case client.Status:
			if !strings.Contains(fmt.Sprint(event.Err), "shutting down") {
				t.Fatalf("got %v in place of End", event)
			}
			return turns, nil
		}
	}
	return turns, end
}

func wantSameTurns(t *testing.T, got, want []*wire.Turn) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b *wire.Turn) bool { return proto.Equal(a, b) }) {
		t.Fatalf("%d turns differ from the %d that were seen before", len(got), len(want))
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	first := startServer(t, devserver.Options{})
	second := startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})
	user := newUser(t, first.URL())
	token, err := user.Token(soon(t))
	check(t, err)
	elsewhere, err := client.FromToken(client.Server{Addresses: []string{second.URL()}}, token, "")
	check(t, err)

	t.Run("without its database a durable match pauses, and others play on", func(t *testing.T) {
		durable, plain := join(t, user, create(t, user, durableConfig), stay), join(t, user, create(t, user, plainConfig), stay)
		awaitTurn(t, durable, 5)
		first.Postgres().Stop()
		progress := func(match *client.Match) uint32 {
			check(t, match.Send(&wire.Ping{Id: 1}))
			return await[*wire.Pong](t, match).Turn
		}
		awaitTurn(t, plain, progress(plain)+10)
		paused := progress(durable)
		awaitTurn(t, plain, progress(plain)+30)
		if now := progress(durable); now != paused {
			t.Errorf("the durable match went from turn %d to %d with no database", paused, now)
		}
		check(t, first.Postgres().Start(soon(t)))
		if turns := awaitTurn(t, durable, paused+10); turns[0].Turn != paused+1 {
			t.Errorf("it went on with turn %d after %d", turns[0].Turn, paused)
		}
	})

	t.Run("a node that was frozen cannot add a turn", func(t *testing.T) {
		ref := create(t, user, durableConfig)
		old := join(t, user, ref, stay)
		seen := awaitTurn(t, old, 10)
		if live, err := elsewhere.Resume(soon(t), ref.Key); err != nil || live != ref {
			t.Fatalf("a match with a live owner resumed as %v, %v", live, err)
		}
		check(t, syscall.Kill(first.PID(), syscall.SIGSTOP))
		defer func() { _ = syscall.Kill(first.PID(), syscall.SIGCONT) }()

		refs := make([]client.Ref, 4)
		var callers errgroup.Group
		for i := range refs {
			callers.Go(func() (err error) {
				refs[i], err = elsewhere.Resume(soon(t), ref.Key)
				return err
			})
		}
		if check(t, callers.Wait()); len(slices.Compact(refs)) != 1 || refs[0] == ref {
			t.Fatalf("callers at one moment got %v", refs)
		}
		revived := join(t, elsewhere, refs[0], stay)
		check(t, old.Send(&wire.Input{Turn: seen[len(seen)-1].Turn + 3, Ops: [][]byte{[]byte("to the frozen node")}}))
		check(t, syscall.Kill(first.PID(), syscall.SIGCONT))

		rest, end := untilEnd(t, old)
		if seen = append(seen, rest...); end != nil {
			t.Errorf("the old node ended with %v", end)
		}
		wantSameTurns(t, awaitTurn(t, revived, uint32(len(seen)+10))[:len(seen)], seen)
	})

	t.Run("a stopping server keeps replays and hands durable matches over", func(t *testing.T) {
		durableRef, plainRef := create(t, user, durableConfig), create(t, user, plainConfig)
		durable, plain := join(t, user, durableRef, stay), join(t, user, plainRef, stay)
		world := join(t, user, create(t, user, `{"preset": "mmo"}`), stay)
		handedOver, played := awaitTurn(t, durable, 5), awaitTurn(t, plain, 5)
		first.Shutdown()
		if log := first.Log(); !strings.Contains(log, "All authoritative matches stopped") {
			t.Errorf("the matches outlasted the grace period:\n%s", log)
		}
		for match, turns := range map[*client.Match]*[]*wire.Turn{durable: &handedOver, plain: &played, world: new([]*wire.Turn)} {
			rest, end := untilEnd(t, match)
			if *turns = append(*turns, rest...); (end.GetReason() == wire.EndShutdown) == (match == durable) {
				t.Errorf("got %v", end)
			}
		}
		for page, err := range elsewhere.ReplayPages(soon(t), plainRef.Key) {
			check(t, err)
			wantSameTurns(t, page.Turns, played)
		}
		resumed, err := elsewhere.Resume(soon(t), durableRef.Key)
		check(t, err)
		wantSameTurns(t, awaitTurn(t, join(t, elsewhere, resumed, stay), uint32(len(handedOver)+5))[:len(handedOver)], handedOver)
	})

	t.Run("killed at turn 500, a durable match resumes and another is plainly gone", func(t *testing.T) {
		faster := strings.NewReplacer("30", "60")
		durableRef, plainRef := create(t, elsewhere, faster.Replace(durableConfig)), create(t, elsewhere, faster.Replace(plainConfig))
		join(t, elsewhere, plainRef, stay)
		seen := awaitTurn(t, join(t, elsewhere, durableRef, stay), 500)
		second.Kill()
		check(t, second.Restart(soon(t)))
		wantStatus(t, elsewhere, "douki_resume", keyPayload(plainRef), http.StatusNotFound, "the match is gone")
		resumed, err := elsewhere.Resume(soon(t), durableRef.Key)
		check(t, err)
		wantSameTurns(t, awaitTurn(t, join(t, elsewhere, resumed, stay), 520)[:500], seen)
	})
}
