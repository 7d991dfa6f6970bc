package room

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// gateWait is how long a client waits at the gate. It is told before its place lapses.
const gateWait = seats.HoldTime - time.Second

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

// Job is work for another goroutine. What Run returns goes to Room.Resolve.
type Job struct {
	// AtGate is set if a client waits for it. Otherwise it is the rules' own.
	AtGate bool
	Run    func(context.Context, Backend) (then func())
}

// gate holds the clients that wait for work off the loop: newcomers for their admission, and travellers for the way on.
type gate struct {
	identity *Identity
	rules    *rules.Runner
	clients  *clients

	waiting []*waiter
	// restored are the slots whose places came back with a resume.
	restored map[wire.Slot]bool
	jobs     []Job
	faults   []string
}

type waiter struct {
	client   *Client
	until    time.Duration
	asked    bool
	decision *decision
}

// decision is a refusal, a way to another zone, or else an admission.
type decision struct {
	refusal *wire.Refusal
	travel  *wire.Travel
	game.Admission
	character journal.Character
}

func tryAgain(why string) *wire.Refusal { return wire.Refuse(wire.TryAgain, "%s; join again", why) }

func (g *gate) hold(c *Client, now time.Duration) {
	if !slices.ContainsFunc(g.waiting, func(w *waiter) bool { return w.client == c }) {
		g.waiting = append(g.waiting, &waiter{client: c, until: now + gateWait})
	}
}

// step starts what it can, and gives those who wait no longer.
func (g *gate) step(now time.Duration) (decided []*waiter) {
	g.waiting = slices.DeleteFunc(g.waiting, func(w *waiter) bool {
		switch {
		case w.client.state == gone:
			return true
		case w.decision != nil:
		case now >= w.until:
			w.decision = &decision{refusal: tryAgain("the server took too long to let this player through")}
		case !w.asked && !g.rules.Residents.IsLeaving(w.client.userID):
			g.ask(w)
		}
		if w.decision != nil {
			decided = append(decided, w)
		}
		return w.decision != nil
	})
	return decided
}

func (g *gate) ask(w *waiter) {
	who, config := w.client.seat.Who, &g.identity.Config
	q := question{rules: g.rules, preset: config.Preset, hasCharacter: g.rules.Residents.HaveCharacters(), travels: w.client.state == travelling}
	q.arrival = game.Arrival{
		Player: rules.PlayerOf(who), Key: g.identity.Key, Zone: config.Zone, Tags: maps.Clone(config.Tags), Returning: g.restored[wire.Slot(who.Slot)],
	}
	w.asked = true
	g.jobs = append(g.jobs, Job{AtGate: true, Run: func(ctx context.Context, backend Backend) func() {
		answer, err := q.decide(ctx, backend)
		return func() {
			if w.decision = &answer; err != nil {
				answer.refusal = tryAgain("the server could not let this player through")
				g.faults = append(g.faults, fmt.Sprintf("admitting user %s: %v", q.arrival.UserID, err))
			}
		}
	}})
}

// close turns away the newcomers, and the travellers too if storage will never say that they have left.
func (g *gate) close(travellersToo bool) {
	for _, w := range g.waiting {
		if w.client.state == admitted || w.client.state == travelling && travellersToo {
			g.clients.dismiss(w.client, 0, tryAgain("the match has stopped on this server"))
		}
	}
}

// question shares nothing that the loop changes.
type question struct {
	rules                 *rules.Runner
	arrival               game.Arrival
	preset                string
	hasCharacter, travels bool
}

func (q question) decide(ctx context.Context, backend Backend) (d decision, err error) {
	if q.hasCharacter {
		if d.character, err = backend.Character(ctx, q.arrival.UserID); err != nil {
			return d, err
		}
	}
	c := &d.character
	if c.Zone != "" && (c.Zone != q.arrival.Zone || q.travels) {
		d.travel = &wire.Travel{Zone: c.Zone}
		d.travel.Key, err = backend.ZoneKey(ctx, c.Preset, c.Zone)
		return d, err
	}
	if q.travels {
		return decision{refusal: tryAgain("the other zone is gone")}, nil
	}
	q.arrival.Character, q.arrival.Entry = slices.Clone(c.Data), c.Entry
	d.Admission, err = q.rules.Admit(ctx, backend.Nakama(), q.arrival)
	if refusal, refused := errors.AsType[game.Refusal](err); refused {
		return decision{refusal: wire.Refuse(wire.NotAdmitted, "%s", rules.ForPlayer(string(refusal)))}, nil
	}
	// A zone takes a character only once it has admitted them, or they could be kept out of the one place where they may be.
	if err == nil && q.hasCharacter && c.Zone == "" {
		c.Zone, c.Preset = q.arrival.Zone, q.preset
		c.Stay, err = backend.Settle(ctx, *c)
	}
	return d, err
}

// drain adds the rules' own work to the gate's.
func (g *gate) drain() (jobs []Job, faults []string) {
	for _, work := range g.rules.Work.Take() {
		g.jobs = append(g.jobs, Job{Run: func(ctx context.Context, backend Backend) func() {
			then := work(ctx, backend.Nakama())
			return func() { g.rules.Work.Answer(then) }
		}})
	}
	jobs, faults, g.jobs, g.faults = g.jobs, g.faults, nil, nil
	return jobs, faults
}
