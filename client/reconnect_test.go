package client

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/wire"
)

// forget answers every join from now on as a node does that has no such match.
func (f *fake) forget() {
	go func() {
		for {
			select {
			case p := <-f.joins:
				p.refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
			case <-f.t.Context().Done():
				return
			}
		}
	}()
}

func TestOneNodeIsNotBelievedAtOnceWhileAnotherIsSilent(t *testing.T) {
	host, other := newFake(t), newFake(t)
	other.forget()
	other.answer("/v2/rpc/douki_resume", http.StatusNotFound, `{"code": 5, "message": "no such match"}`)
	var dials atomic.Int32
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials.Add(1) == 2 {
			return nil, errors.New("the network is not back yet")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	c, err := FromToken(Server{Addresses: []string{host.URL, other.URL}, Dial: dial}, token("first", time.Hour), "")
	if err != nil {
		t.Fatal(err)
	}
	m, _ := host.started(c, JoinOptions{})
	m.Drop()
	_ = nextStatus(t, m, Reconnecting)
	host.nextJoin().admit()
	_ = nextStatus(t, m, Connected)
}

func TestASpectatorLearnsThatADurableMatchIsGone(t *testing.T) {
	f := newFake(t)
	f.welcome = &wire.Welcome{Key: "key", Label: `{"douki": 1, "tick_rate": 10, "durable": true}`}
	f.answer("/v2/match", http.StatusOK, `{}`)
	m, _ := f.started(f.client(), JoinOptions{Spectator: true, ReconnectFor: 2 * time.Second})
	f.forget()
	m.Drop()
	_ = nextStatus(t, m, Reconnecting)
	if err := nextStatus(t, m, Closed); !errors.Is(err, ErrGone) {
		t.Errorf("got %v", err)
	}
}

func TestAWorldThatCannotBeReadIsAskedForAgainButNotForEver(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	for range 4 {
		p.sendRaw(wire.OpWorld, []byte{0xff})
		next[*Fault](t, m)
		_ = nextStatus(t, m, Reconnecting)
		p = f.nextJoin().admit()
		_ = nextStatus(t, m, Connected)
	}
	p.sendRaw(wire.OpWorld, []byte{0xff})
	next[*Fault](t, m)
	if err := nextStatus(t, m, Closed); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestAReplayThatNeverMovesOnIsAnError(t *testing.T) {
	f := newFake(t)
	f.answer("/v2/rpc/douki_replay", http.StatusOK, `{"label": "{}", "start": {}, "turns": [], "cursor": "1"}`)
	for _, err := range f.client().ReplayPages(t.Context(), "key") {
		if !errors.Is(err, ErrMalformed) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestOnlyNakamasOwnAnswerIsBelieved(t *testing.T) {
	for name, answer := range map[string]struct {
		status int
		body   string
	}{
		"a proxy whose node is away":    {http.StatusNotFound, "404 page not found"},
		"a proxy that answers in JSON":  {http.StatusNotFound, `{"message": "no Route matched"}`},
		"a node that lacks the game":    {http.StatusServiceUnavailable, `{"code": 14, "message": "this server cannot resume the match"}`},
		"such a node of an old release": {http.StatusBadRequest, `{"code": 9, "message": "this server cannot resume the match"}`},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := newFake(t), newFake(t)
			first.answer("/v2/rpc/douki_resume", answer.status, answer.body)
			second.answer("/v2/rpc/douki_resume", http.StatusOK, `{"match_id": "second", "key": "key"}`)
			m, p := first.started(first.client(second.URL), JoinOptions{})
			first.forget()
			p.send(wire.OpEnd, &wire.End{Reason: wire.EndShutdown})
			_ = nextStatus(t, m, Reconnecting)
			for p = second.nextJoin(); p.join.GetMatchId() != "second"; p = second.nextJoin() {
				p.refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
			}
			p.admit()
			_ = nextStatus(t, m, Connected)
		})
	}
}
