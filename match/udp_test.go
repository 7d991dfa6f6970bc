package match

import (
	"slices"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// A link sends from its own goroutines, so "everyone" could gain a player before Nakama looks.
func TestALonePlayersTunnelIsNeverAddressedToEveryone(t *testing.T) {
	h := newHost(t, nil)
	var err error
	h.node.transport.UDP, err = udp.Listen("127.0.0.1:0", "127.0.0.1:7352")
	must(t, err)
	t.Cleanup(h.node.transport.UDP.Close)
	m, ann := h.create(`{"preset": "fps"}`), message{user: "ann"}
	h.listed = []runtime.Presence{ann}
	handler{}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, ann, map[string]string{"udp": "true"})
	handler{}.MatchJoin(t.Context(), nil, nil, h, h, 0, m, h.listed)
	h.passUntil(m, "the tunnel", func() bool { return h.count("ann", wire.OpServerTunnel) > 0 })

	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.toEveryone, []wire.Op{wire.OpWelcome}) {
		t.Errorf("these went to everyone: %v", h.toEveryone)
	}
}
