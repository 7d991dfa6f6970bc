package limit

import "github.com/douki/douki/wire"

// Users are the limits that a user has across all of a node's matches. A room asks, and the node keeps the count.
type Users interface {
	// CheckLog says why a user may add no more ops to any turn log.
	CheckLog(userID string) *wire.Refusal
	// CheckCatchUp says why a user may begin no catch-up now.
	CheckCatchUp(userID string) *wire.Refusal
	// MayCatchUp reports whether one that has begun may go on. CaughtUp counts its bytes.
	MayCatchUp(userID string) bool
	CaughtUp(userID string, bytes int)
}

// Unlimited is the Users of a room that runs alone.
type Unlimited struct{}

// CheckLog refuses nothing.
func (Unlimited) CheckLog(string) *wire.Refusal { return nil }

// CheckCatchUp refuses nothing.
func (Unlimited) CheckCatchUp(string) *wire.Refusal { return nil }

// MayCatchUp is true.
func (Unlimited) MayCatchUp(string) bool { return true }

// CaughtUp does nothing.
func (Unlimited) CaughtUp(string, int) {}

// Use is what a match holds, and for whom.
type Use struct {
	Turns, LogBytes int
	// RecordedBytes is what its world's recording has added to the database, on this server.
	RecordedBytes int
	// Users are those who are in the match or have added to its log, each once.
	Users []User
}

// User is one user's part in a match.
type User struct {
	ID string
	// OpBytes is what their ops and draws have added to the log.
	OpBytes           int
	Seated, Connected bool
}
