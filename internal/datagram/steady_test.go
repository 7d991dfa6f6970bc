package datagram

import (
	"testing"
	"time"

	"github.com/douki/douki/internal/stream"
)

// steadyTurn returns a function that plays one input and one turn between two endpoints on UDP.
func steadyTurn(t testing.TB, c Cipher) func() {
	client, server := newEndpointWith(t, &clientRole, c), newEndpointWith(t, &serverRole, c)
	var (
		now     time.Duration
		out     Buffer
		drained stream.Batch
		payload [120]byte
	)
	pass := func(from, to *Endpoint, size int) int {
		from.Out.Push(1, payload[:size])
		out.Reset()
		from.Transmit(&out, now)
		for _, d := range out.Datagrams {
			to.Receive(d.Data, homeAddress, now)
		}
		to.In.Drain(&drained)
		return len(drained.Messages)
	}
	turn := func() int {
		now += 66 * ms
		return pass(client, server, 14) + pass(server, client, len(payload))
	}
	for range 10 {
		turn()
	}
	return func() {
		if got := turn(); got != 2 {
			t.Fatalf("%d of 2 messages arrived", got)
		}
	}
}

func TestASteadyTurnAllocatesNothing(t *testing.T) {
	if got := testing.AllocsPerRun(100, steadyTurn(t, GCM)); got != 0 {
		t.Errorf("%v allocations a turn", got)
	}
}

func BenchmarkSteadyTurn(b *testing.B)        { benchmarkSteadyTurn(b, GCM) }
func BenchmarkSteadyTurnCTRHMAC(b *testing.B) { benchmarkSteadyTurn(b, CTRHMAC) }

func benchmarkSteadyTurn(b *testing.B, c Cipher) {
	turn := steadyTurn(b, c)
	b.ReportAllocs()
	for b.Loop() {
		turn()
	}
}
