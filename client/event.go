package client

// Event is something that happened in a match. Switch on its type:
//
//   - *wire.Welcome, first; again only if a reconnect led to another seat
//   - *wire.Lobby, after each change until the start
//   - *wire.Start, once
//   - *wire.Turn, each once and in order; after a *Snapshot they go on from the snapshot's turn
//   - *Snapshot, when asked for by JoinOptions.Snapshot or wire.Resync
//   - *wire.World, unpacked, and *wire.Roster: always the changes since the one before
//   - *wire.Desync, *wire.SnapshotWanted, *wire.Drawn, *wire.Correction, *wire.Event,
//     *wire.Verdict, *wire.Reply, *wire.Pong, *wire.Refusal and *wire.End, as the server sent them
//   - *wire.KillCam, with its parts joined, for a [WorldPlayback]
//   - *wire.Travel, when the rules send the player to another zone; the client follows, and the events begin again with Welcome
//   - Status, when the connection changes; the last event is a Status that is Closed,
//     unless Close was called while the queue of events was full
//   - Lost, for an event or a hit that a connection lost
//   - Undone, when a resume has taken back commands that were answered
//   - StateWanted, after a desync; a Runner answers it, and a game without one may ignore it
//   - *Fault, for a message that had to be skipped
//
// More types may be added, so ignore those that you do not know.
type Event any

// Snapshot is a game's whole state after a turn, checked against the hash that a majority or the referee vouched for.
// Turn 0 has no State and means: begin again from Start.
type Snapshot struct {
	Turn  uint32
	State []byte
}

// Fault reports a message that the client skipped. The match goes on.
type Fault struct {
	Err error // Wraps ErrMalformed, unless it is an error that Nakama sent.
}

// Status reports a change in the connection.
type Status struct {
	State State
	Err   error // Why it is Reconnecting or Closed; nil once a match has ended in good order.
}

// State is the state of a match's connection.
type State string

// The states. A match is Connected when Join returns, with no event to say so.
const (
	Connected    State = "connected"
	Reconnecting State = "reconnecting"
	Closed       State = "closed"
)
