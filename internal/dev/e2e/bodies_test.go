package e2e

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func worldWhere(t *testing.T, match *client.Match, holds func(*wire.World) bool) *wire.World {
	t.Helper()
	for {
		if update := await[*wire.World](t, match); holds(update) {
			return update
		}
	}
}

func aWolfComesThroughADoorAfterARestart(t *testing.T, server *devserver.Server) {
	user := newUser(t, server.URL())
	const config = `{"preset": "mmo", "game": "kennel", "durable": true, "world": {"map": "kennel", "player_radius": 16, "line_of_sight": true}}`
	match := join(t, user, create(t, user, config), client.JoinOptions{})
	if first := await[*wire.World](t, match); len(first.Entered) != 1 || first.Entered[0].X != 200 || first.GetRadius() != 16 || !slices.Equal(first.Closed, []uint32{0}) {
		t.Fatalf("the first World is %v", first)
	}
	check(t, match.Send(&wire.Steer{Seq: 1, Dx: 1000}))
	worldWhere(t, match, func(w *wire.World) bool { return len(w.Opened) == 1 })
	check(t, match.Send(&wire.Steer{Seq: 2, Dx: -1000}))
	worldWhere(t, match, func(w *wire.World) bool { return len(w.Moved) > 0 && w.Moved[0].X == 16 })
	check(t, match.Send(&wire.Steer{Seq: 3}))
	check(t, match.Send(&wire.Command{Id: 1}))
	await[*wire.Reply](t, match)

	server.Shutdown()
	check(t, server.Restart(t.Context()))
	worldWhere(t, match, func(w *wire.World) bool { return len(w.Opened) == 1 })
	if update := worldWhere(t, match, func(w *wire.World) bool { return w.DashTicks != nil }); update.GetDashTicks() != 2 || len(match.View()) != 2 {
		t.Errorf("the dash begins with %v, in the view %v", update, match.View())
	}
}

// mutable passes TCP on to a server, except while it is locked.
type mutable struct {
	sync.RWMutex
	url string
}

func newMutable(t *testing.T, server *devserver.Server) *mutable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	m := &mutable{url: "http://" + listener.Addr().String()}
	pass := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(gated{m, to}, from)
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", strings.TrimPrefix(server.URL(), "http://")); err == nil {
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
	return m
}

type gated struct {
	*mutable
	to io.Writer
}

func (g gated) Write(data []byte) (int, error) {
	g.RLock()
	defer g.RUnlock()
	return g.to.Write(data)
}

func aRunnerStopsOnlyWhileTheirLinkIsSilent(t *testing.T, server *devserver.Server) {
	link, user := newMutable(t, server), newUser(t, server.URL())
	ref := create(t, user, `{"preset": "mmo", "world": {"max_speed": 10, "spawns": [[500, 500]]}}`)
	watcher := join(t, user, ref, client.JoinOptions{})
	runner := join(t, newUser(t, link.url), ref, client.JoinOptions{NoReconnect: true, Silence: 2 * patience})
	await[*wire.World](t, runner)
	go func() {
		for range runner.Events() {
			continue
		}
	}()
	// The watcher walks too, so that each tick has a World.
	check(t, watcher.Send(&wire.Steer{Seq: 1, Dy: 1000}))
	check(t, runner.Send(&wire.Steer{Seq: 1, Dx: 1000}))
	runs := func(w *wire.World) bool {
		return slices.ContainsFunc(w.Moved, func(m *wire.Moved) bool { return m.Id == runner.Welcome().Entity })
	}
	began := worldWhere(t, watcher, runs).Tick
	muted := worldWhere(t, watcher, func(w *wire.World) bool { return !runs(w) || w.Tick == began+50 })
	link.Lock()
	stopped := worldWhere(t, watcher, func(w *wire.World) bool { return !runs(w) || w.Tick == muted.Tick+60 })
	link.Unlock()
	if muted.Tick != began+50 || stopped.Tick > muted.Tick+50 {
		t.Fatalf("they ran from tick %d, were cut off at %d, and stopped at %d", began, muted.Tick, stopped.Tick)
	}
	worldWhere(t, watcher, runs)
}
