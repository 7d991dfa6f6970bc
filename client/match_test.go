package client

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

func nextTurns(t *testing.T, m *Match, first, last uint32) {
	t.Helper()
	for want := first; want <= last; want++ {
		if got := next[*wire.Turn](t, m).Turn; got != want {
			t.Fatalf("got turn %d, want %d", got, want)
		}
	}
}

func TestTheGameSeesOnlyAStatusForAReconnect(t *testing.T) {
	for name, lose := range map[string]func(*peer){
		"cut":      func(p *peer) { _ = p.conn.Close() },
		"silence":  func(p *peer) { p.expect(&wire.Ping{Id: keepAliveID}) },
		"shutdown": func(p *peer) { p.send(wire.OpEnd, &wire.End{Reason: wire.EndShutdown}) },
		"gap":      func(p *peer) { p.send(wire.OpTurns, turns(5, 5)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFake(t)
			f.answer("/v2/rpc/douki_resume", http.StatusOK, `{"match_id": "second", "key": "key"}`)
			m, p := f.started(f.client(), JoinOptions{Silence: time.Second})
			p.send(wire.OpTurns, turns(1, 2))
			lose(p)
			p = f.nextJoin().admit()
			p.send(wire.OpTurns, turns(2, 4))

			nextTurns(t, m, 1, 2)
			if nextStatus(t, m, Reconnecting) == nil || p.join.Metadata["from_turn"] != "3" {
				t.Errorf("no cause was given, or the wrong turn asked for: %v", p.join.Metadata)
			}
			_ = nextStatus(t, m, Connected)
			nextTurns(t, m, 3, 4)
		})
	}
}

func TestOnlySomeRemovalsLeadToAReconnect(t *testing.T) {
	for code, want := range map[string]State{
		wire.Lagging: Reconnecting, wire.Stalled: Reconnecting, wire.Replaced: Closed, wire.Removed: Closed,
	} {
		f := newFake(t)
		m, p := f.started(f.client(), JoinOptions{})
		p.send(wire.OpRefusal, &wire.Refusal{Code: code})
		if refusal := next[*wire.Refusal](t, m); !errors.Is(nextStatus(t, m, want), refusal) {
			t.Errorf("%s is not given as the cause", code)
		}
		m.Close()
	}
}

func TestAMatchIsFollowedToAnotherNode(t *testing.T) {
	dying, spare := newFake(t), newFake(t)
	spare.answer("/v2/rpc/douki_resume", http.StatusOK, `{"match_id": "second", "key": "key"}`)
	m, p := dying.started(dying.client(spare.URL), JoinOptions{})
	dying.Close()
	_ = p.conn.Close()
	_ = nextStatus(t, m, Reconnecting)

	kept := []proto.Message{&wire.Steer{Seq: 2}, &wire.Draw{Id: 1, Bound: 6}, &wire.Result{Data: []byte("won")}}
	for _, message := range append([]proto.Message{&wire.Steer{Seq: 1}}, kept...) {
		if err := m.Send(message); err != nil {
			t.Errorf("%T: %v", message, err)
		}
	}
	if err := m.Send(&wire.Move{}); !errors.Is(err, ErrDisconnected) {
		t.Errorf("a Move gave %v", err)
	}
	spare.nextJoin().refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
	if p = spare.nextJoin().admit(); p.join.GetMatchId() != "second" {
		t.Errorf("joined %q", p.join.GetMatchId())
	}
	_ = nextStatus(t, m, Connected)
	for _, message := range kept {
		p.expect(message)
	}
}

// loseMatch cuts a connection, after which the node no longer knows the match.
func loseMatch(t *testing.T, f *fake) *Match {
	m, p := f.started(f.client(), JoinOptions{})
	p.send(wire.OpTurns, turns(1, 1))
	nextTurns(t, m, 1, 1)
	m.Drop()
	_ = nextStatus(t, m, Reconnecting)
	f.nextJoin().refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
	return m
}

func TestAMatchThatIsGoneIsSaidPlainly(t *testing.T) {
	f := newFake(t)
	f.answer("/v2/rpc/douki_resume", http.StatusNotFound, `{"code": 5, "message": "no such match"}`)
	m := loseMatch(t, f)
	if err := nextStatus(t, m, Closed); !errors.Is(err, ErrGone) || !errors.Is(m.Err(), ErrGone) {
		t.Errorf("got %v", err)
	}
	if err := m.Send(&wire.Ready{}); !errors.Is(err, ErrClosed) {
		t.Errorf("sending gave %v", err)
	}
}

func TestAnEndThatWasMissedComesFromTheReplay(t *testing.T) {
	f := newFake(t)
	f.answer("/v2/rpc/douki_resume", http.StatusBadRequest, `{"code": 9, "message": "it has ended"}`)
	f.answer("/v2/rpc/douki_replay", http.StatusOK,
		`{"label": "{}", "start": {}, "turns": [{"turn": 1}, {"turn": 2}], "end": {"reason": "finished"}, "cursor": ""}`)
	m := loseMatch(t, f)
	nextTurns(t, m, 2, 2)
	next[*wire.End](t, m)
	if err := nextStatus(t, m, Closed); err != nil {
		t.Error(err)
	}
}

func TestReconnectingGivesUpInTime(t *testing.T) {
	for _, options := range []JoinOptions{{NoReconnect: true}, {ReconnectFor: 200 * ms}} {
		f := newFake(t)
		m, p := f.started(f.client(), options)
		f.Close()
		_ = p.conn.Close()
		if _, err := Await[*wire.Turn](t.Context(), m); !errors.Is(err, ErrDisconnected) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestJoinFailsWithTheCause(t *testing.T) {
	f := newFake(t)
	go func() { (<-f.joins).refuse(rtapi.Error_MATCH_JOIN_REJECTED, "match_full: all 2 seats are taken") }()
	_, err := f.client().Join(t.Context(), Ref{ID: "first"}, JoinOptions{})
	if refused, ok := errors.AsType[*JoinError](err); !ok || refused.Code != wire.MatchFull {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-f.joins; cancel() }()
	if _, err := f.client().Join(ctx, Ref{ID: "first"}, JoinOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestBadMessagesAreSkippedAndPlayGoesOn(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	_ = p.conn.WriteMessage(websocket.BinaryMessage, []byte{0xff})
	p.send(177, &wire.Ping{})
	batch := turns(1, 3)
	batch.Behind = 9
	p.send(wire.OpTurns, batch)
	if fault := next[*Fault](t, m); !errors.Is(fault.Err, ErrMalformed) {
		t.Error(fault.Err)
	}
	nextTurns(t, m, 1, 3)
	p.expect(&wire.Ack{Turn: 3})
	if traffic := m.Traffic(); traffic.Sent == 0 || traffic.Received == 0 || m.Send(&wire.End{}) == nil {
		t.Errorf("counted %+v, or sent a server's message", traffic)
	}
}

func TestAGameThatStopsReadingLosesNothingAndCanClose(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	p.send(wire.OpTurns, turns(1, 10*maxQueuedEvents))
	nextTurns(t, m, 1, 5*maxQueuedEvents)
	m.Close()
	m.Close()
	if !errors.Is(m.Err(), ErrClosed) {
		t.Errorf("got %v", m.Err())
	}
}

func TestCloseStopsTheUDPPathToo(t *testing.T) {
	f := newFake(t)
	m, _ := f.started(f.client(), JoinOptions{UDP: true})
	for deadline := time.Now().Add(patience); !m.OnUDP(); time.Sleep(ms) {
		if time.Now().After(deadline) {
			t.Fatal("the match never moved to UDP")
		}
	}
	if m.Close(); m.OnUDP() { // TestMain looks for its goroutines.
		t.Error("still on UDP")
	}
}

func TestUploadSendsPacedParts(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	snapshot, began := Snapshot{Turn: 7, State: make([]byte, 4500)}, time.Now()
	if err := errors.Join(m.Vouch(snapshot), m.Upload(t.Context(), snapshot)); err != nil {
		t.Fatal(err)
	}
	if time.Since(began) < 2*uploadInterval || m.Vouch(Snapshot{Turn: 7}) == nil {
		t.Error("the parts were not paced, or an empty state was vouched for")
	}
	u, _ := newUpload(snapshot)
	p.expect(u.voucher())
	for range 3 {
		p.expect(u.nextPart())
	}
}

func TestCloseGivesNoGapAndThenClosed(t *testing.T) {
	f := newFake(t)
	for range 10 {
		m, _ := f.started(f.client(), JoinOptions{})
		m.Close()
		if last, _ := m.Poll().(Status); last.State != Closed || !errors.Is(last.Err, ErrClosed) {
			t.Fatalf("the last event is %+v", last)
		}

		m, p := f.started(f.client(), JoinOptions{})
		p.send(wire.OpTurns, turns(1, 100*maxQueuedEvents))
		last := next[*wire.Turn](t, m).Turn
		go m.Close()
		for event := range m.Events() {
			if turn, ok := event.(*wire.Turn); ok {
				if last++; turn.Turn != last {
					t.Fatalf("turn %d came where %d was due", turn.Turn, last)
				}
			}
		}
	}
}

func TestAMessageThatWouldCloseTheSocketIsNeitherSentNorKept(t *testing.T) {
	f := newFake(t)
	m, _ := f.started(f.client(), JoinOptions{})
	if err := m.Send(&wire.Result{Data: make([]byte, 5000)}); err == nil || len(m.pending.reconnected()) > 0 {
		t.Errorf("got %v, and kept %d", err, len(m.pending.reconnected()))
	}
}
