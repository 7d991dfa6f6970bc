package journal

import "github.com/douki/douki/wire"

// Record is what became worth keeping since a match's previous record. An unset field has not changed.
// A durable match makes one a turn; any other makes a few, and hands its turns over at its end.
// Nothing in a record changes once it has been handed over.
type Record struct {
	// Label is the match's public label. The first record and the last have it.
	Label string
	// State is what a durable match needs besides its turns to be resumed. It holds the secret.
	State []byte
	// Players are user ids that may resume the match and read its replay from now on. One may come twice.
	// With Start they replace the earlier ones, since those who left the lobby never played.
	Players []string
	Start   *wire.Start
	// Turns follow on from those of the previous record.
	Turns []Span
	End   *wire.End
	// Call is the payload of the end call. With End it is to be made; without, it is kept in case the match is lost.
	Call []byte
}

// Span is a run of turns, First to Last inclusive.
type Span struct {
	First, Last uint32
	// Data is a wire.Turns in protobuf, so spans can be joined by appending their data.
	Data []byte
}

// Saved is a durable match as storage holds it.
type Saved struct {
	// State is that of the latest record that had one.
	State []byte
	// Turns are all of the match's turns, from 1.
	Turns []Span
}
