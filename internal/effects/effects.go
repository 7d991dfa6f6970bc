// Package effects is a match's dealings with what lies outside it: the effects that its rules ask for, and the mail that comes to them.
// Both wait here for the match's next save, and are committed with it. It does no I/O; package outbox carries effects out.
package effects

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
)

const (
	maxNameBytes = 128
	maxNoteBytes = 1 << 10
	maxDataBytes = 64 << 10
	// One save takes at most so many effects, of so many bytes.
	maxWaiting      = 4096
	maxWaitingBytes = 4 << 20
)

// Order is the payload of a payment or a charge.
type Order struct {
	game.Payment
	// ToCharacter sends the answer to the user's character. Otherwise, or if they have no account, it goes to the address in Zone, if any.
	ToCharacter bool   `json:"to_character,omitempty"`
	Zone        string `json:"zone,omitempty"`
}

// Book holds one match's effects until they are saved.
type Book struct {
	Inbox

	made         []journal.Letter
	bytes        int
	mark, marked int
}

// New makes one, and gives the rules their hold on it.
func New(runner *rules.Runner, j *journal.Journal) *Book {
	b := &Book{Inbox: Inbox{rules: runner, journal: j}}
	if m := runner.Match(); runner.Exist() {
		m.Pay, m.Charge, m.Write, m.Notify, m.Score, m.Send = b.pay, b.charge, b.write, b.notify, b.score, b.send
		runner.Commands().Enlist(b)
	}
	return b
}

// Mark is for the rules' Undoer.
func (b *Book) Mark() { b.mark, b.marked = len(b.made), b.bytes }

// Undo drops the effects since Mark.
func (b *Book) Undo() { b.made, b.bytes = b.made[:b.mark], b.marked }

// AddTo moves the effects and the mail that the rules have taken into a record.
func (b *Book) AddTo(r *journal.Record) {
	r.Letters, r.Taken = append(r.Letters, b.made...), append(r.Taken, b.taken...)
	b.made, b.bytes, b.taken = nil, 0, nil
}

func (b *Book) add(target, address string, payload any, faults ...error) error {
	if err := cmp.Or(faults...); err != nil {
		return err
	}
	letter := journal.Letter{Target: target, Address: address, Payload: []byte(config.Encode(payload))}
	if len(b.made) == maxWaiting || b.bytes+len(letter.Payload) > maxWaitingBytes {
		return fmt.Errorf("%d effects of %d KB wait for the next save, and no more fit", len(b.made), b.bytes>>10)
	}
	b.made, b.bytes = append(b.made, letter), b.bytes+len(letter.Payload)
	b.journal.NoteLetters()
	return nil
}

func (b *Book) pay(p game.Payment) error {
	order := Order{Payment: p}
	if zone := b.rules.Match().Zone; b.rules.Has(rules.Refused) && zone != "" {
		order.ToCharacter, order.Zone = b.rules.KeepCharacters(), journal.ZoneAddress(zone)
	}
	return b.add(journal.Pay, journal.UserAddress(p.UserID), order, checkPayment(p))
}

func (b *Book) charge(p game.Payment) error {
	isSeated := func(s game.Seat) bool { return s.UserID == p.UserID }
	switch {
	case !b.rules.KeepCharacters() || !b.rules.Has(rules.Charged):
		return errors.New("the answer to a charge follows the character, so it needs a zone with characters, and rules with the hook Charged")
	case !slices.ContainsFunc(slices.Collect(maps.Values(b.rules.Match().Seats)), isSeated):
		return fmt.Errorf("the user %.40q has no seat here", p.UserID)
	case slices.ContainsFunc(slices.Collect(maps.Values(p.Amounts)), func(amount int64) bool { return amount < 0 }):
		return errors.New("a charge's amounts are what it takes, so none is below 0")
	}
	b.journal.Touch() // The player waits for the answer.
	return b.add(journal.Charge, journal.UserAddress(p.UserID), Order{Payment: p, ToCharacter: true}, checkPayment(p))
}

func checkPayment(p game.Payment) error {
	if len(p.Amounts) == 0 {
		return errors.New("a payment needs an amount")
	}
	for _, currency := range slices.Sorted(maps.Keys(p.Amounts)) {
		if err := checkName("currency", currency); err != nil {
			return err
		}
	}
	return cmp.Or(checkName("user id", p.UserID), checkText("note", p.Note, maxNoteBytes))
}

func (b *Book) write(o game.StorageObject) error {
	object := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", o.Collection, o.Key, o.UserID))
	return b.add(journal.Write, fmt.Sprintf("object:%x", object[:12]), o,
		checkName("collection", o.Collection), checkName("key", o.Key), checkText("user id", o.UserID, maxNameBytes), checkObject("value", o.Value))
}

func (b *Book) notify(n game.Notification) error {
	if n.Code < 0 {
		return errors.New("a notification's code is 1 or more, since the others are Nakama's own")
	}
	return b.add(journal.Notify, "", n, checkName("user id", n.UserID), checkName("subject", n.Subject), checkObject("content", cmp.Or(n.Content, "{}")))
}

func (b *Book) score(s game.Score) error {
	if s.Score < 0 || s.Subscore < 0 {
		return errors.New("Nakama takes no score or subscore below 0") //nolint:staticcheck // It is a name.
	}
	return b.add(journal.Score, "", s, checkName("user id", s.UserID), checkName("leaderboard", s.Leaderboard))
}

func (b *Book) send(mail game.Mail) error {
	address, err := AddressOf(mail)
	return b.add(journal.Mail, address, mail, err)
}

// AddressOf checks mail, and gives whom it is for.
func AddressOf(mail game.Mail) (string, error) {
	switch name := mail.UserID + mail.Zone; {
	case (mail.UserID == "") == (mail.Zone == ""):
		return "", errors.New("mail is for either a user or a zone")
	case name != strings.ToLower(strings.TrimSpace(name)) && mail.Zone != "":
		return "", fmt.Errorf("no zone is named %.40q; give its name in lower case", name)
	case len(mail.Data) > maxDataBytes:
		return "", fmt.Errorf("the mail has %d bytes; at most %d fit", len(mail.Data), maxDataBytes)
	case mail.Zone != "":
		return journal.ZoneAddress(name), checkName("zone", name)
	default:
		return journal.UserAddress(name), checkName("user id", name)
	}
}

func checkName(what, name string) error {
	if name == "" {
		return fmt.Errorf("the %s is empty", what)
	}
	return checkText(what, name, maxNameBytes)
}

// checkText refuses what PostgreSQL would, since an effect that is saved can no longer be undone.
func checkText(what, text string, maxBytes int) error {
	if len(text) > maxBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fmt.Errorf("the %s must be text of at most %d bytes", what, maxBytes)
	}
	return nil
}

func checkObject(what, text string) error {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil || object == nil || strings.Contains(strings.ReplaceAll(text, `\\`, ""), `\u0000`) {
		return fmt.Errorf("the %s must be a JSON object, with no NUL in it", what)
	}
	return checkText(what, text, maxDataBytes)
}
