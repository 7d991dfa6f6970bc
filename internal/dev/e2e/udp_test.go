package e2e

import (
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const udpConfig = `{"tick_rate": 30, "min_players": 2, "world": {"spawns": [[0, 0]]},
	"lockstep": {"late_turns": 600, "kick_turns": 600}}`

// A udpWitness keeps what one player was told.
type udpWitness struct {
	*client.Match
	turns []*wire.Turn
	ops   []string
}

// watch takes events until done. Anything but a smooth match fails the test.
func (w *udpWitness) watch(t *testing.T, done func() bool) {
	t.Helper()
	for !done() {
		switch event := await[client.Event](t, w.Match).(type) {
		case *wire.Turn:
			w.turns = append(w.turns, event)
			for _, input := range event.Inputs {
				for _, op := range input.Ops {
					w.ops = append(w.ops, string(op))
				}
			}
		case *wire.Refusal, *wire.Correction, *client.Fault, client.Status:
			t.Fatalf("after %d turns came %T: %+v", len(w.turns), event, event)
		}
	}
}

// sees reports whether both entities in view stand at x.
func (w *udpWitness) sees(x int32) bool {
	view := w.View()
	return len(view) == 2 && view[0].X == x && view[1].X == x
}

func TestAMatchGoesOnWhateverBefallsUDP(t *testing.T) {
	t.Parallel()
	server, relay := startRelayedServer(t, "UDP")
	host := newUser(t, server.URL())
	ref := create(t, host, udpConfig)
	bySocket := &udpWitness{Match: join(t, host, ref, client.JoinOptions{NoReconnect: true})}
	byUDP := &udpWitness{Match: join(t, newUser(t, server.URL()), ref, client.JoinOptions{UDP: true, NoReconnect: true})}
	both := []*udpWitness{bySocket, byUDP}
	byUDP.watch(t, func() bool { return len(byUDP.turns) > 0 })

	// In each step both players move, and the one on UDP gives an input. World updates are deltas,
	// so one that was lost or doubled would leave the view wrong for good.
	var sent []string
	step := func() {
		n := len(sent) + 1
		sent = append(sent, strconv.Itoa(n))
		check(t, byUDP.Send(&wire.Input{Turn: uint32(len(byUDP.turns)) + 1, Ops: [][]byte{[]byte(sent[n-1])}}))
		for _, w := range both {
			check(t, w.Send(&wire.Move{X: int32(n)}))
		}
		for _, w := range both {
			w.watch(t, func() bool { return len(w.ops) >= n && w.sees(int32(n)) })
		}
	}
	onSocket := byUDP.OnDoukiSocket
	for _, phase := range []struct {
		name    string
		begin   func()
		settled func() bool
	}{
		{"blocked from the start", func() {}, onSocket},
		{"opened", func() { relay.open(true, true) }, byUDP.OnUDP},
		{"at a new address", relay.renumber, func() bool { return relay.followed() && byUDP.OnUDP() }},
		{"blocked towards the server", func() { relay.open(false, true) }, onSocket},
		{"opened again", func() { relay.open(true, true) }, byUDP.OnUDP},
		{"blocked towards the client", func() { relay.open(true, false) }, onSocket},
		{"opened once more", func() { relay.open(true, true) }, byUDP.OnUDP},
	} {
		phase.begin()
		eventually(t, "play settles with UDP "+phase.name, func() bool { step(); return phase.settled() })
		for range 5 {
			step()
		}
	}

	if !slices.Equal(byUDP.ops, sent) {
		t.Errorf("%d inputs came back as %v", len(sent), byUDP.ops)
	}
	for i := range min(len(bySocket.turns), len(byUDP.turns)) {
		if !proto.Equal(byUDP.turns[i], bySocket.turns[i]) || byUDP.turns[i].Turn != uint32(i+1) {
			t.Fatalf("turn %d is %v by UDP and %v by the socket", i+1, byUDP.turns[i], bySocket.turns[i])
		}
	}

	// The match stops before the server can notice this block, and its End must still arrive.
	relay.open(true, false)
	for _, w := range both {
		check(t, w.Send(&wire.Result{Data: []byte("a draw")}))
	}
	if end := await[*wire.End](t, byUDP.Match); end.Reason != wire.EndFinished {
		t.Errorf("the match ended with %v", end)
	}
}

// joinOnUDP starts a match for one, and waits until it is on UDP.
func joinOnUDP(t *testing.T, user *client.Client, encoding wire.Encoding) (client.Ref, *client.Match) {
	t.Helper()
	ref := create(t, user, `{"preset": "fps"}`)
	match := join(t, user, ref, client.JoinOptions{UDP: true, NoReconnect: true, Encoding: encoding})
	eventually(t, "the client is on UDP", match.OnUDP)
	return ref, match
}

func TestTheRateLimitHoldsOnUDP(t *testing.T) {
	t.Parallel()
	_, match := joinOnUDP(t, newUser(t, sharedServer(t).URL()), wire.JSON)
	for id := range uint32(10 * wire.MaxMessagesPerSecond) {
		check(t, match.Send(&wire.Ping{Id: id}))
	}
	if refusal := await[*wire.Refusal](t, match); refusal.Code != wire.RateLimited {
		t.Errorf("a flood got %v", refusal)
	}
}

func TestATakeoverEndsTheOldUDPLink(t *testing.T) {
	t.Parallel()
	user := newUser(t, sharedServer(t).URL())
	ref, old := joinOnUDP(t, user, wire.Protobuf)
	next := join(t, user, ref, client.JoinOptions{UDP: true})
	if refusal := await[*wire.Refusal](t, old); refusal.Code != wire.Replaced {
		t.Errorf("the old link got %v", refusal)
	}
	eventually(t, "only the new link is on UDP", func() bool { return next.OnUDP() && !old.OnUDP() })
	check(t, next.Send(&wire.Ping{Id: 7}))
	if pong := await[*wire.Pong](t, next); pong.Id != 7 {
		t.Errorf("the new link got %v", pong)
	}
}

func TestAskingForUDPIsHarmlessWhenItIsOff(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{Env: map[string]string{"DOUKI_UDP_LISTEN": "", "DOUKI_UDP_PUBLIC": ""}})
	user := newUser(t, server.URL())
	match := join(t, user, create(t, user, `{}`), client.JoinOptions{UDP: true})
	for range 5 {
		await[*wire.Turn](t, match)
	}
	if match.OnUDP() {
		t.Error("the client claims to be on UDP")
	}
}
