package client

import (
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/wire"
)

const (
	// keptSnapshots is how many vouched states the server may still ask for.
	keptSnapshots = 4
	// uploadCredit is how much unused upload time a slow frame may make up.
	uploadCredit = 100 * time.Millisecond

	// A Resync is sent again this long after a refusal, or after no answer at all.
	resyncRetry   = time.Second
	resyncTimeout = 30 * time.Second
)

// witness is a runner's part in agreeing on the game's state: checksums, snapshots and repair.
type witness struct {
	reported uint32 // No turn is reported twice, even when a repair plays it again.
	kept     []upload
	upload   upload
	nextPart time.Duration

	repairing  bool
	nextResync time.Duration
}

// report tells the server about the turn just confirmed. Old turns are left out, since
// catching up would otherwise send a flood. A report that is lost is not worth sending again.
func (r *Runner) report(turn uint32) error {
	w := &r.witness
	if w.repairing || turn <= w.reported || r.slot() == 0 || r.last != nil {
		return nil
	}
	w.reported = turn
	age := r.head - turn
	if turn%r.terms.checksumEvery == 0 && age <= r.terms.levelTurns {
		var checksum fixed.Checksum
		checksum.Bytes(r.rollback.State())
		_ = r.link.Send(&wire.Checksum{Turn: turn, Value: checksum.Sum()})
	}
	if every := r.terms.snapshotEvery; every == 0 || turn%every != 0 || age >= min(every, wire.MaxReportAgeTurns/2) {
		return nil
	}
	snapshot, err := newUpload(Snapshot{Turn: turn, State: r.rollback.State()})
	if err != nil {
		return fmt.Errorf("%w; save less, or set lockstep.snapshot_turns to 0", err)
	}
	w.kept = append(w.kept, snapshot)
	w.kept = slices.Delete(w.kept, 0, max(len(w.kept)-keptSnapshots, 0))
	_ = r.link.Send(snapshot.voucher())
	return nil
}

func (w *witness) wanted(turn uint32, now time.Duration) {
	for _, snapshot := range w.kept {
		if snapshot.Turn == turn {
			w.upload, w.nextPart = snapshot, now
		}
	}
}

// send sends what is due of an upload or a repair.
func (w *witness) send(link Link, now time.Duration) {
	if w.repairing && now >= w.nextResync && link.Send(new(wire.Resync)) == nil {
		w.nextResync = now + resyncTimeout
	}
	w.nextPart = max(w.nextPart, now-uploadCredit)
	for ; !w.upload.done() && w.nextPart <= now; w.nextPart += uploadInterval {
		if link.Send(w.upload.nextPart()) != nil {
			w.upload = upload{} // The server will ask someone else.
		}
	}
}

func (w *witness) refused(refusal *wire.Refusal, now time.Duration) {
	switch op := wire.Op(refusal.OpCode); {
	case op == wire.OpResync:
		w.nextResync = now + resyncRetry
	case op == wire.OpSnapshot && refusal.Turn == w.upload.Turn:
		w.upload = upload{}
	}
}
