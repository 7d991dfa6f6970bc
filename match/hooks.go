package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/registry"
)

// FloodGuard is a BeforeRt hook for MatchDataSend. It makes a flooding socket wait, so that the others' messages
// still fit in the match's queue. It drops nothing, and leaves alone the sockets that are in no Douki match.
// DOUKI_HOOKS=flood_guard registers it; a hook of your own can call it.
func (n *Node) FloodGuard(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, in *rtapi.Envelope) (*rtapi.Envelope, error) {
	sessionID, _ := ctx.Value(runtime.RUNTIME_CTX_SESSION_ID).(string)
	n.transport.Guard.Wait(ctx, sessionID)
	return in, nil
}

// MatchmakerMatched makes a match for users whose matchmaker property `douki` names the same preset, and returns
// its id. If none of them names one, it returns "". DOUKI_HOOKS=matchmaker registers it; a hook of your own can call it.
func (n *Node) MatchmakerMatched(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, entries []runtime.MatchmakerEntry) (matchID string, err error) {
	defer recoverInto(&err, logger)
	preset, userIDs, mixed := largestGroup(entries)
	if preset == "" {
		return "", nil
	}
	parsed, err := n.configForMatched(preset, userIDs, mixed)
	if err != nil {
		return "", fmt.Errorf("douki: the matchmaker property: %w", err)
	}
	identity := newIdentity(parsed)
	identity.Matched = true
	m, err := n.open(ctx, identity, registry.Origin{Matched: userIDs})
	if err != nil {
		return "", fmt.Errorf("douki: %w", err)
	}
	return m.matchID, nil
}

// largestGroup returns the preset that most of the entries ask for, its users, and whether there are others.
// Nakama needs only one ticket's query to fit, so a query such as "*" brings together users who want different things.
func largestGroup(entries []runtime.MatchmakerEntry) (preset string, userIDs []string, mixed bool) {
	groups := map[string][]string{}
	for _, entry := range entries {
		name, _ := entry.GetProperties()["douki"].(string)
		name = parser.Fold(name)
		if userID := entry.GetPresence().GetUserId(); !slices.Contains(groups[name], userID) {
			groups[name] = append(groups[name], userID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if name != "" && len(groups[name]) > len(userIDs) {
			preset, userIDs = name, groups[name]
		}
	}
	slices.Sort(userIDs)
	return preset, userIDs, len(groups) > 1
}

// configForMatched stretches a preset's player counts to fit those who were matched. What is left of a mixed group
// never agreed to be so few, so it must be enough for the preset as it stands.
func (n *Node) configForMatched(preset string, userIDs []string, mixed bool) (config.Match, error) {
	patch := map[string]any{"preset": preset, "invited": userIDs}
	parse := func() (config.Match, error) {
		text, err := json.Marshal(patch)
		if err != nil {
			return config.Match{}, err
		}
		return n.settings.Presets.Parse(text)
	}
	plain, err := parse()
	if err != nil {
		return plain, err
	}
	if needed := max(2, plain.MinPlayers); mixed && len(userIDs) < needed {
		return plain, fmt.Errorf("only %d of the matched users asked for %q, and it needs %d; set matchmaker.rev_precision, so that every ticket's query counts",
			len(userIDs), preset, needed)
	}
	patch["min_players"], patch["max_players"] = min(plain.MinPlayers, len(userIDs)), max(plain.MaxPlayers, len(userIDs))
	return parse()
}
