package queue

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/pairing"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

// A round makes at most so many matches, and so many of them at once.
const (
	maxMatches = 1024
	maxOpening = 32
)

// Player is one for whom a match is being made.
type Player struct {
	store.Ticket
	// Properties are the ticket's, or its leader's.
	Properties map[string]any
}

// pair makes the matches that can be made now. Claims keep two nodes from pairing one ticket, and the lock only saves them the work.
func (q *Queue) pair() {
	var err error
	defer telemetry.Recover(&err, q.Node.Log)
	ctx, cancel := context.WithTimeout(context.Background(), cluster.StorageTimeout)
	defer cancel()
	if !q.Node.CanPlace(ctx) {
		return
	}
	if held, err := q.Node.Store.TryLock(ctx, "queue", "", interval); q.fromStore(err) != nil || !held {
		return
	}
	waiting, err := q.tickets.Waiting(ctx)
	if q.fromStore(err) != nil {
		return
	}
	matches, wanted := map[string][]Player{}, []store.Ticket(nil)
	for _, players := range q.matchesOf(waiting) {
		if len(matches) == maxMatches {
			break
		}
		key := newID()
		for _, p := range players {
			p.MatchKey, matches[key] = key, append(matches[key], p)
			wanted = append(wanted, p.Ticket)
		}
	}
	if len(wanted) == 0 {
		return
	}
	keys, err := q.tickets.Claim(ctx, wanted)
	_ = q.fromStore(err) // It is logged, and then there are no keys.
	var opening errgroup.Group
	opening.SetLimit(maxOpening)
	for _, key := range keys {
		opening.Go(func() (err error) {
			defer telemetry.Recover(&err, q.Node.Log)
			userIDs, o := q.open(ctx, key, matches[key])
			return q.fromStore(q.tickets.Conclude(context.WithoutCancel(ctx), key, userIDs, []byte(config.Encode(o))))
		})
	}
	_ = opening.Wait() // Each error is logged, and its claim lapses.
}

// matchesOf takes the tickets oldest first.
func (q *Queue) matchesOf(waiting []store.Ticket) (matches [][]Player) {
	guests := map[string][]store.Ticket{}
	var pools []string
	leaders := map[string][]store.Ticket{}
	for _, t := range waiting {
		switch {
		case t.Party != "" && t.PartySize == 0:
			guests[t.Party] = append(guests[t.Party], t)
			continue
		case leaders[t.Pool] == nil:
			pools = append(pools, t.Pool)
		}
		leaders[t.Pool] = append(leaders[t.Pool], t)
	}
	rules := map[string]pairing.Rules{} // By preset, since there may be as many pools as tickets.
	for _, pool := range pools {
		var parties []pairing.Party
		var members [][]Player
		for _, leader := range leaders[pool] {
			if wanted := max(0, leader.PartySize-1); len(guests[leader.Party]) >= wanted {
				party, players := partyOf(append([]store.Ticket{leader}, guests[leader.Party][:wanted]...))
				parties, members = append(parties, party), append(members, players)
			}
		}
		preset := poolOf(leaders[pool][0]).Preset
		if _, known := rules[preset]; !known {
			c, _ := q.Preset(Pool{Preset: preset}) // One that has gone pairs with no teams, and its players then hear why they get no match.
			rules[preset] = rulesOf(c)
		}
		for _, match := range pairing.Pair(rules[preset], parties) {
			var players []Player
			for _, i := range match {
				players = append(players, members[i]...)
			}
			matches = append(matches, players)
		}
	}
	return matches
}

// partyOf takes the leader's ticket first. A party has waited since it became whole.
func partyOf(tickets []store.Ticket) (party pairing.Party, players []Player) {
	var w Wishes
	_ = json.Unmarshal([]byte(tickets[0].Request), &w) // Both were checked when the ticket was written.
	query, _ := pairing.ParseQuery(w.Query)
	party = pairing.Party{Size: len(tickets), Min: w.MinPlayers, Max: w.MaxPlayers, Multiple: w.Multiple, Query: query, Properties: w.Properties}
	waited := tickets[0].WaitedSec
	for _, t := range tickets {
		party.Skill, waited = party.Skill+t.Skill/float64(len(tickets)), min(waited, t.WaitedSec)
		players = append(players, Player{t, w.Properties})
	}
	party.Waited = time.Duration(waited * float64(time.Second))
	return party, players
}

// open makes a match. The outcome is for the users whom it gives, and any others wait on.
func (q *Queue) open(ctx context.Context, key string, players []Player) (userIDs []string, _ outcome) {
	for _, p := range players {
		if err := q.Node.Local.CheckUser(p.UserID); err != nil {
			return []string{p.UserID}, outcome{Refusal: failure.Of(err)}
		}
		userIDs = append(userIDs, p.UserID)
	}
	var address cluster.Address
	c, err := q.Seat(ctx, poolOf(players[0].Ticket), players)
	if err == nil {
		address, err = q.Node.OpenQueued(ctx, key, c, userIDs)
	}
	switch {
	case err == nil:
		q.Node.Metrics.Count("douki_queue_matches", 1)
		return userIDs, outcome{Match: &address}
	case failure.Is(err, failure.Unavailable) || ctx.Err() != nil:
		return nil, outcome{}
	}
	q.Node.Log.Warn("Douki's queue cannot make a match of %s: %v", players[0].Pool, err)
	return userIDs, outcome{Refusal: failure.Of(err)}
}
