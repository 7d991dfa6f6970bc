package game

// Wallet is amounts by currency, as in Nakama's wallet.
type Wallet = map[string]int64

// Payment is a change to a user's wallet, for Match.Pay and Match.Charge.
type Payment struct {
	UserID  string `json:"user_id"`
	Amounts Wallet `json:"amounts"`
	// Note says what it is for, in up to 1 KB. It goes into the wallet's ledger, and comes back with the answer.
	Note string `json:"note,omitempty"`
	// Refusal is set in an answer, if Nakama refused. The wallet has then not changed.
	Refusal string `json:"refusal,omitempty"`
}

// StorageObject is an object of Nakama's storage, for Match.Write. No client may change it.
type StorageObject struct {
	Collection string `json:"collection"`
	Key        string `json:"key"`
	// UserID is its owner, who may read it. If it is empty, the server owns it.
	UserID string `json:"user_id,omitempty"`
	// Value is a JSON object of up to 64 KB.
	Value string `json:"value"`
	// Public lets every user read it.
	Public bool `json:"public,omitempty"`
}

// Notification is one of Nakama's, for Match.Notify. It is kept until its user deletes it.
type Notification struct {
	UserID  string `json:"user_id"`
	Subject string `json:"subject"`
	// Content is a JSON object of up to 64 KB, or empty.
	Content string `json:"content,omitempty"`
	// Code is the game's own, from 1 up. 0 means 1.
	Code int32 `json:"code,omitempty"`
}

// Score is a record for one of Nakama's leaderboards, for Match.Score.
type Score struct {
	Leaderboard string `json:"leaderboard"`
	UserID      string `json:"user_id"`
	Score       int64  `json:"score"`
	Subscore    int64  `json:"subscore,omitempty"`
}

// Mail is a message to a user's character or to a zone, for Match.Send. It has one of UserID and Zone.
type Mail struct {
	UserID string `json:"user_id,omitempty"`
	Zone   string `json:"zone,omitempty"`
	// Data holds up to 64 KB.
	Data []byte `json:"data"`
}

// The next three hooks each run once for each message, in the same save as what they change. After an error the call is undone
// as a command is, and the message comes again later.

// MailListener is for rules that take mail.
type MailListener interface {
	// Mailed gets a character's mail while its player is here. For the zone's own mail, the player is zero.
	Mailed(m *Match, to Player, mail Mail) error
}

// ChargeListener is for rules that call Charge, and for those of each zone that the player may travel to.
type ChargeListener interface {
	// Charged gets the answer, in whichever zone the player next is. Unless it has a Refusal, the money has gone.
	Charged(m *Match, player Player, charge Payment) error
}

// RefusalListener is for rules that hear of a Pay which Nakama has refused. Without it, the refusal is only logged.
type RefusalListener interface {
	// Refused is called in whichever zone the player next is. If the user has no account, or the zone that paid
	// keeps no characters, it is called in that zone, and the player is zero.
	Refused(m *Match, player Player, payment Payment) error
}

// ReturnListener is for rules that hear why a character is not where it was sent.
type ReturnListener interface {
	// Returned follows Joined.
	Returned(m *Match, player Player, from Return)
}

// Return is a journey that has failed.
type Return struct {
	Destination
	// Cause is one of the three below. Message is the text of the Refusal, if there was one.
	Cause, Message string
}

// The causes of a Return.
const (
	ReturnRefused = "refused"
	ReturnFull    = "full"
	ReturnBroken  = "broken" // The zone cannot start, or cannot read the character.
)

// ExpiryListener is for rules that hear when their zone has slept for its expire_sec.
type ExpiryListener interface {
	// Expired is called with nobody here. Stopped follows, and the zone is deleted. Its effects are committed with that.
	Expired(m *Match)
}
