package wire

import "fmt"

// The values of Refusal.Code for a message that had no effect.
const (
	Malformed   = "malformed"
	UnknownOp   = "unknown_op"
	NotAllowed  = "not_allowed"
	TooLarge    = "too_large"
	TooEarly    = "too_early"
	TooLate     = "too_late"
	RateLimited = "rate_limited"
)

// The values of Refusal.Code that come with removal from the match.
const (
	Lagging  = "lagging"
	Stalled  = "stalled"
	Replaced = "replaced"
	Removed  = "removed" // By the operator, for good, or by the game's rules.
	// These two can come in place of Welcome.
	NotAdmitted = "not_admitted"
	TryAgain    = "try_again"
)

// The values of Reply.Code, besides those of a Refusal for a message that had no effect.
const (
	Refused     = "refused" // By the rules, whose text is the Reply's error.
	Failed      = "failed"  // The server's log has the cause.
	CoolingDown = "cooling_down"
	// ReplyLost alone is for a command that ran.
	ReplyLost = "reply_lost"
)

// The words that start the reason for a refused join. RateLimited and Removed can too.
const (
	MatchFull      = "match_full"
	AlreadyStarted = "already_started"
	NotInvited     = "not_invited"
	BadMetadata    = "bad_metadata"
	HandingOver    = "handing_over" // The match goes on elsewhere: resume it.
)

// Refuse builds a Refusal with a formatted message.
func Refuse(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Error gives the code and then the message.
func (r *Refusal) Error() string {
	return r.GetCode() + ": " + r.GetMessage()
}
