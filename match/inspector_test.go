package match

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

func (h *fake) UsersGetUsername(context.Context, []string) ([]*api.User, error) { return nil, nil }

func (h *fake) inspect(m *loop) cluster.Description {
	answer, err := h.admin(`{"action": "inspect", "key": %q, "history": [1]}`, m.match.Key)
	must(h.t, err)
	return answer.Matches[0]
}

// swarm has more entities than a picture holds, and ticks that take a second by the matches' clock.
type swarm struct{ tick func() }

func (swarm) Start(m *game.Match) {
	for i := range int32(5000) {
		_, _ = m.World.Spawn(1, aoi.Point{X: i % 100 * 100, Y: i / 100 * 100}, []byte("bee"))
	}
}

func (s swarm) Tick(*game.Match) { s.tick() }

func TestOnlyAMatchThatIsLookedAtProbesItsPlayers(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil)
	m, ann := h.create(`{"preset": "moba", "min_players": 1}`), message{user: "ann"}
	var probe wire.Probe
	h.onSend = func(op wire.Op, data []byte) {
		if op == wire.OpServerProbe {
			must(t, wire.Protobuf.Unmarshal(data, &probe))
		}
	}
	handler{h.node}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, ann, map[string]string{"probes": "true"})
	h.listed = []runtime.Presence{ann}
	handler{h.node}.MatchJoin(t.Context(), nil, nil, h, h, 0, m, h.listed)
	h.passUntil(m, "three turns", func() bool { return h.count("ann", wire.OpTurns) >= 3 })
	h.pass(m, message{user: "ann", op: wire.OpInput, payload: &wire.Input{Turn: 1}}, message{user: "ann", op: wire.OpMove, payload: &wire.Move{}})
	for range 3 {
		h.skip(m, vitals.Period)
	}
	if probes := h.count("ann", wire.OpServerProbe); probes != 0 {
		t.Errorf("%d probes before anyone looked", probes)
	}

	first := h.inspect(m)
	if p := first.Seats[0].Player; !first.Measuring || first.WaitingFor != nil || len(p.History) < 4 || p.LateInputs != 1 || p.Refusals != 1 || p.LastRefusal != wire.NotAllowed {
		t.Errorf("the first look does not have what came before it: %+v, %+v", first, p)
	}
	h.skipped.Add(int64(300 * time.Millisecond))
	h.pass(m, message{user: "ann", op: wire.OpClientProbe, payload: &probe})
	h.skip(m, vitals.Period)
	if second := h.inspect(m); second.Measuring || second.Seats[0].RoundTripMS < 300 || second.Seats[0].Refusals != 1 {
		t.Errorf("after a round trip of 300 ms: %+v", second.Seats[0].Player)
	}

	h.skip(m, vitals.Kept*vitals.Period)
	probes := h.count("ann", wire.OpServerProbe)
	if h.skip(m, time.Minute); h.count("ann", wire.OpServerProbe) != probes {
		t.Error("the probes outlast the look")
	}
}

func TestAWorldShowsItsEntitiesAndWhatItsRulesCost(t *testing.T) {
	t.Parallel()
	var h *fake
	h = newFake(t, nil, WithGame("swarm", func() Game { return swarm{func() { h.skipped.Add(int64(time.Second)) }} }))
	m := h.create(`{"preset": "mmo", "game": "swarm", "world": {"spawns": [[0, 0]], "cell_size": 100}}`)
	h.join(m, "ann")
	h.inspect(m)
	h.passUntil(m, "a sample with the rules' time", func() bool { return !h.inspect(m).Measuring })
	if tick := h.inspect(m).TickTime; tick.RulesMS == nil || *tick.RulesMS < 10 || tick.EngineMS > *tick.RulesMS || tick.SlowestMS < 1000 {
		t.Errorf("the rules take all the time, and the figures are %+v", tick.Tick)
	}

	look := func(more string) (answer struct{ Picture host.Picture }) {
		must(t, h.call("douki_admin", "", fmt.Sprintf(`{"action": "picture", "key": %q, %s}`, m.match.Key, more), &answer))
		return answer
	}
	all := look(`"entity": 10000`).Picture
	if all.Total != 5001 || len(all.Entities) != 4000 || all.Entities[0][2] != 1 || string(all.Chosen.State) != "bee" {
		t.Errorf("%d of %d entities, first %v, and %+v", len(all.Entities), all.Total, all.Entities[0], all.Chosen)
	}
	if seen := look(`"viewer": 1, "entity": 10000, "area": [0, 0, 900, 900]`).Picture; seen.Total != 101 || len(seen.Sees) != 5 || !seen.Chosen.Unseen || seen.Chosen.State != nil {
		t.Errorf("%d in the area, of which the player sees %v, and %+v", seen.Total, seen.Sees, seen.Chosen)
	}
	for area, want := range map[[4]int]int{
		{math.MinInt32, math.MinInt32, math.MaxInt32, math.MaxInt32}: 5001, {-1 << 28, -1 << 28, 1 << 28, 1 << 28}: 5001, {9, 9, -9, -9}: 0,
	} {
		if got := look(fmt.Sprintf(`"viewer": 7, "area": [%d, %d, %d, %d]`, area[0], area[1], area[2], area[3])).Picture; got.Total != want || len(got.Sees) != 0 {
			t.Errorf("%v has %d entities, not %d", area, got.Total, want)
		}
	}
}

func TestASearchTakesItsTextAsText(t *testing.T) {
	t.Parallel()
	const ann = "0a000000-0000-4000-8000-000000000000"
	h := newFake(t, nil)
	running := h.create(`{"preset": "fps"}`)
	h.join(running, "Bob_the%")
	made, err := h.locate("douki_create", ann, `{"preset": "moba", "min_players": 1}`)
	must(t, err)
	ended := h.loop(made.Key)
	h.join(ended, "cyd")
	h.passUntil(ended, "a turn", func() bool { return h.count("cyd", wire.OpTurns) > 0 })
	_, err = h.admin(`{"action": "end", "key": %q}`, made.Key)
	must(t, err)
	ended.match.Close()
	must(t, h.node.cluster.Store.Flush(t.Context()))
	h.inspect(running)

	search := func(text string) (keys []string, err error) {
		var answer struct {
			Overview struct {
				Nodes   []cluster.Survey
				Ended   []struct{ Key string }
				Partial bool
			}
		}
		if err = h.call("douki_admin", "", `{"action": "overview", "search": "`+text+`"}`, &answer); answer.Overview.Partial {
			t.Errorf("%s: the database refused it", text)
		}
		for _, node := range answer.Overview.Nodes {
			for _, m := range node.Matches {
				keys = append(keys, m.Key)
			}
		}
		for _, m := range answer.Overview.Ended {
			keys = append(keys, m.Key)
		}
		return keys, err
	}
	for text, want := range map[string][]string{
		"": {running.match.Key, made.Key}, " MOB ": {made.Key}, made.Key: {made.Key}, made.Key[:12]: {made.Key}, ann: {made.Key},
		"fps": {running.match.Key}, "b_THE%": {running.match.Key}, "m_ba": nil, "m%": nil, `' OR ''='`: nil, `\\`: nil, `\ud800`: nil,
	} {
		if got, err := search(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q finds %v, not %v: %v", text, got, want, err)
		}
	}
	_, err = search(`\u0000`)
	wantFailure(t, err, failure.InvalidArgument, "search")

	for request, code := range map[string]failure.Code{
		`"action": "revoke", "key": "none"`:                                             failure.NotFound,
		`"action": "drain", "node": "none"`:                                             failure.NotFound,
		`"action": "ban", "user_id": "ann"`:                                             failure.InvalidArgument,
		`"action": "ban", "user_id": "f0000000-0000-4000-8000-000000000000"`:            failure.NotFound,
		`"action": "decode", "label": "text"`:                                           failure.InvalidArgument,
		`"action": "picture", "key": "` + h.create(`{"preset": "rts"}`).match.Key + `"`: failure.FailedPrecondition,
	} {
		_, err := h.admin("{%s}", request)
		wantFailure(t, err, code, "")
	}
}
