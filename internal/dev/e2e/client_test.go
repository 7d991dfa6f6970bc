package e2e

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// playedUntil gives the Start, turns and End that come up to and including the first for which last holds.
func playedUntil(t *testing.T, match *client.Match, last func(client.Event) bool) (played []proto.Message) {
	t.Helper()
	for {
		event := await[client.Event](t, match)
		switch e := event.(type) {
		case *wire.Start, *wire.Turn, *wire.End:
			played = append(played, e.(proto.Message))
		case *client.Fault:
			t.Fatal(e.Err)
		}
		if last(event) {
			return played
		}
	}
}

func isClosing(event client.Event) bool {
	status, ok := event.(client.Status)
	return ok && status.State == client.Closed
}

func TestClientPlaysAndReplaysInBothEncodings(t *testing.T) {
	t.Parallel()
	url := sharedServer(t).URL()
	users := []*client.Client{newUser(t, url), newUser(t, url)}
	ref := create(t, users[0], `{"preset": "rts", "tick_rate": 60}`)
	matches := []*client.Match{
		join(t, users[0], ref, client.JoinOptions{}),
		join(t, users[1], ref, client.JoinOptions{Encoding: wire.JSON}),
	}
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	const turns = 20
	live := make([][]proto.Message, len(matches))
	for turn := range uint32(turns + 1) {
		for i, match := range matches {
			live[i] = append(live[i], playedUntil(t, match, func(event client.Event) bool {
				_, started := event.(*wire.Start)
				_, turned := event.(*wire.Turn)
				return started || turned
			})...)
			if turn == turns {
				check(t, match.Send(&wire.Result{Data: []byte("a draw")}))
				continue
			}
			check(t, match.Send(&wire.Draw{Id: turn + 1, Bound: 1000}))
			check(t, match.Send(&wire.Input{Turn: turn + 1, Ops: [][]byte{everyByte}}))
		}
	}
	for i, match := range matches {
		live[i] = append(live[i], playedUntil(t, match, isClosing)...)
		check(t, match.Err()) // The draws were fair.
	}

	var file bytes.Buffer
	check(t, users[1].SaveReplay(soon(t), ref.Key, &file))
	playback, err := client.Play(&file)
	check(t, err)
	defer playback.Close()
	replayed := playedUntil(t, playback, isClosing)
	if !slices.EqualFunc(live[0], live[1], proto.Equal) || !slices.EqualFunc(live[0], replayed, proto.Equal) {
		t.Fatalf("protobuf: %v\nJSON: %v\nreplayed: %v", live[0], live[1], replayed)
	}
	if last := replayed[turns].(*wire.Turn); !bytes.Equal(last.Inputs[1].Ops[0], everyByte) || len(last.Draws) != 2 {
		t.Errorf("the last turn is %v", last)
	}
}

func TestClientKeepsItsViewThroughAReconnect(t *testing.T) {
	t.Parallel()
	url := sharedServer(t).URL()
	for _, options := range []client.JoinOptions{{}, {Encoding: wire.JSON}, {UDP: true}} {
		user := newUser(t, url)
		ref := create(t, user, `{"world": {"max_speed": 0, "spawns": [[0, 0]]}}`)
		watcher, walker := join(t, user, ref, options), join(t, newUser(t, url), ref, client.JoinOptions{})
		await[*wire.World](t, walker)

		seen, starts, reconnects := map[uint32]int32{}, 0, 0
		watchUntil := func(holds func() bool) {
			playedUntil(t, watcher, func(event client.Event) bool {
				switch e := event.(type) {
				case *wire.Start:
					starts++
				case client.Status:
					reconnects++
				case *wire.World:
					followXs(t, seen, e)
				}
				return holds()
			})
		}
		id := walker.Welcome().Entity
		watchUntil(func() bool { return len(seen) == 2 })
		for step, x := range []int32{500, 5000, 700} {
			watcher.Drop()
			check(t, walker.Send(&wire.Move{X: x}))
			watchUntil(func() bool { return reconnects == 2*(step+1) && seen[id] == x%5000 })
		}
		if view := watcher.View(); starts != 1 || len(view) != 2 || view[1].X != 700 {
			t.Errorf("%+v: %d Starts, and the view %v", options, starts, view)
		}
		eventually(t, "the path is the one asked for", func() bool { return watcher.OnUDP() == options.UDP })
	}
}

// followXs applies an update to each entity's x, and holds it to the rules of a view.
func followXs(t *testing.T, xs map[uint32]int32, update *wire.World) {
	t.Helper()
	expect := func(id uint32, inView bool) {
		if _, is := xs[id]; is != inView {
			t.Fatalf("%v does not follow from %v", update, xs)
		}
	}
	for _, id := range update.Left {
		expect(id, true)
		delete(xs, id)
	}
	for _, entity := range update.Entered {
		expect(entity.Id, false)
		xs[entity.Id] = entity.X
	}
	for _, moved := range update.Moved {
		expect(moved.Id, true)
		xs[moved.Id] = moved.X
	}
}

func TestClientNamesWhatWasRefused(t *testing.T) {
	t.Parallel()
	url := sharedServer(t).URL()
	user := newUser(t, url)
	_, err := user.Create(soon(t), `{"tick_rate": 600}`)
	if refused, ok := errors.AsType[*client.HTTPError](err); !ok || refused.Status != http.StatusBadRequest {
		t.Errorf("a bad config gave %v", err)
	}
	ref := create(t, user, `{"max_players": 1}`)
	first := join(t, user, ref, client.JoinOptions{})
	_, err = newUser(t, url).Join(soon(t), ref, client.JoinOptions{})
	if refused, ok := errors.AsType[*client.JoinError](err); !ok || refused.Code != wire.MatchFull {
		t.Errorf("a full match gave %v", err)
	}
	join(t, user, ref, client.JoinOptions{})
	playedUntil(t, first, isClosing)
	if refusal, ok := errors.AsType[*wire.Refusal](first.Err()); !ok || refusal.Code != wire.Replaced {
		t.Errorf("a takeover gave %v", first.Err())
	}
}

func TestClientMatchmakesAndLearnsThatItsMatchIsGone(t *testing.T) {
	t.Parallel()
	// Tokens that are always about to expire make every call renew the session.
	server := startServer(t, devserver.Options{Flags: []string{"--session.token_expiry_sec=10"}})
	users, refs := []*client.Client{newUser(t, server.URL()), newUser(t, server.URL())}, make([]client.Ref, 2)
	group, ctx := errgroup.WithContext(soon(t))
	for i, user := range users {
		group.Go(func() (err error) {
			refs[i], err = user.Matchmake(ctx, "moba", 2, 2)
			return err
		})
	}
	check(t, group.Wait())
	match := join(t, users[0], refs[0], client.JoinOptions{})
	join(t, users[1], refs[1], client.JoinOptions{})
	await[*wire.Turn](t, match)

	server.Kill()
	check(t, server.Restart(soon(t)))
	playedUntil(t, match, isClosing)
	if !errors.Is(match.Err(), client.ErrGone) {
		t.Errorf("the match closed with %v", match.Err())
	}
}
