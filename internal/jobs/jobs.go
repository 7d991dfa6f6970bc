// Package jobs does what a room cannot wait for: admissions, finding a traveller's next zone, fetching mail, and the rules' slow work.
package jobs

import (
	"context"
	"errors"
	"slices"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/passage"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Backend is what a Job may use. It must be safe for concurrent use.
type Backend interface {
	Nakama() runtime.NakamaModule
	// Character gives a user's. For one who has none, it has no Data and no Zone.
	Character(ctx context.Context, userID string) (journal.Character, error)
	// Settle gives a character that had no zone the one that it names now. It fails if another zone was quicker.
	Settle(ctx context.Context, character journal.Character) (stay int64, err error)
	// Reach wakes a character's zone, which it makes if there is none, holds a seat there, and gives its key.
	// The obstacle is "", game.ReturnFull or game.ReturnBroken.
	Reach(ctx context.Context, character journal.Character) (key, obstacle string, err error)
	// Move takes a character out of its zone, unless that has admitted it, and gives it as it then is.
	Move(ctx context.Context, character, to journal.Character) (journal.Character, error)
	// TakeMail gives a zone what waits for it.
	TakeMail(ctx context.Context, wanted journal.Mailboxes) ([]journal.Letter, error)
}

// Run does a job.
func Run(ctx context.Context, backend Backend, job room.Job) (a room.Answer) {
	switch {
	case job.Question != nil:
		a.Decision, a.Err = decide(ctx, backend, *job.Question)
	case job.Fetch != nil:
		a.Mail, a.Err = backend.TakeMail(ctx, job.Fetch.Mailboxes)
	default:
		a.Then = job.Work(ctx, backend.Nakama())
	}
	return a
}

// decide turns a character back from each zone that will not have it. The first time takes it to where it came from, and the second lets it go.
func decide(ctx context.Context, backend Backend, q passage.Question) (d passage.Decision, err error) {
	var c journal.Character
	if q.HasCharacter {
		c, err = backend.Character(ctx, q.Arrival.UserID)
	}
	for err == nil {
		var cause, message string
		switch {
		case c.Zone != "" && (c.Zone != q.Arrival.Zone || q.Travels):
			d = passage.Decision{Travel: &wire.Travel{Zone: c.Zone}}
			d.Travel.Key, cause, err = backend.Reach(ctx, c)
			if cause == game.ReturnFull && c.Zone == q.Arrival.Zone {
				cause = "" // They are back, and their client waits for a seat.
			} else if cause == game.ReturnFull && !q.GivesUp {
				return passage.Decision{Later: true}, nil
			}
		case q.Travels:
			return d, errors.New("the zone that they travel to is gone")
		default:
			if d, err = admit(ctx, backend, q, c); d.Refusal != nil && c.Zone != "" {
				cause, message = game.ReturnRefused, d.Refusal.Message
			}
		}
		if cause == "" || err != nil {
			break
		}
		before := c
		c, err = backend.Move(ctx, c, c.TurnedBack(cause, message))
		if stayed := c.Zone == before.Zone && c.Stay == before.Stay; stayed || d.Refusal != nil && c.Zone == "" {
			break
		}
	}
	if err == nil && d.Travel != nil && d.Travel.Key == "" {
		err = errors.New("their character's zone cannot start")
	}
	return d, err
}

func admit(ctx context.Context, backend Backend, q passage.Question, c journal.Character) (d passage.Decision, err error) {
	if q.Admitter != nil {
		q.Arrival.Character, q.Arrival.Entry = BytesOf(c), c.Entry
		if program, is := q.Admitter.(rules.Program); is {
			q.Arrival.Character, err = rules.CharacterFor(program, c.Data)
		}
		if err != nil && c.Zone != "" {
			return passage.Decision{Character: c, Unreadable: err}, nil
		} else if err != nil {
			return d, err
		}
		d.Admission, err = q.Admitter.Admit(ctx, backend.Nakama(), q.Arrival)
	}
	if refusal, refused := errors.AsType[game.Refusal](err); refused {
		return passage.Decision{Refusal: wire.Refuse(wire.NotAdmitted, "%s", rules.ForPlayer(string(refusal)))}, nil
	}
	// A zone takes a character only once it has admitted them, or they could be kept out of the one place where they may be.
	if err == nil && q.HasCharacter && c.Zone == "" {
		c.Zone, c.Preset, c.Trail = q.Arrival.Zone, q.Preset, journal.Trail{Return: c.ReadTrail().Return}.Encode()
		c.Stay, err = backend.Settle(ctx, c)
	}
	d.Character = c
	return d, err
}

// BytesOf gives a copy of what the game itself keeps in a character: its plain bytes, or its declared message.
func BytesOf(c journal.Character) []byte {
	fields, _ := world.CharacterFields(c.Data)
	return slices.Clone(fields)
}
