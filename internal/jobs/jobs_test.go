package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/passage"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire/worker"
)

// backend is also the rules' Admit. It notes each step, and fails the one that it is told to.
type backend struct {
	livesIn, cameFrom, failsAt string
	failure                    error
	steps                      []string
}

func (b *backend) step(name string) error {
	if b.steps = append(b.steps, name); name == b.failsAt {
		return b.failure
	}
	return nil
}

func (b *backend) Nakama() runtime.NakamaModule { return nil }

func (b *backend) Character(context.Context, string) (journal.Character, error) {
	var trail journal.Trail
	if b.cameFrom != "" {
		trail.From = &journal.Origin{Zone: b.cameFrom}
	}
	return journal.Character{Zone: b.livesIn, Trail: trail.Encode()}, b.step("load")
}

func (b *backend) Settle(context.Context, journal.Character) (int64, error) {
	return 7, b.step("settle")
}

// Reach finds the zones named full and broken to be so.
func (b *backend) Reach(_ context.Context, c journal.Character) (key, obstacle string, _ error) {
	if c.Zone == game.ReturnFull || c.Zone == game.ReturnBroken {
		obstacle = c.Zone
	}
	return c.Zone + "-key", obstacle, b.step("find")
}

func (b *backend) Move(_ context.Context, _, to journal.Character) (journal.Character, error) {
	return to, b.step("move")
}

func (b *backend) TakeMail(context.Context, journal.Mailboxes) ([]journal.Letter, error) {
	return nil, nil
}

func (b *backend) Admit(context.Context, runtime.NakamaModule, game.Arrival) (game.Admission, error) {
	return game.Admission{}, b.step("admit")
}

func TestAQuestionTakesItsStepsInOrder(t *testing.T) {
	down, banned := errors.New("down"), fmt.Errorf("wrapped: %w", game.Refusal("banned"))
	for _, c := range []struct {
		backend
		travels bool
		want    string
	}{
		{backend{}, false, "load admit settle: enters with stay 7"},
		{backend{livesIn: "town"}, false, "load admit: enters with stay 0"},
		{backend{livesIn: "mine"}, false, "load find: goes to mine-key"},
		{backend{livesIn: "town"}, true, "load find: goes to town-key"},
		{backend{}, true, "load: the zone that they travel to is gone"},
		{backend{failsAt: "admit", failure: banned}, false, "load admit: not_admitted: banned"},
		{backend{failsAt: "admit", failure: down}, false, "load admit: down"},
		{backend{failsAt: "load", failure: down}, false, "load: down"},
		{backend{failsAt: "settle", failure: down}, false, "load admit settle: down"},
		{backend{livesIn: "mine", failsAt: "find", failure: down}, false, "load find: down"},
		{backend{livesIn: "broken", cameFrom: "town"}, true, "load find move find: goes to town-key"},
		{backend{livesIn: "full", cameFrom: "town"}, false, "load find move admit: enters with stay 0"},
		{backend{livesIn: "broken", cameFrom: "full"}, false, "load find move find move admit settle: enters with stay 7"},
		{backend{livesIn: "town", cameFrom: "mine", failsAt: "admit", failure: banned}, false, "load admit move find: goes to mine-key"},
		{backend{livesIn: "town", failsAt: "admit", failure: banned}, false, "load admit move: not_admitted: banned"},
		{backend{livesIn: "broken", failsAt: "move", failure: down}, false, "load find move: down"},
	} {
		q := &passage.Question{Admitter: &c.backend, Arrival: game.Arrival{Zone: "town"}, HasCharacter: true, Travels: c.travels, GivesUp: true}
		a := jobs.Run(t.Context(), &c.backend, room.Job{Question: q})
		outcome := fmt.Sprint("enters with stay ", a.Character.Stay)
		switch {
		case a.Err != nil:
			outcome = a.Err.Error()
		case a.Refusal != nil:
			outcome = a.Refusal.Error()
		case a.Travel != nil:
			outcome = "goes to " + a.Travel.Key
		}
		if got := strings.Join(c.steps, " ") + ": " + outcome; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// program is rules in a worker, which cannot migrate.
type program struct{ rules.Program }

func (program) Schema() *declared.Schema { return generated.Schema }
func (program) Hooks() []worker.Hook     { return nil }

type plainCharacters struct{ backend }

func (b *plainCharacters) Character(context.Context, string) (journal.Character, error) {
	return journal.Character{Zone: b.livesIn, Data: []byte("old")}, nil
}

func TestAWorkerIsNotAskedAboutACharacterThatItWouldMisread(t *testing.T) {
	for _, zone := range []string{"", "town"} {
		b := &plainCharacters{backend{livesIn: zone}}
		q := &passage.Question{Admitter: program{}, Arrival: game.Arrival{Zone: "town"}, HasCharacter: true}
		a := jobs.Run(t.Context(), b, room.Job{Question: q})
		if err := errors.Join(a.Err, a.Unreadable); err == nil || !strings.Contains(err.Error(), "stored as plain bytes") || len(b.steps) > 0 {
			t.Errorf("from %q, the steps %q give %v", zone, b.steps, err)
		}
	}
}

func TestWorkLeavesItsSequelToTheLoop(t *testing.T) {
	calls := 0
	work := func(context.Context, runtime.NakamaModule) func() { return func() { calls++ } }
	a := jobs.Run(t.Context(), &backend{}, room.Job{Work: work})
	if a.Then(); calls != 1 {
		t.Errorf("it was called %d times", calls)
	}
}
