package delivery

import (
	"slices"
	"testing"

	"github.com/douki/douki/wire"
)

func TestABacklogStopsGrowingOnceItHasOverflowed(t *testing.T) {
	var r Recipient
	for range 3 * MaxBacklog {
		r.admits(wire.OpEvent, nil, 1)
	}
	if len(r.backlog) != MaxBacklog+1 || !r.HasOverflowed() {
		t.Errorf("it holds %d messages", len(r.backlog))
	}
}

func TestABurstKeepsItsOrderAndTurnsPassIt(t *testing.T) {
	out, r := NewOutbox(4), &Recipient{}
	for i := range byte(5) {
		out.Emit(wire.OpEvent, []*Recipient{r}, wire.Protobuf, []byte{i})
	}
	out.Emit(wire.OpTurns, []*Recipient{r}, wire.Protobuf, []byte{9})
	r.EndPass()
	out.Release(r)
	var order []byte
	for _, m := range out.Drain() {
		order = append(order, m.Data...)
	}
	if !slices.Equal(order, []byte{0, 1, 2, 9, 3, 4}) {
		t.Errorf("the order is %v", order)
	}
}

type countedPayload map[wire.Encoding]int

func (p countedPayload) Encode(e wire.Encoding) []byte { p[e]++; return nil }

func TestAPayloadIsEncodedOnceForEachEncodingInUse(t *testing.T) {
	payload := countedPayload{}
	NewOutbox(0).Broadcast(wire.OpEvent, []*Recipient{{encoding: wire.JSON}, {encoding: wire.JSON}}, payload)
	if payload[wire.JSON] != 1 || payload[wire.Protobuf] != 0 {
		t.Errorf("encodings: %v", payload)
	}
}
