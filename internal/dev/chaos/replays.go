package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/nakama"
)

// countHoles ends every match, and counts the replays that cannot be read or lack a turn that somebody played.
func (s *storm) countHoles(ctx context.Context, reports []bot.Report) (holes int, _ error) {
	played := map[string]int{}
	for _, r := range reports {
		played[r.Key] = max(played[r.Key], len(r.Checksums))
	}
	nodes, err := nakama.NewNodes([]string{s.nodes[0].URL()}, nil, nil)
	if err != nil {
		return 0, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.crowd.hosts)) {
		if err := endMatch(ctx, nodes, key); err != nil {
			_, _ = fmt.Fprintf(s.log, "Match %s could not be ended: %v\n", key, err)
		}
		recording, err := s.crowd.hosts[key].Recording(ctx, key, "")
		if err == nil && len(recording.Turns) < played[key] {
			err = fmt.Errorf("it has %d of the %d turns that were played", len(recording.Turns), played[key])
		}
		if err != nil {
			holes++
			_, _ = fmt.Fprintf(s.log, "The replay of match %s is not whole: %v\n", key, err)
		}
	}
	return holes, nil
}

// endMatch tries again, as the answer says to when the match's node is slow.
func endMatch(ctx context.Context, nodes *nakama.Nodes, key string) (err error) {
	order := nakama.RPC("douki_admin", fmt.Appendf(nil, `{"action": "end", "key": %q}`, key), nakama.Once)
	for range 3 {
		if _, err = nodes.Call(ctx, nakama.Basic("defaulthttpkey"), order); err == nil {
			break
		}
	}
	return err
}
