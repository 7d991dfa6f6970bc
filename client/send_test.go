package client

import (
	"testing"

	"github.com/douki/douki/wire"
)

func TestAStickThatSendsEveryFrameStaysInTheLimitAndEndsWhereItStopped(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	const steers = 5000
	for seq := range uint32(steers) {
		if err := m.Send(&wire.Steer{Seq: seq + 1, Dx: int32(steers - seq - 1)}); err != nil {
			t.Fatal(err)
		}
	}
	arrived := 0
	for steer := new(wire.Steer); steer.Seq != steers; arrived++ {
		sent := p.read().GetMatchDataSend()
		if sent == nil {
			t.Fatalf("the last to arrive was %v", steer)
		}
		if wire.Op(sent.OpCode) == wire.OpSteer {
			_ = wire.Protobuf.Unmarshal(sent.Data, steer)
		}
	}
	if arrived > steers/10 {
		t.Errorf("%d messages went out", arrived)
	}
}

func TestAReadyOrResultThatWasDroppedIsRepeated(t *testing.T) {
	var p pending
	p.observe(&wire.Welcome{Slot: 2})
	p.keep(new(wire.Ready))
	p.observe(&wire.Refusal{Code: wire.RateLimited, OpCode: uint32(wire.OpReady)})
	p.observe(&wire.Lobby{Players: []*wire.LobbyPlayer{{Slot: 1, Ready: true}, {Slot: 2}}})
	if again := p.unconfirmed(); len(again) != 1 {
		t.Errorf("while the lobby lacks it: %v", again)
	}
	p.observe(&wire.Lobby{Players: []*wire.LobbyPlayer{{Slot: 2, Ready: true}}})
	if again := p.unconfirmed(); len(again) != 0 {
		t.Errorf("once the lobby has it: %v", again)
	}

	f := newFake(t)
	m, server := f.started(f.client(), JoinOptions{})
	result := &wire.Result{Data: []byte("won")}
	if err := m.Send(result); err != nil {
		t.Fatal(err)
	}
	server.expect(result)
	server.expect(result)
}
