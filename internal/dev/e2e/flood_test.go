package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const floodConfig = `{"preset": "moba", "min_players": 3, "lockstep": {"late_turns": 600, "kick_turns": 600}}`

var onNakamaSocket = client.JoinOptions{NakamaSocket: true, NoReconnect: true}

func TestWithTheGuardAFloodCostsTheOthersNoInput(t *testing.T) {
	t.Run("on Nakama's socket", func(t *testing.T) { floodBeside(t, onNakamaSocket) })
	t.Run("on Douki's", func(t *testing.T) { floodBeside(t, stay) })
}

func floodBeside(t *testing.T, path client.JoinOptions) {
	const inputs = 45
	server := sharedServer(t)
	flooder := newUser(t, server.URL())
	ref := create(t, flooder, floodConfig)
	flood := join(t, flooder, ref, path)
	sender, witness := join(t, newUser(t, server.URL()), ref, path), join(t, newUser(t, server.URL()), ref, stay)
	await[*wire.Start](t, flood)
	eventually(t, "the flooder is on its path", func() bool { return flood.OnDoukiSocket() != path.NakamaSocket })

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

func TestWithNoHookAFlooderIsRemovedAndTheStudiosHookRuns(t *testing.T) {
	const inputs = 60
	const hook = `local nk = require("nakama")
nk.register_rt_before(function(_, message)
  if message.match_data_send.op_code == "20" then nk.logger_info("the studio's hook ran") end
  return message
end, "MatchDataSend")`
	for name, module := range map[string]string{"alone": "", "beside Lua": hook} {
		t.Run(name, func(t *testing.T) {
			data := t.TempDir()
			check(t, errors.Join(os.Mkdir(filepath.Join(data, "modules"), 0o755), os.WriteFile(filepath.Join(data, "modules/hook.lua"), []byte(module), 0o644)))
			server := startServer(t, devserver.Options{Data: data, Env: map[string]string{"DOUKI_HOOKS": ""}})
			flooder := newUser(t, server.URL())
			ref := create(t, flooder, floodConfig)
			flood := join(t, flooder, ref, onNakamaSocket)
			sender, witness := join(t, newUser(t, server.URL()), ref, onNakamaSocket), join(t, newUser(t, server.URL()), ref, stay)
			await[*wire.Start](t, flood)

			began, sent := time.Now(), 0
			var flooding sync.WaitGroup
			flooding.Go(func() {
				for ctx := soon(t); ctx.Err() == nil && flood.SendRaw(wire.OpInput, []byte{0x08, 1}) == nil; {
					sent++
				}
				t.Logf("the flooder was cut off after %v and %d messages", time.Since(began), sent)
			})
			// Nakama's queue may overflow in the one pass before the match sees the flood.
			for i := range inputs {
				turn := await[*wire.Turn](t, sender).Turn
				check(t, sender.Send(&wire.Input{Turn: turn + 2, Ops: [][]byte{{byte(i)}}}))
			}
			var got []byte
			for !slices.Contains(got, inputs-1) {
				got = append(got, slices.Concat(opsOf(await[*wire.Turn](t, witness), sender.Welcome().Slot)...)...)
			}
			if t.Logf("%d of %d inputs arrived", len(got), inputs); len(got) < inputs-2 {
				t.Errorf("only these inputs arrived: %v", got)
			}
			flooding.Wait()
			if _, err := flooder.Join(soon(t), ref, stay); !strings.Contains(fmt.Sprint(err), "flooded") {
				t.Errorf("coming back gave %v", err)
			}
			check(t, sender.Send(&wire.Ping{Id: 1}))
			eventually(t, "the studio's hook has run", func() bool { return module == "" || strings.Contains(server.Log(), "the studio's hook ran") })
		})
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
