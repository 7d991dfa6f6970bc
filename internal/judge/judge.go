// Package judge decides who is right in a lockstep match: whose state has diverged, which snapshot may
// be handed to others, and how the match ended. A [Ledger] holds what the players have reported, and
// puts those three questions to a [Judge]. Like the room that owns it, it has no I/O and no clock.
package judge

import (
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Judge is one way of deciding. Its caller has checked each report's shape and turn.
type Judge interface {
	// Checksum takes a player's checksum, and returns a Desync if that can be known at once.
	Checksum(slot wire.Slot, turn lockstep.Turn, value uint32, now time.Duration) *wire.Desync
	// Desyncs returns those that have come to light since the last call. A reminder is only for the one
	// player that it names. No turn before oldest will be reported again.
	Desyncs(members *Members, oldest lockstep.Turn, now time.Duration) (news, reminders []*wire.Desync)
	// Rejoin notes that a player has a new connection, and may have missed a Desync.
	Rejoin(slot wire.Slot)
	// Resync notes that a player is replacing its state, and reports whether it had been named.
	Resync(slot wire.Slot) bool

	// Vouch takes a player's claim about the state after a turn.
	Vouch(slot wire.Slot, claim Claim)
	// Trusted returns the claims to believe, once for each player who can upload one, in slot order.
	Trusted(members *Members, now time.Duration) []Offer
	// Release forgets a slot whose seat has been freed.
	Release(slot wire.Slot)

	// Verdict returns the reason for which the match ends, or "" while it does not.
	Verdict(members *Members, now time.Duration) (reason string, result []byte)
}

// Offer is a state that a player holds.
type Offer struct {
	Claim
	From wire.Slot
}
