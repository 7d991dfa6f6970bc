package journal

// Letter is a row of the outbox: an effect that waits for Nakama, or mail that waits for rules.
type Letter struct {
	// Key is given by storage. With Target it names the letter.
	Key, Target string
	// Address is whom mail is for. Effects that have the same one are carried out in order.
	Address string
	// Payload is JSON.
	Payload []byte
}

// The targets of effects, and of mail. An effect becomes its own answer, so it is never both or neither.
// The answer's target tells the outcome, so a save that took one answer is never written over the other.
const (
	Pay    = "pay"
	Charge = "charge"
	Write  = "write"
	Notify = "notify"
	Score  = "score"

	Mail     = "mail"
	Charged  = "charged"
	Declined = "declined" // A charge that Nakama refused.
	Refused  = "refused"  // A payment that it refused.
)

// EffectTargets lists the first five.
var EffectTargets = []string{Pay, Charge, Write, Notify, Score}

// UserAddress is that of a user's character and wallet.
func UserAddress(userID string) string { return "user:" + userID }

// ZoneAddress is that of a zone.
func ZoneAddress(name string) string { return "zone:" + name }

// Mailboxes says which mail a zone can take.
type Mailboxes struct {
	Addresses, Targets []string
	// Except are the keys of those that it has taken, and has yet to save.
	Except []string
	Limit  int
}

// ReceiptCollection is where in Nakama's storage an effect's receipt is, under the effect's key.
const ReceiptCollection = "douki_receipts"
