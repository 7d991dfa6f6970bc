package judge

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// table is a match under the majority vote, whose users are named after their slots.
type table struct {
	*Ledger
	t    *testing.T
	turn lockstep.Turn
	now  time.Duration
}

func player(slot int) *wire.Player { return &wire.Player{Slot: uint32(slot), UserId: fmt.Sprint(slot)} }

func newTable(t *testing.T, players int) *table {
	m := &table{Ledger: NewLedger(NewMajority(Quorum{Seats: players, Absence: absence})), t: t}
	for slot := range players {
		m.Arrive(player(slot+1), 0)
	}
	return m
}

// report sends the checksums of the next turn, from slot 1 up.
func (m *table) report(values ...uint32) {
	m.turn++
	for i, value := range values {
		m.Checksum(wire.Slot(i+1), m.turn, value, m.now)
	}
}

// named lets a second pass, and returns the slots that are named in it.
func (m *table) named() (slots []uint32) {
	m.now += time.Second
	news, _ := m.Desyncs(0, m.now)
	for _, desync := range news {
		slots = append(slots, desync.Slots...)
	}
	return slots
}

func (m *table) expectNamed(want ...uint32) {
	m.t.Helper()
	if got := m.named(); !slices.Equal(got, want) {
		m.t.Fatalf("turn %d names %v, want %v", m.turn, got, want)
	}
}

func claimOf(turn lockstep.Turn, state string) Claim {
	return Claim{turn, sha256.Sum256([]byte(state)), uint32(len(state))}
}

func (m *table) expectAsked(slot wire.Slot) Offer {
	m.t.Helper()
	offer, _ := m.NextUpload(m.now)
	if offer.From != slot {
		m.t.Fatalf("slot %d is asked for a snapshot, want %d", offer.From, slot)
	}
	return offer
}

// agree has slots 1 and 2 vouch for the current turn, and the first upload it.
func (m *table) agree(spectatorHorizon lockstep.Turn) {
	m.t.Helper()
	m.Vouch(1, claimOf(m.turn, "state"))
	m.Vouch(2, claimOf(m.turn, "state"))
	if refusal := m.Upload(m.expectAsked(1), &wire.Snapshot{Data: []byte("state")}, spectatorHorizon, m.now); refusal != nil {
		m.t.Fatal(refusal)
	}
}

func TestAPlayerIsNamedAgainAfterEachResync(t *testing.T) {
	m := newTable(t, 3)
	for range 20 {
		m.report(7, 7, 8)
		m.expectNamed(3)
		m.report(7, 7, 8)
		m.expectNamed()
		m.Resync(3)
	}
}

func TestNobodyIsNamedForAStateThatHasBeenReplaced(t *testing.T) {
	m := newTable(t, 2)
	m.report(8, 7)
	m.expectNamed(1, 2)
	m.report(8) // On its way when the Desync went out.
	m.Resync(1)
	m.Resync(2)
	m.Checksum(2, m.turn, 7, m.now)
	for range 3 {
		m.expectNamed()
	}
}

func TestTheHistoryHoldsTheEvidenceAndFitsASmallFrame(t *testing.T) {
	m := newTable(t, 3)
	m.report(7, 7, 7)
	m.agree(m.turn)
	m.turn++
	for _, slot := range []wire.Slot{3, 1, 2} {
		m.Checksum(slot, m.turn, 7+uint32(slot/3), m.now)
	}
	m.expectNamed(3)
	want := &wire.Desync{Turn: 2, Slots: []uint32{3}, SnapshotTurn: 1,
		Checksums: []*wire.SlotChecksum{{Slot: 1, Value: 7}, {Slot: 2, Value: 7}, {Slot: 3, Value: 8}}}
	if got := m.History(); len(got) != 1 || got[0].String() != want.String() {
		t.Fatalf("the history is %v, want %v", got, want)
	}

	for _, players := range []int{2, 32, 128} {
		m, values := newTable(t, players), make([]uint32, players)
		for range 100 {
			for i := range values {
				values[i] = ^uint32(i)
				m.Resync(wire.Slot(i + 1))
			}
			m.report(values...)
			m.named()
		}
		kept, size := len(m.History()), len(wire.JSON.Marshal(&wire.End{Desyncs: m.History()}))
		if kept != min(maxKeptDesyncs, maxKeptChecksums/players) || size > 48<<10 {
			t.Fatalf("%d players leave %d desyncs in %d bytes", players, kept, size)
		}
	}
}

func TestAnUploadPassesToTheNextPlayerWhenItFails(t *testing.T) {
	m := newTable(t, 5)
	for slot := range wire.Slot(5) {
		if slot == 2 {
			m.expectAsked(0)
		}
		m.Vouch(slot+1, claimOf(9, "state"))
	}
	m.expectAsked(1)
	m.Depart(player(1), m.now)
	m.expectAsked(2)
	m.Arrive(player(2), m.now) // A new socket knows nothing of the request.
	if m.Upload(m.expectAsked(3), &wire.Snapshot{Data: []byte("fraud")}, 9, m.now) == nil {
		t.Fatal("data without the hash is taken")
	}
	m.expectAsked(4)
	m.now += uploadGrace
	if refusal := m.Upload(m.expectAsked(5), &wire.Snapshot{Data: []byte("state")}, 9, m.now); refusal != nil {
		t.Fatal(refusal)
	}
	if got := m.Snapshot(9); string(got.Data) != "state" || m.Snapshot(8).Turn != 0 {
		t.Fatalf("the snapshot is %+v", got)
	}
}

func TestAnOlderSnapshotIsKeptForSpectators(t *testing.T) {
	m := newTable(t, 2)
	for m.turn = 100; m.turn <= 300; m.turn += 100 {
		m.agree(m.turn - 50)
	}
	if players, spectators := m.Snapshot(300).Turn, m.Snapshot(250).Turn; players != 300 || spectators != 200 {
		t.Fatalf("players get turn %d and spectators turn %d", players, spectators)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		results []string // From slot 1 up; "" is a player who leaves without one.
		after   time.Duration
		want    string
	}{
		"a majority":           {[]string{"a", "b", "a"}, 0, "finished a"},
		"no majority":          {[]string{"a", "b"}, 0, "disputed "},
		"a leaver still votes": {[]string{"a", ""}, absence - 1, " "},
		"but not for ever":     {[]string{"a", ""}, absence, "finished a"},
	} {
		m := newTable(t, len(c.results))
		for i, result := range c.results {
			if who := player(i + 1); result == "" {
				m.Depart(who, 0)
			} else if !m.Report(who.UserId, 1, []byte(result)) || m.Report(who.UserId, 1, []byte("second thoughts")) {
				t.Errorf("%s: the first report must count, and only that", name)
			}
		}
		if reason, result := m.Verdict(c.after); reason+" "+string(result) != c.want {
			t.Errorf("%s: %q with %q, want %q", name, reason, result, c.want)
		}
	}
}

const absence = 30 * time.Second
