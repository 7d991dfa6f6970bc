package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// toyPlayer plays the toy game through a runner, and remembers what it was shown.
type toyPlayer struct {
	*client.Runner
	match     *client.Match
	game      *toy.Game
	turns     []*wire.Turn      // In the order played.
	digests   map[uint32]string // The start of the state, which depends on all of its past.
	snapshots []*client.Snapshot
	desyncs   []*wire.Desync
	queued    int
	dropped   int
	statuses  []client.Status
	end       *wire.End
}

// toyTable gives its players their frames, all from the test's goroutine.
type toyTable struct {
	t          *testing.T
	began      time.Time
	stateBytes int
	idle       bool
	players    []*toyPlayer
}

func (table *toyTable) seat(match *client.Match, options client.RunnerOptions) *toyPlayer {
	p := &toyPlayer{match: match, digests: map[uint32]string{}}
	options.Confirmed = func(turn *wire.Turn, state []byte) {
		p.turns, p.digests[turn.Turn] = append(p.turns, turn), string(state[:4])
		if !table.idle && match.Welcome().Slot != 0 && turn.Turn%3 == 0 && p.Progress().Behind < 3 {
			check(table.t, p.Queue(fmt.Append(nil, p.queued)))
			p.queued++
		}
	}
	var err error
	p.Runner, err = client.NewRunner(match, func(start *wire.Start) smooth.Game {
		if p.game != nil {
			table.t.Fatal("a second Start")
		}
		p.game = toy.New(start, table.stateBytes)
		return p.game
	}, options)
	check(table.t, err)
	table.players = append(table.players, p)
	return p
}

func (table *toyTable) playUntil(what string, holds func() bool) {
	table.t.Helper()
	eventually(table.t, what, func() bool {
		for _, p := range table.players {
			events, err := p.Update(time.Since(table.began))
			check(table.t, err)
			for _, event := range events {
				p.note(table.t, event)
			}
		}
		return holds()
	})
}

func (p *toyPlayer) note(t *testing.T, event client.Event) {
	switch e := event.(type) {
	case *client.Snapshot:
		p.snapshots = append(p.snapshots, e)
	case *wire.Desync:
		p.desyncs = append(p.desyncs, e)
	case *wire.End:
		p.end = e
	case *client.Dropped:
		p.dropped += len(e.Ops)
	case *client.Fault:
		t.Fatal(e.Err)
	case client.Status:
		if p.statuses = append(p.statuses, e); e.State == client.Closed {
			check(t, e.Err)
		}
	}
}

// playOn plays until everyone is some turns past the newest so far, and checks that they agree there.
func (table *toyTable) playOn(turns uint32) {
	table.t.Helper()
	var last uint32
	for _, p := range table.players {
		last = max(last, p.Progress().Confirmed+p.Progress().Behind+turns)
	}
	table.playUntil(fmt.Sprint("everyone has played turn ", last), func() bool {
		return !slices.ContainsFunc(table.players, func(p *toyPlayer) bool { return p.Progress().Confirmed < last })
	})
	for i, p := range table.players {
		if p.digests[last] != table.players[0].digests[last] {
			table.t.Fatalf("player %d differs at turn %d", i, last)
		}
	}
}

// playUntilASnapshotIsAgreed asks as a spectator, who until then gets the turns from the first.
func (table *toyTable) playUntilASnapshotIsAgreed(ref client.Ref, url string) {
	t := table.t
	t.Helper()
	for scout, agreed := newUser(t, url), false; !agreed; {
		table.playOn(20)
		match := join(t, scout, ref, client.JoinOptions{Spectator: true, Snapshot: true})
		agreed = await[*wire.Turn](t, match).Turn > 1
		match.Close()
		if time.Since(table.began) > 2*patience {
			t.Fatal("no snapshot was agreed")
		}
	}
}

// newToyTable seats three players who differ in encoding, path and rollback.
func newToyTable(t *testing.T, config string, stateBytes int, urls ...string) (*toyTable, client.Ref, *client.Client) {
	table := &toyTable{t: t, began: time.Now(), stateBytes: stateBytes}
	host := newUser(t, urls...)
	ref := create(t, host, config)
	table.seat(join(t, host, ref, client.JoinOptions{}), client.RunnerOptions{})
	table.seat(join(t, newUser(t, urls...), ref, client.JoinOptions{Encoding: wire.JSON}), client.RunnerOptions{})
	table.seat(join(t, newUser(t, urls...), ref, client.JoinOptions{UDP: true}), client.RunnerOptions{Rollback: 4})
	return table, ref, host
}

func TestRunnerRepairsADesyncAndReconnects(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"strict", "optimistic"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			config := `{"preset": "rts", "min_players": 3, "max_spectators": 1, "tick_rate": 30, "lockstep": {"snapshot_turns": 15, "mode": "` + mode + `"}}`
			url := sharedServer(t).URL()
			table, ref, _ := newToyTable(t, config, 5000, url)
			table.playUntilASnapshotIsAgreed(ref, url)
			sick := table.players[1]
			sick.game.Corrupt()
			table.playUntil("the repair has come", func() bool { return len(sick.snapshots) > 0 })
			table.playOn(15)
			for _, p := range table.players {
				p.match.Drop()
				table.playOn(10)
			}
			named := table.players[0].desyncs
			if len(named) != 1 || !slices.Equal(named[0].Slots, []uint32{2}) || sick.snapshots[0].Turn == 0 {
				t.Errorf("desyncs %v, repaired from turn %d", named, sick.snapshots[0].Turn)
			}
		})
	}
}

func TestRunnerGivesALateJoinerASnapshotOf1MB(t *testing.T) {
	t.Parallel()
	const stateBytes = 1 << 20
	url := sharedServer(t).URL()
	config := `{"world": null, "min_players": 3, "max_spectators": 1, "lockstep": {"snapshot_turns": 10}}`
	table, ref, _ := newToyTable(t, config, stateBytes, url)

	table.playOn(150) // The upload takes 16 s.
	table.playUntilASnapshotIsAgreed(ref, url)
	late := table.seat(join(t, newUser(t, url), ref, client.JoinOptions{Snapshot: true, Encoding: wire.JSON}), client.RunnerOptions{})
	table.playOn(10)
	if len(late.snapshots) != 1 || len(late.snapshots[0].State) != stateBytes || late.turns[0].Turn != late.snapshots[0].Turn+1 {
		t.Errorf("%d snapshots, and then turn %d", len(late.snapshots), late.turns[0].Turn)
	}
}

func TestADurableMatchSurvivesTenKillsOnTwoNodes(t *testing.T) {
	t.Parallel()
	first := startServer(t, devserver.Options{})
	nodes := []*devserver.Server{first, startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})}
	config := `{"preset": "moba", "min_players": 3, "tick_rate": 30, "durable": true, "max_spectators": 1}`
	table, ref, host := newToyTable(t, config, 0, nodes[0].URL(), nodes[1].URL())
	players := table.players
	table.seat(join(t, newUser(t, nodes[0].URL(), nodes[1].URL()), ref, client.JoinOptions{Spectator: true}), client.RunnerOptions{})

	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	for kill := range 10 {
		table.playOn(3 + random.Uint32N(15))
		check(t, players[kill%3].match.Send(&wire.Draw{Id: uint32(kill + 1), Bound: 1000}))
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		owner, heard := nodes[kill%2], len(players[0].statuses)
		owner.Kill()
		table.playUntil("the other node has taken over", func() bool { return len(players[0].statuses) >= heard+2 })
		table.playOn(3)
		check(t, owner.Restart(soon(t)))
	}
	table.idle = true
	table.playOn(45)
	for _, p := range players[:2] { // A majority, which may end the match before a third could vote.
		check(t, p.match.Send(&wire.Result{Data: []byte("survived")}))
	}
	table.playUntil("the match has closed", func() bool {
		return !slices.ContainsFunc(table.players, func(p *toyPlayer) bool { return p.statuses[len(p.statuses)-1].State != client.Closed })
	})

	var saved []*wire.Turn
	for page, err := range host.ReplayPages(soon(t), ref.Key) {
		check(t, err)
		saved = append(saved, page.Turns...)
	}
	for i, p := range table.players {
		if !slices.EqualFunc(p.turns, saved, func(a, b *wire.Turn) bool { return proto.Equal(a, b) }) || len(p.desyncs) > 0 {
			t.Errorf("player %d played %d turns, which are not the %d saved; desyncs %v", i, len(p.turns), len(saved), p.desyncs)
		}
	}
	checkOpsAndDraws(t, saved, players, 10)
}

// checkOpsAndDraws checks that each op went into one turn unless it was reported, and each draw into one.
func checkOpsAndDraws(t *testing.T, turns []*wire.Turn, players []*toyPlayer, wantDraws int) {
	t.Helper()
	ops, draws := map[uint32][][]byte{}, 0
	for _, turn := range turns {
		draws += len(turn.Draws)
		for _, input := range turn.Inputs {
			ops[input.Slot] = append(ops[input.Slot], input.Ops...)
		}
	}
	for _, p := range players {
		own := ops[p.match.Welcome().Slot]
		slices.SortFunc(own, bytes.Compare)
		if applied := len(own); applied == 0 || applied+p.dropped != p.queued || len(slices.CompactFunc(own, bytes.Equal)) != applied {
			t.Errorf("of %d ops, %d were dropped and these applied: %s", p.queued, p.dropped, own)
		}
	}
	if draws != wantDraws {
		t.Errorf("%d draws, want %d", draws, wantDraws)
	}
}
