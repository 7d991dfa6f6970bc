// Package wire holds the messages of the Douki protocol, their op codes and their two encodings.
package wire

import "time"

// Slot numbers a player's seat in a match, from 1. A spectator's is 0.
type Slot uint32

// EntityID names an entity in a match's world, from 1.
type EntityID uint32

// The values of End.Reason.
const (
	EndFinished  = "finished"
	EndDisputed  = "disputed"
	EndUnjudged  = "unjudged"  // The match's referee gave no result in time.
	EndCancelled = "cancelled" // The match never started.
	EndEmpty     = "empty"
	EndShutdown  = "shutdown"
	EndLimit     = "limit"
	EndError     = "error"
)

// What a client may send.
const (
	MaxMessagesPerSecond = 120 // And as many at once.
	MaxInputOps          = 32
	MaxInputBytes        = 1024
	MaxCommandBytes      = 2048
	// MaxOpenCommands is how far a Command's seq may be past its answered.
	MaxOpenCommands  = 32
	MaxPickBytes     = 1024
	MaxResultBytes   = 2048
	MaxSnapshotBytes = 2 << 20
	// MaxSnapshotPartBytes keeps a part within Nakama's 4 KB, even as base64 inside base64.
	MaxSnapshotPartBytes = 2000
	// MaxReportAgeTurns is how far back the turn of a Checksum or a Snapshot may lie.
	MaxReportAgeTurns = 3600
)

// CommandMemory is how long after first sending a numbered command a client may rely on the match to know of it.
const CommandMemory = 5 * time.Minute
