// Package wire holds the messages of the Douki protocol, their op codes and their two encodings.
package wire

// Slot numbers a player's seat in a match, from 1. A spectator's is 0.
type Slot uint32

// EntityID names an entity in a match's world, from 1.
type EntityID uint32

// Op is the Nakama op code that says which message a payload holds.
type Op int64

// The op codes that a client sends.
const (
	OpInput        Op = 1
	OpReady        Op = 2
	OpChecksum     Op = 3
	OpSnapshot     Op = 4
	OpResult       Op = 5
	OpDraw         Op = 6
	OpAck          Op = 7
	OpResync       Op = 8
	OpMove         Op = 10
	OpSteer        Op = 11
	OpClientEvent  Op = 12
	OpHit          Op = 13
	OpSetState     Op = 14
	OpPing         Op = 20
	OpClientTunnel Op = 21 // The UDP path's own bytes, while they travel by WebSocket.
)

// The op codes that the server sends.
const (
	OpWelcome        Op = 101
	OpStart          Op = 102
	OpTurns          Op = 103
	OpDesync         Op = 104
	OpServerSnapshot Op = 105
	OpDrawn          Op = 106
	OpEnd            Op = 107
	OpRoster         Op = 108
	OpSnapshotWanted Op = 109
	OpWorld          Op = 110
	OpCorrection     Op = 111
	OpEvent          Op = 112
	OpVerdict        Op = 113
	OpPong           Op = 120
	OpTicket         Op = 121
	OpServerTunnel   Op = 122 // The UDP path's own bytes, while they travel by WebSocket.
	OpRefusal        Op = 199
)

// The values of End.Reason.
const (
	EndFinished = "finished"
	EndDisputed = "disputed"
	EndEmpty    = "empty"
	EndShutdown = "shutdown"
	EndLimit    = "limit"
	EndError    = "error"
)

// What a client may send.
const (
	MaxMessagesPerSecond = 120 // And as many at once.
	MaxInputOps          = 32
	MaxInputBytes        = 1024
	MaxResultBytes       = 2048
	MaxSnapshotBytes     = 2 << 20
	// MaxSnapshotPartBytes keeps a part within Nakama's 4 KB, even as base64 inside base64.
	MaxSnapshotPartBytes = 2000
	// MaxReportAgeTurns is how far back the turn of a Checksum or a Snapshot may lie.
	MaxReportAgeTurns = 3600
)
