package twin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// Match is a row of douki_matches, with its rows of douki_turns and douki_stretches.
type Match struct {
	store.Change
	Owner string
	Since time.Time
}

// Write makes changes.
func (t Tables) Write(ctx context.Context, mark store.Mark, commit store.Commit) (map[int]store.Miss, error) {
	return ask(ctx, t, "Write", &mark, func(s State) (map[int]store.Miss, error) {
		missed, before := map[int]store.Miss{}, s
		if slices.ContainsFunc(commit.Changes, func(c store.Change) bool { return len(c.Characters)+len(c.Taken) > 0 }) {
			before = s.clone() // A statement does not see its own changes.
		}
		for i, c := range commit.Changes {
			m, exists := s.Matches[c.Key]
			isAway := func(move store.Move) bool { return !before.has(m.Zone, move) }
			switch {
			case !exists && !c.New:
				missed[i] = store.Miss{}
			case exists && m.Epoch != c.Epoch:
				missed[i] = store.Miss{Epoch: &m.Epoch}
			case exists && c.Strict && c.Revision > m.Revision && (slices.ContainsFunc(c.Characters, isAway) || slices.ContainsFunc(c.Taken, before.lacks)):
				missed[i] = store.Miss{Epoch: &m.Epoch, Early: true}
			default:
				if !exists {
					m = Match{Change: store.Change{Key: c.Key, Epoch: c.Epoch, Durable: c.Durable, CreatedAt: c.CreatedAt}, Since: time.Now()}
				}
				if c.Ending != nil && m.Ending == nil {
					s.queueCalls(c.Key, c.Call, commit.CallTargets)
					s.queueCalls(c.Key, c.Settlement, []string{store.SettlementTarget})
				}
				if c.Revision == 0 || c.Revision > m.Revision {
					m.addStretches(c.Stretches)
				}
				if !exists || m.Revision < c.Revision && m.Ending == nil {
					m.update(c, mark.Node)
					s.saveCharacters(before, m, c.Characters)
					for _, letter := range c.Letters {
						t.post(letter)
					}
					for _, letter := range c.Taken {
						maps.DeleteFunc(s.Calls, func(_ CallKey, row Call) bool { return row.Key == letter.Key && row.Target != "sent" })
					}
				}
				m.addTurns(c.Turns)
				s.Matches[c.Key] = m
			}
		}
		return missed, nil
	})
}

func (m *Match) update(c store.Change, node string) {
	replace := func(old *[]byte, newer []byte) {
		if newer != nil {
			*old = newer
		}
	}
	if m.Revision, m.Owner, m.Ending, m.LastTurn = c.Revision, node, c.Ending, c.LastTurn; c.Released {
		m.Owner, m.Since = "", time.Now()
	}
	m.MatchID, m.Label = cmp.Or(c.MatchID, m.MatchID), cmp.Or(c.Label, m.Label)
	if c.Start != nil {
		m.Start, m.Players = c.Start, nil
	}
	m.Players = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Players, c.Players))))
	replace(&m.State, c.State)
	if replace(&m.Patch, c.Patch); c.World != nil {
		m.World, m.Patch = c.World, c.Patch
	}
	replace(&m.Snapshot, c.Snapshot)
	if replace(&m.Call, c.Call); c.Ending != nil {
		m.State, m.World, m.Patch, m.Snapshot, m.Call = nil, nil, nil, nil, nil
	}
}

func (m *Match) addTurns(rows []journal.Span) {
	for _, row := range rows {
		at, taken := slices.BinarySearchFunc(m.Turns, row.First, func(s journal.Span, first uint32) int { return cmp.Compare(s.First, first) })
		if !taken {
			m.Turns = slices.Insert(slices.Clip(m.Turns), at, row)
		}
	}
}

func (m *Match) addStretches(rows []journal.Stretch) {
	order := func(a, b journal.Stretch) int {
		return cmp.Or(cmp.Compare(a.Clip, b.Clip), cmp.Compare(a.First, b.First))
	}
	for _, row := range rows {
		if at, taken := slices.BinarySearchFunc(m.Stretches, row, order); !taken {
			m.Stretches = slices.Insert(slices.Clip(m.Stretches), at, row)
		}
		if row.KeepFrom > 0 {
			m.Stretches = slices.DeleteFunc(slices.Clone(m.Stretches), func(old journal.Stretch) bool {
				return row.Clip == 0 && old.Clip == 0 && old.First < row.KeepFrom || row.Clip > 0 && old.Clip > 0 && old.Clip < row.KeepFrom
			})
		}
	}
}

// Version is how far the row has come.
func (m Match) Version() store.Version {
	v := store.Version{Epoch: m.Epoch, Revision: m.Revision, Ended: m.Ending != nil}
	if len(m.Turns) > 0 {
		v.Turn = m.Turns[len(m.Turns)-1].Last
	}
	return v
}

// HasGap reports whether any turn before the last is missing, or stored twice.
func (m Match) HasGap() bool {
	next := uint32(1)
	for _, row := range m.Turns {
		if row.First != next {
			return true
		}
		next = row.Last + 1
	}
	return false
}

// Ownership says who holds a match.
func (t Tables) Ownership(ctx context.Context, mark store.Mark, key, userID string) (store.Ownership, error) {
	return ask(ctx, t, "Ownership", &mark, func(s State) (store.Ownership, error) {
		m, exists := s.Matches[key]
		if !exists || userID != "" && m.Zone == "" && !slices.Contains(m.Players, userID) {
			return store.Ownership{}, store.ErrNotFound
		}
		o := store.Ownership{
			Owner: m.Owner, MatchID: m.MatchID, Durable: m.Durable, Zone: m.Zone != "", Epoch: m.Epoch, Since: m.Since, AliveAt: m.Since, Now: time.Now(),
			Ended: m.Ending != nil && (m.Durable || m.Start != nil || m.Zone != ""), Players: m.Players,
		}
		if n, found := s.Nodes[m.Owner]; found {
			if o.AliveAt = n.AliveAt; n.Standing != nil {
				o.Address = n.Standing.Address
			}
		}
		return o, nil
	})
}

// Take claims a match.
func (t Tables) Take(ctx context.Context, mark store.Mark, key string, epoch int64) (store.Change, error) {
	return ask(ctx, t, "Take", &mark, func(s State) (store.Change, error) {
		m, exists := s.Matches[key]
		if !exists || m.Epoch != epoch || m.Ending != nil {
			return store.Change{}, store.ErrFenced
		}
		t.lastEpoch = max(t.lastEpoch+1, epoch+1, time.Now().UnixMicro())
		m.Owner, m.Epoch, m.MatchID, m.Since = mark.Node, t.lastEpoch, "", time.Now()
		s.Matches[key] = m
		m.Turns, m.Stretches, m.LastTurn = nil, nil, 0
		return m.Change, nil
	})
}

// Retake claims it again.
func (t Tables) Retake(ctx context.Context, mark store.Mark, key string, from, to store.Version) error {
	return tell(ctx, t, "Retake", &mark, func(s State) {
		if m, exists := s.Matches[key]; exists && m.Epoch == from.Epoch && m.Revision == from.Revision && m.Ending == nil {
			m.Owner, m.Epoch, m.Revision, m.MatchID, m.Since = mark.Node, to.Epoch, to.Revision, "", time.Now()
			s.Matches[key] = m
		}
	})
}

// Turns gives a match's.
func (t Tables) Turns(ctx context.Context, mark store.Mark, key string, after uint32) ([]journal.Span, error) {
	return ask(ctx, t, "Turns", &mark, func(s State) ([]journal.Span, error) {
		if s.Matches[key].HasGap() {
			return nil, store.ErrDamaged
		}
		return slices.DeleteFunc(slices.Clone(s.Matches[key].Turns), func(row journal.Span) bool { return row.First <= after }), nil
	})
}

// Versions gives some matches'.
func (t Tables) Versions(ctx context.Context, mark store.Mark, keys []string) (map[string]store.Version, error) {
	return ask(ctx, t, "Versions", &mark, func(s State) (map[string]store.Version, error) {
		versions := map[string]store.Version{}
		for _, key := range keys {
			if m, exists := s.Matches[key]; exists {
				versions[key] = m.Version()
			}
		}
		return versions, nil
	})
}
