package judge

import (
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Ledger is what a match's players have reported, and what came of it. It is the same under any [Judge].
type Ledger struct {
	Members
	judge     Judge
	snapshots snapshots
	history   history
}

// NewLedger returns an empty ledger.
func NewLedger(judge Judge) *Ledger {
	return &Ledger{
		Members:   Members{byUser: map[string]*member{}},
		judge:     judge,
		snapshots: snapshots{lastFailed: map[wire.Slot]lockstep.Turn{}},
	}
}

// Arrive notes a player's new connection, which may replace an older one.
func (l *Ledger) Arrive(who *wire.Player, now time.Duration) {
	l.arrive(who, now)
	l.judge.Rejoin(wire.Slot(who.Slot))
	l.snapshots.abort(wire.Slot(who.Slot))
}

// Depart notes that a player who had arrived is no longer connected.
func (l *Ledger) Depart(who *wire.Player, now time.Duration) {
	l.depart(who, now)
	l.snapshots.abort(wire.Slot(who.Slot))
}

// Release forgets a slot whose seat has been freed. Its player stays a member.
func (l *Ledger) Release(slot wire.Slot) {
	l.judge.Release(slot)
	delete(l.snapshots.lastFailed, slot)
}

// Checksum takes a player's checksum, and returns a Desync for everyone if that can be known at once.
func (l *Ledger) Checksum(slot wire.Slot, turn lockstep.Turn, value uint32, now time.Duration) *wire.Desync {
	desync := l.judge.Checksum(slot, turn, value, now)
	if desync != nil {
		desync.SnapshotTurn = uint32(l.snapshots.latestTurn())
		l.history.add(desync)
	}
	return desync
}

// Desyncs returns those that have come to light since the last call. The news is for everyone, and a
// reminder only for the one player that it names. No turn before oldest will be reported again.
func (l *Ledger) Desyncs(oldest lockstep.Turn, now time.Duration) (news, reminders []*wire.Desync) {
	news, reminders = l.judge.Desyncs(&l.Members, oldest, now)
	for _, desync := range slices.Concat(news, reminders) {
		desync.SnapshotTurn = uint32(l.snapshots.latestTurn())
	}
	for _, desync := range news {
		l.history.add(desync)
	}
	return news, reminders
}

// Resync notes that a player is replacing its state, so that it is named again if it still differs.
func (l *Ledger) Resync(slot wire.Slot) { l.judge.Resync(slot) }

// History returns the match's first desyncs, oldest first. The list only grows.
func (l *Ledger) History() []*wire.Desync { return slices.Clip(l.history.kept) }

// RestoreDesync adds to the history of a match that is being resumed.
func (l *Ledger) RestoreDesync(desync *wire.Desync) { l.history.add(desync) }

// Vouch takes a player's claim about the state after a turn.
func (l *Ledger) Vouch(slot wire.Slot, claim Claim) {
	l.judge.Vouch(slot, claim)
	l.snapshots.uploadPossible = true
}

// NextUpload returns the state to ask a connected player for, if it is time to ask.
func (l *Ledger) NextUpload(now time.Duration) (wanted Offer, ask bool) {
	if !l.snapshots.needsOffers(now) {
		return Offer{}, false
	}
	return l.snapshots.choose(l.judge.Trusted(&l.Members, now), now)
}

// Upload takes the next part of the state that NextUpload asked for. Once that is whole, an older
// snapshot is kept only for spectators, who may see up to spectatorHorizon.
func (l *Ledger) Upload(offer Offer, part *wire.Snapshot, spectatorHorizon lockstep.Turn, now time.Duration) *wire.Refusal {
	return l.snapshots.take(offer, part, spectatorHorizon, now)
}

// AbortUpload gives up on an upload from a slot, if there is one.
func (l *Ledger) AbortUpload(slot wire.Slot) { l.snapshots.abort(slot) }

// Keep takes a whole state from a referee that needs no upload.
func (l *Ledger) Keep(s *Snapshot, spectatorHorizon lockstep.Turn) {
	if s.Turn > l.snapshots.latestTurn() {
		l.snapshots.keep(s, spectatorHorizon)
	}
}

// Snapshot returns the latest trusted state up to a turn, or else that of turn 0. Do not change it.
func (l *Ledger) Snapshot(horizon lockstep.Turn) *Snapshot { return l.snapshots.latest(horizon) }

// Verdict returns the reason for which the reports end the match, or "" while they do not.
func (l *Ledger) Verdict(now time.Duration) (reason string, result []byte) {
	return l.judge.Verdict(&l.Members, now)
}
