package e2e

import (
	"context"
	"sync"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const floodConfig = `{"preset": "moba", "min_players": 3, "lockstep": {"late_turns": 600, "kick_turns": 600}}`

func TestWithTheGuardAFloodCostsTheOthersNoInput(t *testing.T) {
	const inputs = 45
	server := sharedServer(t)
	flooder := newUser(t, server.URL())
	ref := create(t, flooder, floodConfig)
	flood := join(t, flooder, ref, stay)
	sender, witness := join(t, newUser(t, server.URL()), ref, stay), join(t, newUser(t, server.URL()), ref, stay)
	await[*wire.Start](t, flood)

	ctx, stop := context.WithCancel(soon(t))
	var flooding sync.WaitGroup
	flooding.Go(func() {
		for ctx.Err() == nil && flood.SendRaw(wire.OpInput, []byte{0x08, 1}) == nil { //nolint:revive // Sending is all that it does.
		}
	})
	defer func() { stop(); flood.Close(); flooding.Wait() }()

	for range inputs {
		turn := await[*wire.Turn](t, sender).Turn
		check(t, sender.Send(&wire.Input{Turn: turn + 2, Ops: [][]byte{[]byte("op")}}))
	}
	for got := 0; got < inputs; {
		got += len(opsOf(await[*wire.Turn](t, witness), sender.Welcome().Slot))
	}
	if refusal := await[*wire.Refusal](t, flood); refusal.Code != wire.RateLimited {
		t.Errorf("the flooder got %v", refusal)
	}
}

func TestWithoutTheGuardTheLoopStillAnswersAFlood(t *testing.T) {
	server := startServer(t, devserver.Options{DatabaseURL: sharedServer(t).DatabaseURL(), Env: map[string]string{"DOUKI_HOOKS": ""}})
	user := newUser(t, server.URL())
	match := join(t, user, create(t, user, plainConfig), stay)
	await[*wire.Start](t, match)
	for range 1000 {
		check(t, match.SendRaw(wire.OpInput, []byte{0x08, 5}))
	}
	for await[*wire.Refusal](t, match).Code != wire.RateLimited { //nolint:revive // On a slow machine, too_late comes first.
	}
}

func opsOf(turn *wire.Turn, slot uint32) [][]byte {
	for _, input := range turn.Inputs {
		if input.Slot == slot {
			return input.Ops
		}
	}
	return nil
}
