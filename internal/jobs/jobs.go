// Package jobs does what a room cannot wait for: admissions, finding a traveller's next zone, and the rules' slow work.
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
	// ZoneKey gives the key of a zone, which it makes if there is none.
	ZoneKey(ctx context.Context, preset, zone string) (string, error)
}

// Run does a job.
func Run(ctx context.Context, backend Backend, job room.Job) room.Answer {
	if job.Question == nil {
		return room.Answer{Then: job.Work(ctx, backend.Nakama())}
	}
	decision, err := decide(ctx, backend, *job.Question)
	return room.Answer{Decision: decision, Err: err}
}

func decide(ctx context.Context, backend Backend, q passage.Question) (a passage.Decision, err error) {
	if q.HasCharacter {
		if a.Character, err = backend.Character(ctx, q.Arrival.UserID); err != nil {
			return a, err
		}
	}
	c := &a.Character
	if c.Zone != "" && (c.Zone != q.Arrival.Zone || q.Travels) {
		a.Travel = &wire.Travel{Zone: c.Zone}
		a.Travel.Key, err = backend.ZoneKey(ctx, c.Preset, c.Zone)
		return a, err
	}
	if q.Travels {
		return a, errors.New("the zone that they travel to is gone")
	}
	if q.Admitter != nil {
		fields, _ := world.CharacterFields(c.Data)
		q.Arrival.Character, q.Arrival.Entry = slices.Clone(fields), c.Entry
		a.Admission, err = q.Admitter.Admit(ctx, backend.Nakama(), q.Arrival)
	}
	if refusal, refused := errors.AsType[game.Refusal](err); refused {
		return passage.Decision{Refusal: wire.Refuse(wire.NotAdmitted, "%s", rules.ForPlayer(string(refusal)))}, nil
	}
	// A zone takes a character only once it has admitted them, or they could be kept out of the one place where they may be.
	if err == nil && q.HasCharacter && c.Zone == "" {
		c.Zone, c.Preset = q.Arrival.Zone, q.Preset
		c.Stay, err = backend.Settle(ctx, *c)
	}
	return a, err
}
