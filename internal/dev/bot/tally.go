package bot

import "slices"

// Tally sums up the reports of a run.
type Tally struct {
	ClientsLost int
	Ops         int
	// OpsLost are those that no turn held and that the game was not told of, and those that several turns held.
	OpsLost int
	// OpsDropped are those that the runner gave back to the game, because they were late too often.
	OpsDropped int
	// Diverged counts the players who heard of a desync, or whose state after some turn differs from another's.
	Diverged int
}

// Count holds each report against the others of its match.
func Count(reports []Report) (t Tally) {
	longest := map[string][]uint32{}
	for _, r := range reports {
		if len(r.Checksums) > len(longest[r.Key]) {
			longest[r.Key] = r.Checksums
		}
	}
	for _, r := range reports {
		if r.Lost != "" {
			t.ClientsLost++
		}
		if r.Desyncs > 0 || !slices.Equal(r.Checksums, longest[r.Key][:len(r.Checksums)]) {
			t.Diverged++
		}
		missing := -r.Dropped
		for _, times := range r.Applied {
			if times == 0 {
				missing++
			}
			t.OpsLost += max(times-1, 0)
		}
		t.Ops, t.OpsDropped, t.OpsLost = t.Ops+len(r.Applied), t.OpsDropped+r.Dropped, t.OpsLost+max(missing, -missing)
	}
	return t
}
