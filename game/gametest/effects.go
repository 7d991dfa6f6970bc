package gametest

import (
	"context"
	"slices"
	"strconv"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/outbox"
)

// Wallet gives a copy of a user's. An effect happens as soon as its match has saved it, which takes up to a second of ticks.
func (c *Characters) Wallet(name string) game.Wallet { return c.nakama.Wallet(name) }

// SetWallet replaces it.
func (c *Characters) SetWallet(name string, wallet game.Wallet) { c.nakama.SetWallet(name, wallet) }

// Object gives the value that the rules have written, or "".
func (c *Characters) Object(collection, key, name string) string {
	return c.nakama.Object(collection, key, name)
}

// Notifications lists those that the rules have sent.
func (c *Characters) Notifications() []game.Notification { return slices.Clone(c.nakama.Notifications) }

// Scores lists those that the rules have written.
func (c *Characters) Scores() []game.Score { return slices.Clone(c.nakama.Scores) }

// Send is mail from server code. A zone finds its mail within a second of ticks.
func (c *Characters) Send(mail game.Mail) {
	letter := journal.Letter{Target: journal.Mail, Address: must(effects.AddressOf(mail)), Payload: []byte(config.Encode(mail))}
	c.commit(journal.Record{Letters: []journal.Letter{letter}})
}

func (c *Characters) commit(record journal.Record) {
	for _, taken := range record.Taken {
		c.mail = slices.DeleteFunc(c.mail, func(l journal.Letter) bool { return l.Key == taken.Key })
	}
	for _, letter := range record.Letters {
		c.letters++
		if letter.Key = strconv.Itoa(c.letters); letter.Target == journal.Mail {
			c.mail = append(c.mail, letter)
		} else if answer := must(outbox.Do(context.Background(), &c.nakama, letter, context.Context.Err)).Answer; answer != nil {
			answer.Key = letter.Key
			c.mail = append(c.mail, *answer)
		}
	}
}

func (s *storage) TakeMail(_ context.Context, wanted journal.Mailboxes) ([]journal.Letter, error) {
	return slices.DeleteFunc(slices.Clone(s.characters.mail), func(l journal.Letter) bool {
		return !slices.Contains(wanted.Addresses, l.Address) || !slices.Contains(wanted.Targets, l.Target) || slices.Contains(wanted.Except, l.Key)
	}), nil
}
