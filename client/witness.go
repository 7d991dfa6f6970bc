package client

import (
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

const (
	// keptSnapshots is how many vouched states the server may still ask for.
	keptSnapshots = 4
	// keptStates covers the time that a Desync can take to come, at five checksums a second.
	keptStates = 20
	// uploadCredit is how much unused upload time a slow frame may make up.
	uploadCredit = 100 * time.Millisecond
)

// StateWanted is the event that asks for the state of a desync's turn, for `douki desync`. A [Runner] answers it.
type StateWanted struct{ Turn uint32 }

// witness tells the server what the game's state is, with checksums and snapshots.
type witness struct {
	link  Link
	terms terms.Terms

	reported uint32 // No turn is reported twice, even when a repair plays it again.
	checked  []Snapshot
	vouched  []upload
	upload   upload
	evidence upload // A state of a desync. It waits for upload, which a repair may need.
	nextPart time.Duration
}

// report is for a confirmed turn that went out age turns ago. Old turns are left out, since
// catching up would otherwise send a flood. A report that is lost is not worth sending again.
func (w *witness) report(turn, age uint32, state func() []byte) error {
	if turn <= w.reported {
		return nil
	}
	w.reported = turn
	if turn%w.terms.ChecksumEvery == 0 && age <= w.terms.LevelTurns {
		w.checked = keepLast(append(w.checked, Snapshot{turn, state()}), keptStates)
		_ = w.link.Send(&wire.Checksum{Turn: turn, Value: terms.Checksum(state())})
	}
	if every := w.terms.SnapshotEvery; every == 0 || turn%every != 0 || age >= min(every, wire.MaxReportAgeTurns/2) {
		return nil
	}
	snapshot, err := newUpload(Snapshot{Turn: turn, State: state()})
	if err != nil {
		return fmt.Errorf("%w; save less, or set lockstep.snapshot_turns to 0", err)
	}
	w.vouched = keepLast(append(w.vouched, snapshot), keptSnapshots)
	_ = w.link.Send(snapshot.voucher())
	return nil
}

func keepLast[T any](list []T, count int) []T { return slices.Delete(list, 0, max(len(list)-count, 0)) }

// stateAt gives the state whose checksum was reported for a turn, if it is still kept.
func (w *witness) stateAt(turn uint32) []byte {
	if i := slices.IndexFunc(w.checked, func(s Snapshot) bool { return s.Turn == turn }); i >= 0 {
		return w.checked[i].State
	}
	return nil
}

func (w *witness) wanted(turn uint32, now time.Duration) {
	for _, snapshot := range w.vouched {
		if snapshot.Turn == turn {
			w.upload, w.nextPart = snapshot, now
		}
	}
}

func (w *witness) stateWanted(turn uint32, now time.Duration) {
	if evidence, err := newEvidence(Snapshot{turn, w.stateAt(turn)}); err == nil {
		w.evidence, w.nextPart = evidence, max(w.nextPart, now)
	}
}

// send sends what is due of an upload.
func (w *witness) send(now time.Duration) {
	w.nextPart = max(w.nextPart, now-uploadCredit)
	for _, u := range [...]*upload{&w.upload, &w.evidence} {
		for ; !u.done() && w.nextPart <= now; w.nextPart += uploadInterval {
			if w.link.Send(u.nextPart()) != nil {
				w.abort() // The server will ask someone else.
			}
		}
	}
}

func (w *witness) refused(refusal *wire.Refusal) {
	for _, u := range [...]*upload{&w.upload, &w.evidence} {
		if wire.Op(refusal.OpCode) == wire.OpSnapshot && refusal.Turn == u.Turn {
			*u = upload{}
		}
	}
}

func (w *witness) abort() { w.upload, w.evidence = upload{}, upload{} }
