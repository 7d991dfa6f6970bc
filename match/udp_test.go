package match

import (
	"fmt"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// A link sends from its own goroutines, so "everyone" could gain a player before Nakama looks.
func TestALonePlayersTunnelIsNeverAddressedToEveryone(t *testing.T) {
	h := newFake(t, nil)
	var err error
	h.node.transport.UDP, err = udp.Listen("127.0.0.1:0", "127.0.0.1:7352")
	must(t, err)
	t.Cleanup(h.node.transport.UDP.Close)
	m, ann := h.create(`{"preset": "fps"}`), message{user: "ann"}
	h.listed = []runtime.Presence{ann}
	handler{h.node}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, ann, map[string]string{"udp": "true"})
	handler{h.node}.MatchJoin(t.Context(), nil, nil, h, h, 0, m, h.listed)
	h.passUntil(m, "the tunnel", func() bool { return h.count("ann", wire.OpServerTunnel) > 0 })

	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.toEveryone) > 0 {
		t.Errorf("these went to everyone: %v", h.toEveryone)
	}
}

func TestAnOverdueTurnLeavesWithItsLastDatagram(t *testing.T) {
	h := newFake(t, nil)
	address := fmt.Sprint("127.0.0.1:", devserver.FreePort())
	var err error
	h.node.transport.UDP, err = udp.Listen(address, address)
	must(t, err)
	t.Cleanup(h.node.transport.UDP.Close)

	turns, tunnel := make(chan struct{}, 8), make(chan []byte, 64)
	var link *udp.Client
	h.onSend = func(op wire.Op, data []byte) {
		switch op {
		case wire.OpServerTunnel:
			tunnel <- data
		case wire.OpTicket:
			var ticket wire.Ticket
			must(t, wire.Protobuf.Unmarshal(data, &ticket))
			link, err = udp.Dial(&ticket, func(wire.Op, []byte) {}, func(op wire.Op, _ []byte) {
				if op == wire.OpTurns {
					turns <- struct{}{}
				}
			})
			must(t, err)
			t.Cleanup(link.Close)
		}
	}
	m, ann := h.create(`{"preset": "rts", "min_players": 1}`), message{user: "ann"}
	h.listed = []runtime.Presence{ann}
	handler{h.node}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, ann, map[string]string{"udp": "true"})
	handler{h.node}.MatchJoin(t.Context(), nil, nil, h, h, 0, m, h.listed)

	for turn := range uint32(3) {
		passes := 0
		h.passUntil(m, "an overdue turn", func() bool {
			for len(tunnel) > 0 {
				link.FromSocket(<-tunnel)
			}
			passes++
			return passes > m.match.LoopRate()/m.match.Config.TickRate && link.OnUDP()
		})
		must(t, link.Send(wire.OpInput, wire.Protobuf.Marshal(&wire.Input{Turn: turn + 1})))
		await(t, "the turn, with no further pass", turns)
	}
}
