package e2e

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/wire"
)

// buysOnceThroughDropsAndARestart ends with a restart, so it is the last use of its server.
func buysOnceThroughDropsAndARestart(t *testing.T, server *devserver.Server) {
	user := newUser(t, server.URL())
	match := join(t, user, create(t, user, `{"preset": "mmo", "game": "stall", "durable": true}`), client.JoinOptions{})
	await[*wire.Start](t, match)
	var sales atomic.Int32
	go func() {
		for event := range match.Events() {
			if e, ok := event.(*wire.Event); ok && client.Decode(e, new(generated.Sale)) {
				sales.Add(1)
			}
		}
	}()
	buy := func(ctx context.Context) int32 {
		receipt, err := client.Call(ctx, match, generated.Commands.Buy, &generated.Order{Apples: 1})
		if err != nil {
			t.Error(err)
			return 0
		}
		return receipt.Apples
	}
	buy(soon(t))
	eventually(t, "the event comes", func() bool { return sales.Load() > 0 })

	const buyers, each = 4, 10
	var buying sync.WaitGroup
	for range buyers {
		buying.Go(func() {
			for range each {
				if apples := buy(soon(t)); apples%10 == 0 {
					match.Drop()
				}
			}
		})
	}
	buying.Wait()
	server.Shutdown()
	buying.Go(func() { buy(t.Context()) })
	check(t, server.Restart(t.Context()))
	buying.Wait()
	if apples := buy(soon(t)); apples != buyers*each+3 {
		t.Errorf("%d commands bought %d apples", buyers*each+3, apples)
	}
}

func shopsInTypeScript(t *testing.T, server *devserver.Server) {
	nodeOutput(t, startJob(t, nodeCommand(t, "test/e2e/shopper.ts", strconv.Itoa(server.Port()))))
}

func shopsInCSharp(t *testing.T, server *devserver.Server) {
	cmd, err := mono.Command(t.Context(), []string{
		"internal/dev/e2e/testdata/csharpshopper/*.cs", "internal/dev/stall/generated/*.cs",
		"internal/dev/e2e/testdata/csharp/Seat.cs", "client/csharp/Tests~/Assert.cs",
	}, server.URL())
	check(t, err)
	finishCSharp(t, startJob(t, cmd))
}
