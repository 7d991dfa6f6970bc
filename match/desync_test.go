package match

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestADesyncKeepsThePlayersStateBesideThatOfTheRefereeInThePlugin(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil, WithReferee("toy", func(start *wire.Start, _ string) smooth.Referee { return toy.NewReferee(start, 100) }))
	m := h.create(`{"preset": "moba", "referee": "toy", "min_players": 1, "tick_rate": 10, "seed": 1}`)
	ann := message{user: "ann"}
	handler{h.node}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, ann, map[string]string{"desyncs": "true"})
	h.listed = append(h.listed, ann)
	handler{h.node}.MatchJoin(t.Context(), nil, nil, h, h, 0, m, []runtime.Presence{ann})
	const turn = 10
	right := toy.New(&wire.Start{Seed: 1}, 100)
	for number := range uint32(turn) {
		h.pass(m)
		right.Step(&wire.Turn{Turn: number + 1})
	}

	wrong := []byte("something else")
	hash := sha256.Sum256(wrong)
	h.pass(m, message{user: "ann", op: wire.OpChecksum, payload: &wire.Checksum{Turn: turn, Value: toy.Checksum(wrong)}})
	// No more turns go by, or a slow machine would let the referee forget that one.
	eventually(t, "the server asks", func() bool { return h.count("ann", wire.OpSnapshotWanted) > 0 })
	h.pass(m, message{user: "ann", op: wire.OpSnapshot, payload: &wire.Snapshot{Turn: turn, Hash: hash[:], Size: uint32(len(wrong)), Data: wrong, Desync: new(true)}})

	request := fmt.Sprintf(`{"action": "desyncs", "key": %q}`, m.match.Key)
	var answer struct{ Desyncs []journal.Evidence }
	eventually(t, "the states are stored", func() bool {
		must(t, h.call("douki_admin", "", request, &answer))
		return len(answer.Desyncs) > 0
	})
	if e := answer.Desyncs[0]; e.Turn != turn || e.Slot != 1 || e.Witness != 0 || !bytes.Equal(e.State, wrong) || !bytes.Equal(e.Expected, right.Save()) {
		t.Errorf("got %+v", e)
	}
	if h.call("douki_admin", "ann", request, &answer) == nil {
		t.Error("a player was shown the states")
	}
}
