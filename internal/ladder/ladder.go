// Package ladder carries out what an ending settles: it rates the match, has its replay judged, or deals with those who dodged it.
// Settlements come from the outbox, at least once, and the database's receipts make that exactly once.
package ladder

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/places"
	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

// Ladders are all of them, as one node reaches them.
type Ladders struct {
	Store   store.Ladders
	Tickets store.Tickets
	Nakama  runtime.NakamaModule
}

// Settle takes a journal.Settlement in JSON.
func (l Ladders) Settle(ctx context.Context, payload []byte) error {
	var s journal.Settlement
	switch err := json.Unmarshal(payload, &s); {
	case err != nil:
		return err
	case s.Appeal != nil:
		return l.Store.Appeal(ctx, s.Key, s.Appeal.Referee, payload)
	case s.Places == nil:
		return l.Tickets.Dodge(ctx, s.Key, s.Dodgers)
	}
	var userIDs []string
	for _, who := range s.Players {
		userIDs = append(userIDs, who.UserID)
	}
	if err := l.rate(ctx, s, userIDs); err != nil || !s.Leaderboard {
		return err
	}
	return l.mirror(ctx, s.Ladder, userIDs)
}

// rate tries again for as long as another match rates one of the same players first.
func (l Ladders) rate(ctx context.Context, s journal.Settlement, userIDs []string) error {
	for settled := false; !settled; {
		if err := l.Store.Enrol(ctx, s.Ladder, userIDs); err != nil {
			return err
		}
		entries, err := l.Store.Entries(ctx, s.Ladder, userIDs)
		if err == nil {
			err = l.Store.Rate(ctx, s.Key, s.Ladder, s.Leaderboard, stepsOf(s, entries))
		}
		if err == nil {
			_, settled, err = l.Store.Changes(ctx, s.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stepsOf counts a player whose account has gone as a newcomer, who gets no step.
func stepsOf(s journal.Settlement, entries []store.Entry) (steps []store.Step) {
	entryOf := map[string]store.Entry{}
	for _, entry := range entries {
		entryOf[entry.UserID] = entry
	}
	var teams []rating.Team
	teamOf, seats := map[places.Side]int{}, make([][2]int, len(s.Players))
	for i, who := range s.Players {
		side := places.SideOf(who.Slot, who.Team)
		if _, known := teamOf[side]; !known {
			teamOf[side], teams = len(teams), append(teams, rating.Team{Place: s.Places[who.Slot-1]})
		}
		before, team := rating.Initial, &teams[teamOf[side]]
		if entry, known := entryOf[who.UserID]; known {
			before = entry.Rating
		}
		seats[i], team.Players = [2]int{teamOf[side], len(team.Players)}, append(team.Players, before)
	}
	rated := rating.Rate(teams)
	for i, who := range s.Players {
		if entry, known := entryOf[who.UserID]; known {
			after := rated[seats[i][0]][seats[i][1]]
			steps = append(steps, store.Step{Entry: entry, Change: &wire.RatingChange{
				Slot: who.Slot, Mu: after.Mu, Sigma: after.Sigma, MuChange: after.Mu - entry.Mu, SigmaChange: after.Sigma - entry.Sigma,
			}})
		}
	}
	return steps
}

// mirror copies some entries to the ladder's leaderboard, until they have stood still meanwhile. So the last to write writes the newest.
func (l Ladders) mirror(ctx context.Context, ladder string, userIDs []string) error {
	if err := l.Nakama.LeaderboardCreate(ctx, ladder, true, "desc", "set", "", nil, true); err != nil {
		return fmt.Errorf("making the leaderboard %q: %w", ladder, err)
	}
	for written := []store.Entry(nil); ; {
		entries, err := l.Store.Entries(ctx, ladder, userIDs)
		if err != nil || slices.Equal(entries, written) {
			return err
		}
		for _, e := range entries {
			const set = 2 // Nakama's number for that operator.
			if e.Matches == 0 {
				err = l.Nakama.LeaderboardRecordDelete(ctx, ladder, e.UserID)
			} else {
				_, err = l.Nakama.LeaderboardRecordWrite(ctx, ladder, e.UserID, e.Username, scoreOf(e.Rating), 0, nil, new(set))
			}
			if err != nil {
				return fmt.Errorf("writing to the leaderboard %q: %w", ladder, err)
			}
		}
		written = entries
	}
}

// scoreOf keeps a ladder's order in the whole numbers, not below 0, that a leaderboard takes. A newcomer has 1,000.
func scoreOf(r rating.Rating) int64 { return int64(max(0, math.Round(1000+40*r.Ordinal()))) }

// Await waits until some node has settled a match, and gives the changes of its ratings.
func (l Ladders) Await(ctx context.Context, key string) ([]*wire.RatingChange, error) {
	const longest = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		time.Sleep(pause)
		switch changes, settled, err := l.Store.Changes(ctx, key); {
		case settled:
			return changes, nil
		case ctx.Err() != nil:
			return nil, fmt.Errorf("waiting for the match to be rated: %w", err)
		}
	}
}

// WithRatings has an end call wait for its match to be rated, and carry the changes.
func (l Ladders) WithRatings(call func(context.Context, []byte) error) func(context.Context, []byte) error {
	return func(ctx context.Context, payload []byte) error {
		var ending game.Ending
		if json.Unmarshal(payload, &ending) != nil || ending.Rating == "" || ending.Places == nil {
			return call(ctx, payload)
		}
		changes, err := l.Await(ctx, ending.Key)
		if err != nil {
			return err
		}
		for _, c := range changes {
			ending.Ratings = append(ending.Ratings, game.RatingChange{Slot: c.Slot, Mu: c.Mu, Sigma: c.Sigma, MuChange: c.MuChange, SigmaChange: c.SigmaChange})
		}
		return call(ctx, []byte(config.Encode(ending)))
	}
}

// Void takes back what an ended match did to the ratings, and counts its players. It fails with store.ErrNotFound for any other.
func (l Ladders) Void(ctx context.Context, key string) (players int, _ error) {
	mirrored, userIDs, err := l.Store.Void(ctx, key)
	if err == nil && mirrored != "" {
		err = l.mirror(ctx, mirrored, userIDs)
	}
	return len(userIDs), err
}
