package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
)

// MatchmakerMatched makes a match for users whose matchmaker property `douki` names a preset, and returns
// its id. For other users it returns "". DOUKI_HOOKS=matchmaker registers it; a hook of your own can call it.
func (n *Node) MatchmakerMatched(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, entries []runtime.MatchmakerEntry) (matchID string, err error) {
	defer recoverInto(&err, logger)
	var preset string
	var userIDs []string
	for _, entry := range entries {
		if name, named := entry.GetProperties()["douki"].(string); named && preset == "" {
			preset = name
		}
		userIDs = append(userIDs, entry.GetPresence().GetUserId())
	}
	if preset == "" {
		return "", nil
	}
	slices.Sort(userIDs)
	parsed, err := n.configForMatched(preset, slices.Compact(userIDs))
	if err != nil {
		return "", fmt.Errorf("douki: the matchmaker property: %w", err)
	}
	identity := newIdentity(parsed)
	identity.Matched = true
	m, err := n.open(ctx, identity, "")
	if err != nil {
		return "", fmt.Errorf("douki: %w", err)
	}
	return m.matchID, nil
}

// configForMatched stretches a preset's player counts to fit those who were matched.
func (n *Node) configForMatched(preset string, userIDs []string) (config.Match, error) {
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
	patch["min_players"], patch["max_players"] = min(plain.MinPlayers, len(userIDs)), max(plain.MaxPlayers, len(userIDs))
	return parse()
}
