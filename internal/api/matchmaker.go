package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/teams"
	"github.com/douki/douki/internal/telemetry"
)

// maxSkill keeps a ticket's number from overflowing a team's total.
const maxSkill = 1e9

// SeatFunc gives the seats of a matched group, from those that Douki would give. After an error, no match is made.
type SeatFunc func(ctx context.Context, preset string, group []runtime.MatchmakerEntry, seats []config.Seat) ([]config.Seat, error)

// Matched makes a match for users whose matchmaker property `douki` names the same preset, and returns its id.
// If none of them names one, it returns "".
func (a *API) Matched(ctx context.Context, entries []runtime.MatchmakerEntry) (matchID string, err error) {
	defer telemetry.Recover(&err, a.node.Log)
	queue, group := largestGroup(entries)
	if queue == "" {
		return "", nil
	}
	// What is left without a user's second ticket, or without a user who may have no match, never agreed to be so few.
	group = slices.DeleteFunc(group, func(entry runtime.MatchmakerEntry) bool { return a.node.Local.CheckUser(userIDOf(entry)) != nil })
	parsed, err := a.configForMatched(ctx, queue, group, len(group) < len(entries))
	if err != nil {
		return "", fmt.Errorf("douki: the matchmaker property: %w", err)
	}
	identity := host.NewIdentity(parsed)
	identity.Matched = true
	m, err := a.node.Local.Open(ctx, identity, registry.Origin{Matched: userIDsOf(group)})
	if err != nil {
		return "", fmt.Errorf("douki: %w", err)
	}
	return m.Address().MatchID, nil
}

func userIDOf(entry runtime.MatchmakerEntry) string { return entry.GetPresence().GetUserId() }

func userIDsOf(entries []runtime.MatchmakerEntry) (userIDs []string) {
	for _, entry := range entries {
		userIDs = append(userIDs, userIDOf(entry))
	}
	return userIDs
}

// largestGroup returns the queue that most of the entries name, and one entry for each of its users.
// Nakama needs only one ticket's query to fit, so a query such as "*" brings together users who want different things.
func largestGroup(entries []runtime.MatchmakerEntry) (queue string, group []runtime.MatchmakerEntry) {
	groups := map[string][]runtime.MatchmakerEntry{}
	for _, entry := range entries {
		name, _ := entry.GetProperties()["douki"].(string)
		if name = parser.Fold(name); !slices.Contains(userIDsOf(groups[name]), userIDOf(entry)) {
			groups[name] = append(groups[name], entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if name != "" && len(groups[name]) > len(group) {
			queue, group = name, groups[name]
		}
	}
	slices.SortFunc(group, func(a, b runtime.MatchmakerEntry) int { return cmp.Compare(userIDOf(a), userIDOf(b)) })
	return queue, group
}

// configForMatched takes a queue, which is a preset's name with perhaps "@" and a game's version after it.
func (a *API) configForMatched(ctx context.Context, queue string, group []runtime.MatchmakerEntry, mixed bool) (config.Match, error) {
	preset, version := queue, ""
	if !slices.Contains(a.node.Settings.Presets.Names(), queue) {
		preset, version, _ = strings.Cut(queue, "@")
	}
	patch := patchFor(preset, version)
	plain, err := a.parsePatch(patch)
	if err == nil {
		err = a.checkGroup(plain, len(group), mixed)
	}
	if err != nil {
		return plain, err
	}
	// Clients write these tickets, and so could choose whom they meet.
	seated, err := a.seatGroup(ctx, plain, patch, group, false)
	return seated.Unrated(), err
}

// seatGroup gives the config of a match for a group, from its preset and the patch that names that.
func (a *API) seatGroup(ctx context.Context, plain config.Match, patch map[string]any, group []runtime.MatchmakerEntry, fixed bool) (config.Match, error) {
	patch["min_players"], patch["max_players"] = min(plain.MinPlayers, len(group)), max(plain.MaxPlayers, len(group))
	if !fixed && plain.Teams == 0 && a.Seats == nil {
		patch["invited"] = userIDsOf(group)
		return a.parsePatch(patch)
	}
	seats, err := formSeats(group, plain.Teams)
	if err == nil && a.Seats != nil {
		seats, err = a.Seats(ctx, plain.Preset, group, seats)
	}
	if err == nil && len(seats) == 0 {
		err = errors.New("the function given to WithSeats returned none")
	}
	if err != nil {
		return plain, fmt.Errorf("seats for %q: %w", plain.Preset, err)
	}
	patch["seats"] = seats
	return a.parsePatch(patch)
}

// checkGroup lets an open preset stretch to fit those who were matched. Clients write their own tickets, so a closed
// one does not. Nor does any for what is left of a mixed group, who never agreed to be so few.
func (a *API) checkGroup(preset config.Match, players int, mixed bool) error {
	closed := !a.node.Settings.IsOpen(preset.Preset)
	switch needed := max(2, preset.MinPlayers); {
	case !a.node.Settings.MayQueue(preset.Preset):
		return fmt.Errorf("the preset %q is not in DOUKI_CLIENT_PRESETS, and has no teams", preset.Preset)
	case mixed && players < needed:
		return fmt.Errorf("only %d of the matched users asked for %q in one version, and it needs %d; "+
			"a user counts once, and not if banned or past a limit", players, preset.Preset, needed)
	case closed && (players < preset.MinPlayers || players > preset.MaxPlayers):
		return fmt.Errorf("%d users were matched, and the preset %q takes %d to %d", players, preset.Preset, preset.MinPlayers, preset.MaxPlayers)
	}
	return nil
}

// formSeats lists the first team first. With no teams, everyone has team 0.
func formSeats(group []runtime.MatchmakerEntry, teamCount int) ([]config.Seat, error) {
	seats := make([]config.Seat, len(group))
	var parties []teams.Party
	partyOf, partyIndex := make([]int, len(group)), map[string]int{}
	for i, entry := range group {
		seats[i].UserID = userIDOf(entry)
		id := cmp.Or(entry.GetPartyId(), seats[i].UserID)
		if _, known := partyIndex[id]; !known {
			partyIndex[id], parties = len(parties), append(parties, teams.Party{})
		}
		skill, _ := entry.GetProperties()["skill"].(float64)
		partyOf[i] = partyIndex[id]
		parties[partyOf[i]].Size++
		if !math.IsNaN(skill) {
			parties[partyOf[i]].Skill += max(-maxSkill, min(skill, maxSkill))
		}
	}
	if teamCount == 0 {
		return seats, nil
	}
	teamOf, err := teams.Form(parties, teamCount)
	if err != nil {
		return nil, err
	}
	for i := range seats {
		seats[i].Team = uint32(teamOf[partyOf[i]] + 1)
	}
	slices.SortStableFunc(seats, func(a, b config.Seat) int { return cmp.Compare(a.Team, b.Team) })
	return seats, nil
}
