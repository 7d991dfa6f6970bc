package room

import (
	"slices"

	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// What players report goes to the ledger, and what it decides goes out to them.

func (r *Room) checksum(c *Client, checksum *wire.Checksum) *wire.Refusal {
	if refusal := r.checkReportedTurn(checksum.Turn); refusal != nil {
		return refusal
	}
	if desync := r.ledger.Checksum(c.seat.slot(), lockstep.Turn(checksum.Turn), checksum.Value, r.now); desync != nil {
		r.sendDesync(desync)
	}
	return nil
}

func (r *Room) snapshot(c *Client, part *wire.Snapshot) *wire.Refusal {
	claim, refusal := judge.ClaimOf(part)
	if refusal != nil {
		return refusal
	}
	if len(part.Data) > 0 {
		return r.ledger.Upload(judge.Offer{Claim: claim, From: c.seat.slot()}, part, r.spectatorHorizon(), r.now)
	}
	if refusal := r.checkReportedTurn(part.Turn); refusal != nil {
		return refusal
	}
	r.ledger.Vouch(c.seat.slot(), claim)
	return nil
}

func (r *Room) result(c *Client, result *wire.Result) *wire.Refusal {
	if len(result.Data) > wire.MaxResultBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a result holds at most %d", len(result.Data), wire.MaxResultBytes)
	}
	if r.ledger.Report(c.userID, result.Data) {
		r.storage.stateChanged = true
	}
	return nil
}

// checkReportedTurn refuses a turn whose state no client can have, or whose votes are forgotten.
func (r *Room) checkReportedTurn(number uint32) (refusal *wire.Refusal) {
	switch turn := lockstep.Turn(number); {
	case turn == 0:
		return wire.Refuse(wire.Malformed, "turn is 0; turns count from 1")
	case turn > r.turns.visible:
		refusal = wire.Refuse(wire.TooEarly, "turn %d has not gone out", turn)
	case turn < r.oldestReportedTurn():
		refusal = wire.Refuse(wire.TooLate, "turn %d is more than %d turns back", turn, wire.MaxReportAgeTurns)
	default:
		return nil
	}
	refusal.Turn = number
	return refusal
}

func (r *Room) oldestReportedTurn() lockstep.Turn {
	return turnsBefore(r.turns.visible, wire.MaxReportAgeTurns)
}

// judgeReports sends the desyncs that are due, and asks for the next snapshot.
func (r *Room) judgeReports() {
	news, reminders := r.ledger.Desyncs(r.oldestReportedTurn(), r.now)
	for _, desync := range news {
		r.sendDesync(desync)
	}
	for _, desync := range reminders {
		if s := r.seats.bySlot[wire.Slot(desync.Slots[0])]; s != nil && s.client != nil {
			r.send(wire.OpDesync, s.client, wire.PayloadOf(desync))
		}
	}
	r.turns.delayedDesyncs = slices.DeleteFunc(r.turns.delayedDesyncs, func(desync *wire.Desync) bool {
		seen := lockstep.Turn(desync.Turn) <= r.spectatorHorizon()
		if seen {
			r.broadcast(wire.OpDesync, r.those((*Client).isSpectator), wire.PayloadOf(desync))
		}
		return seen
	})
	if wanted, ask := r.ledger.NextUpload(r.now); ask {
		r.send(wire.OpSnapshotWanted, r.seats.bySlot[wanted.From].client, wire.PayloadOf(&wire.SnapshotWanted{Turn: uint32(wanted.Turn)}))
	}
}

func (r *Room) sendDesync(desync *wire.Desync) {
	r.turns.desyncs++
	r.broadcast(wire.OpDesync, r.those((*Client).isPlayer), wire.PayloadOf(desync))
	if r.Config.MaxSpectators > 0 {
		r.turns.delayedDesyncs = append(r.turns.delayedDesyncs, desync)
	}
	if slices.Contains(r.ledger.History(), desync) {
		r.out.Desyncs, r.storage.stateChanged = append(r.out.Desyncs, desync), true
	}
}
