package game

import (
	"context"

	"github.com/heroiclabs/nakama-common/runtime"
)

// Admitter is for rules that decide who comes in, and where.
type Admitter interface {
	// Admit is called before a player is welcomed, once for each seat, and again after a resume. It has 8 s.
	// Unlike every other method it runs off the match's loop, so it may block, and must not touch the rules' own fields.
	// A Refusal turns the player away. Any other error is logged, and their client tries again.
	Admit(ctx context.Context, nk runtime.NakamaModule, arrival Arrival) (Admission, error)
}

// Arrival is a user who asks to play.
type Arrival struct {
	Player
	Key, Zone string
	Tags      map[string]string
	// Character is nil for a user who has none yet. A declared one is the encoded message, as it was stored.
	// Entry is that of the Destination which sent them here, if any.
	Character []byte
	Entry     string
	// Returning is set if the match was resumed with their seat, and so knows where they stood.
	Returning bool
}

// Admission lets a player in.
type Admission struct {
	// At is where they appear. If nil, that is their spawn point, or where they stood.
	At *Point
	// Value is for the rules, which find it in Seat.Admitted.
	Value any
}

// Refusal is the error with which Admit turns a player away, or the rules a declared command. They are shown its text.
type Refusal string

// Error gives the text.
func (r Refusal) Error() string { return string(r) }

// Work is something slow, for Match.Go. It has 30 s, and must touch neither the Match nor the rules' own fields.
// The function that it returns, if any, may touch both: it is called at the start of a later tick.
type Work func(ctx context.Context, nk runtime.NakamaModule) (then func())

// PostListener is for rules that take messages from server code.
type PostListener interface {
	// Posted gives the poster a reply, or an error. It may keep the data.
	Posted(m *Match, data []byte) (reply []byte, err error)
}

// StopListener is for rules that hear of the match's end on this server, whatever the reason.
type StopListener interface {
	// Stopped is their last call, but for a last Save. The server waits for work that it starts, and does not call what that returns.
	Stopped(m *Match, stop Stop)
}

// Stop says why a match has stopped.
type Stop struct {
	// Reason is that of wire.End. A zone that goes to sleep has "empty", and a panic "error".
	Reason string
	// Resumable is set if the match may go on, here or on another node.
	Resumable bool
	// RolledBack is set if it would then go on from its last save, without what has happened since.
	RolledBack bool
}

// Saver is for the rules of a durable match that go on after a resume, with their entities, and do not start again.
type Saver interface {
	// Save gives the rules' own state, about once a second. With the entities it may take 16 MB.
	// After an error the match goes back to its last save.
	Save(m *Match) ([]byte, error)
	// Load takes the place of Start after a resume. The entities are back, and each player is Joined as they return.
	// After an error the match is not resumed, and what is stored stays as it is.
	Load(m *Match, state []byte) error
}

// CharacterKeeper is for the rules of durable zones between which players travel. A user's character is the game's own bytes,
// and lives in one zone at a time. A user who joins any other zone is sent on to that one.
type CharacterKeeper interface {
	// NewCharacter gives the character of a user who has none.
	NewCharacter(player Player) []byte
}

// Destination is a zone to travel to. It is made if there is none of that name.
type Destination struct {
	Preset string
	// Zone, if set, takes the place of the preset's. That gives a party a dungeon of its own. It must be in lower case.
	Zone string
	// Entry, such as the name of a door, reaches the other zone's Admit. It holds up to 256 bytes of text.
	Entry string
}
