package room

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// gateWait is how long a client waits at the gate. It is told before its place lapses.
const gateWait = seats.HoldTime - time.Second

// Job is work for another goroutine, which package jobs does: a Question, or else the rules' own Work.
type Job struct {
	Question *Question
	Work     game.Work
	asker    *waiter
}

// Question is whether a client may pass the gate. It shares nothing that the loop changes.
type Question struct {
	Admitter              game.Admitter // Nil if the rules admit anyone.
	Arrival               game.Arrival
	Preset                string
	HasCharacter, Travels bool
}

// Answer is what came of a Job. For Work, it is Then.
type Answer struct {
	Then func()

	// For a Question, it is the first of these that is set.
	Err     error
	Refusal *wire.Refusal
	Travel  *wire.Travel
	game.Admission
	Character journal.Character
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
	decision *Answer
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
			w.decision = &Answer{Refusal: tryAgain("the server took too long to let this player through")}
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
	q := &Question{Admitter: g.rules.Admitter(), Preset: config.Preset, HasCharacter: g.rules.Residents.HaveCharacters(), Travels: w.client.state == travelling}
	q.Arrival = game.Arrival{
		Player: rules.PlayerOf(who), Key: g.identity.Key, Zone: config.Zone, Tags: maps.Clone(config.Tags), Returning: g.restored[wire.Slot(who.Slot)],
	}
	w.asked, g.jobs = true, append(g.jobs, Job{Question: q, asker: w})
}

func (g *gate) take(job Job, answer Answer) {
	if job.Question == nil {
		g.rules.Work.Answer(answer.Then)
		return
	}
	if job.asker.decision = &answer; answer.Err != nil {
		answer.Refusal = tryAgain("the server could not let this player through")
		g.faults = append(g.faults, fmt.Sprintf("admitting user %s: %v", job.Question.Arrival.UserID, answer.Err))
	}
}

// close turns away the newcomers, and the travellers too if storage will never say that they have left.
func (g *gate) close(travellersToo bool) {
	for _, w := range g.waiting {
		if w.client.state == admitted || w.client.state == travelling && travellersToo {
			g.clients.dismiss(w.client, 0, tryAgain("the match has stopped on this server"))
		}
	}
}

// drain adds the rules' own work to the gate's.
func (g *gate) drain() (jobs []Job, faults []string) {
	for _, work := range g.rules.Work.Take() {
		g.jobs = append(g.jobs, Job{Work: work})
	}
	jobs, faults, g.jobs, g.faults = g.jobs, g.faults, nil, nil
	return jobs, faults
}
