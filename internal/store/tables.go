package store

import (
	"context"
	"errors"
	"time"

	"github.com/douki/douki/internal/journal"
)

// What Tables answer, besides ErrNotFound and ErrFenced.
var (
	// ErrWentBack is for a Mark that the database cannot vouch for: it has failed over, restarted or been restored.
	ErrWentBack = errors.New("the database has gone back in time")
	// ErrBadData is for values that no retry will get past.
	ErrBadData = errors.New("the database rejects the data")
)

// Mark is how far a node has seen the database come.
type Mark struct {
	Node string
	// Era changes whenever the node must check what it has stored. Beat is the number of its last heartbeat.
	Era, Beat int64
}

// Tables is all that a Node asks of the database. Each method is one statement, which takes effect whole or not at all.
// One that is given a Mark fails with ErrWentBack unless the database has it. The simulator has a twin in memory.
type Tables interface {
	NodeTables
	MatchTables
	ZoneTables
	CallTables
}

// NodeTables are the statements about nodes.
type NodeTables interface {
	// Join begins a node's era, and gives the number of its last heartbeat that the database has.
	// It releases the node's matches, except those that it still holds.
	Join(ctx context.Context, node string, era int64, held []string) (beat int64, _ error)
	// Beat records a heartbeat. If the lease had lapsed, an era begins that has the heartbeat's number.
	Beat(ctx context.Context, m Mark, beat int64, standing *Standing) (Pulse, error)
	// AskForBeat hurries a node's next heartbeat, or with no node everyone's.
	AskForBeat(ctx context.Context, node string) error
}

// Pulse is the answer to a heartbeat.
type Pulse struct {
	Era      int64
	HasPeers bool
}

// MatchTables are the statements about matches.
type MatchTables interface {
	// Write makes each change whose match has its epoch, and gives the others by their index.
	// Making one twice, or late, changes nothing more.
	Write(ctx context.Context, m Mark, commit Commit) (missed map[int]Miss, _ error)
	// Ownership fails with ErrNotFound unless the match is a zone, or the user is one of its players or empty.
	Ownership(ctx context.Context, m Mark, key, userID string) (Ownership, error)
	// Take gives an unended match a new epoch, and gives its row. It fails with ErrFenced unless the match had the old one.
	// Epochs follow the clock, so two claims of one match differ even if the database has forgotten the first.
	Take(ctx context.Context, m Mark, key string, epoch int64) (Change, error)
	// Turns gives a match's in order, after the one that ends a row, or 0. It fails with ErrDamaged if there is a gap.
	Turns(ctx context.Context, m Mark, key string, after uint32) ([]journal.Span, error)
	// Versions gives those of the matches that exist.
	Versions(ctx context.Context, m Mark, keys []string) (map[string]Version, error)
	// Retake repeats a Take that the database has lost. It does nothing unless the row's epoch and revision are still those of `from`.
	Retake(ctx context.Context, m Mark, key string, from, to Version) error
}

// Commit is the changes of one Write.
type Commit struct {
	Changes     []Change
	CallTargets []string
	// Urgent is set when players are waiting for it.
	Urgent bool
}

// Miss is why a Change was not made.
type Miss struct {
	// Epoch is the row's, or nil if there is none. If it is the change's own, someone had locked the row just then.
	Epoch *int64
	// Early is set when a Strict change has a character that is not in its zone, or took mail that is not there.
	Early bool
}

// Version is how far a match's row has come.
type Version struct {
	Epoch, Revision int64
	Turn            uint32
	Ended           bool
}

// Ownership is who holds a match. Its times are the database's.
type Ownership struct {
	Owner, MatchID, Address string
	Durable, Zone, Ended    bool
	Epoch                   int64
	Since, AliveAt, Now     time.Time
	Players                 []string
}

// ZoneTables are the statements about zones and characters.
type ZoneTables interface {
	// ZoneKey gives the key of the unended match that has a name, or ErrNotFound.
	ZoneKey(ctx context.Context, m Mark, name string) (string, error)
	// AddZone stores a zone's name, key, label and state, at epoch 0. It does nothing if the name or the key is taken.
	AddZone(ctx context.Context, m Mark, zone Change) error
	// FreeName takes a match's zone name away.
	FreeName(ctx context.Context, m Mark, key string) error
	// Character gives a user's. For one who has none, it has no Stay, Data or Zone.
	Character(ctx context.Context, m Mark, userID string) (journal.Character, error)
	// Residents gives the UserID and Stay of each character in a zone, in order.
	Residents(ctx context.Context, m Mark, zone string) ([]Move, error)
	// Settle moves a character that has no zone, or whose zone no node has, if its Stay and Data are as given, and reports whether it has moved.
	Settle(ctx context.Context, m Mark, move Move) (bool, error)
}

// CallTables are the statements about the outbox: end calls, effects and mail.
type CallTables interface {
	// TakeCalls gives the node some calls that are due.
	TakeCalls(ctx context.Context, m Mark, wanted CallFilter) ([]Call, error)
	// HasCall reports whether a call is still there.
	HasCall(ctx context.Context, m Mark, c Call) (bool, error)
	// TakeMail gives the mail that is due, and puts its next time off. Giving it a second time counts as a failure.
	TakeMail(ctx context.Context, m Mark, wanted journal.Mailboxes) ([]journal.Letter, error)
	// SendMail adds mail, and a stub that keeps its key from being used again.
	SendMail(ctx context.Context, m Mark, mail journal.Letter) error
	// FinishCall deletes a call, or turns it into its Answer.
	FinishCall(ctx context.Context, m Mark, c Call) error
	// RetryCall frees one of the node's calls, with its LastError and one more failure.
	RetryCall(ctx context.Context, m Mark, c Call, after time.Duration) error
	// HastenCalls makes every free call due.
	HastenCalls(ctx context.Context) error
	// FailingCalls counts the end calls that have failed, or else the letters, and lists those that have failed most.
	FailingCalls(ctx context.Context, letters bool, limit int) (worst []Call, count int, _ error)
	// CallForLost queues the end call of each match that cannot be resumed, and whose node has given it up or been silent for LostAfter.
	// It fences the match, so that a node which was only frozen cannot give it a second ending.
	CallForLost(ctx context.Context, m Mark, targets []string) error
}

// CallFilter says which calls to take.
type CallFilter struct {
	Key     string // Empty for any match.
	Targets []string
	Limit   int
	// Orphans adds the calls of nodes whose lease has lapsed.
	Orphans bool
	// Lease is how long the node has them. It is CallLease if 0.
	Lease time.Duration
}
