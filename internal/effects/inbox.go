package effects

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

const (
	// A zone looks for mail once a second, and sooner for a while after it has charged or someone has come.
	pollInterval  = time.Second
	eagerInterval = 100 * time.Millisecond
	eagerTime     = 2 * time.Second
	maxFetched    = 64
)

// hooks are those that take each kind of mail.
var hooks = map[string]rules.Hook{journal.Mail: rules.Mailed, journal.Charged: rules.Charged, journal.Declined: rules.Charged, journal.Refused: rules.Refused}

// Inbox brings a zone's rules their mail. One Fetch is under way at a time, and leaves out what is taken and not yet saved,
// so nothing comes twice.
type Inbox struct {
	rules   *rules.Runner
	journal *journal.Journal

	fetch                 *Fetch // Until it is drained.
	fetching, drained     bool
	fetchedAt, eagerUntil time.Duration
	players               int

	// held are the keys of the mail that the rules are being given, or have taken since the last commit.
	held   map[string]bool
	taken  []journal.Letter
	faults []string
}

// Fetch asks storage for mail. It shares nothing that the loop changes.
type Fetch struct {
	journal.Mailboxes
	// slots are by address. A character that has been away since has another slot, and may have had its mail elsewhere.
	slots map[string]wire.Slot
}

func (i *Inbox) listens() bool {
	return i.rules.Match().Zone != "" && (i.rules.Has(rules.Mailed) || i.rules.Has(rules.Charged) || i.rules.Has(rules.Refused))
}

// IsEmpty reports whether the last look for mail found none.
func (i *Inbox) IsEmpty() bool { return i.drained || !i.listens() }

// Step starts a Fetch if one is due.
func (i *Inbox) Step(now time.Duration) {
	m := i.rules.Match()
	if !i.listens() || i.fetching || !i.rules.Commands().AreTaken() {
		return
	}
	interval := pollInterval
	if now < i.eagerUntil || len(m.Players) > i.players || !i.drained {
		interval = eagerInterval
	}
	if now-i.fetchedAt < interval {
		return
	}
	f := &Fetch{Mailboxes: journal.Mailboxes{Except: slices.Sorted(maps.Keys(i.held)), Limit: maxFetched}, slots: map[string]wire.Slot{}}
	f.slots[journal.ZoneAddress(m.Zone)] = 0
	for _, p := range m.Players {
		if i.rules.KeepCharacters() {
			f.slots[journal.UserAddress(p.UserID)] = p.Slot
		}
	}
	f.Addresses = slices.Sorted(maps.Keys(f.slots))
	f.Targets = slices.DeleteFunc(slices.Sorted(maps.Keys(hooks)), func(target string) bool { return !i.rules.Has(hooks[target]) })
	i.fetch, i.fetching, i.fetchedAt, i.players = f, true, now, len(m.Players)
}

// Drain gives the Fetch to make, if any, which Receive must answer; and the failures for the log.
func (i *Inbox) Drain() (fetch *Fetch, faults []string) {
	fetch, faults, i.fetch, i.faults = i.fetch, i.faults, nil, nil
	return fetch, faults
}

// Receive gives the rules what a Fetch has found.
func (i *Inbox) Receive(f *Fetch, mail []journal.Letter, err error, now time.Duration) {
	if i.fetching, i.drained = false, len(mail) == 0 && err == nil; err != nil {
		i.fetchedAt = now + pollInterval // The store reports a database that is away.
	}
	for _, letter := range mail {
		i.deliver(letter, f.slots[letter.Address])
	}
}

func (i *Inbox) deliver(letter journal.Letter, slot wire.Slot) {
	call := &rules.Call{Hook: hooks[letter.Target]}
	call.Player, _ = i.rules.Commands().Player(slot)
	call.Player.Slot = slot
	var payload any = &call.Payment
	if call.Hook == rules.Mailed {
		payload = &call.Mail
	}
	answer := func(err error) {
		if err == nil {
			i.taken = append(i.taken, journal.Letter{Key: letter.Key, Target: letter.Target})
			i.journal.NoteLetters()
		} else if delete(i.held, letter.Key); !errors.Is(err, rules.ErrGone) {
			i.faults = append(i.faults, fmt.Sprintf("%v did not take %s for %s, which will come again: %v", call.Hook, letter.Key, letter.Address, err))
		}
	}
	if i.held == nil {
		i.held = map[string]bool{}
	}
	i.held[letter.Key] = true
	if err := json.Unmarshal(letter.Payload, payload); err != nil {
		answer(err)
	} else {
		i.rules.Commands().Deliver(call, answer)
	}
}

// Saved says that storage holds a record.
func (i *Inbox) Saved(r journal.Record, now time.Duration) {
	for _, letter := range r.Taken {
		delete(i.held, letter.Key)
	}
	if slices.ContainsFunc(r.Letters, func(l journal.Letter) bool { return l.Target == journal.Charge }) {
		i.eagerUntil = now + eagerTime
	}
}
