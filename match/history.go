package match

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const historyPageMatches = 20

type historyPage struct {
	Matches []historyEntry `json:"matches"`
	Cursor  string         `json:"cursor"`
}

type historyEntry struct {
	Key       string    `json:"key"`
	Preset    string    `json:"preset"`
	Phase     string    `json:"phase"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"created_at"`
}

func newestFirst(a, b historyEntry) int {
	return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.Key, a.Key))
}

// history is douki_matches.
func (n *Node) history(ctx context.Context, c call) (historyPage, error) {
	var request struct {
		Cursor string `json:"cursor"`
	}
	if err := cmp.Or(c.decode(&request), n.charge(c)); err != nil {
		return historyPage{}, err
	}
	if c.userID == "" {
		return historyPage{}, failure(invalidArgument, "douki_matches lists the caller's matches, so it needs a user's session")
	}
	before, err := parseHistoryCursor(request.Cursor)
	if err != nil {
		return historyPage{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	live := n.liveEntries(c.userID) // First, or a match that ends meanwhile could be in neither list.
	stored, err := n.store.History(ctx, c.userID, store.Position{CreatedAt: before.CreatedAt, Key: before.Key}, historyPageMatches+1)
	if err != nil {
		return historyPage{}, n.storageFailure("", err)
	}
	maps.DeleteFunc(live, func(_ string, entry historyEntry) bool { return newestFirst(before, entry) >= 0 })
	for _, played := range stored {
		if _, listed := live[played.Key]; !listed || played.End != nil {
			live[played.Key] = storedEntry(played)
		}
	}
	page := historyPage{Matches: slices.AppendSeq([]historyEntry{}, maps.Values(live))}
	if slices.SortFunc(page.Matches, newestFirst); len(page.Matches) > historyPageMatches {
		page.Matches = page.Matches[:historyPageMatches]
		last := page.Matches[historyPageMatches-1]
		page.Cursor = fmt.Sprintf("%d.%s", last.CreatedAt.UnixMicro(), last.Key)
	}
	return page, nil
}

// parseHistoryCursor gives the entry that a page follows.
func parseHistoryCursor(cursor string) (historyEntry, error) {
	end := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	if cursor == "" {
		return historyEntry{CreatedAt: end}, nil
	}
	digits, key, found := strings.Cut(cursor, ".")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if !found || err != nil || micros < 0 || micros > end.UnixMicro() {
		return historyEntry{}, errBadCursor
	}
	return historyEntry{CreatedAt: time.UnixMicro(micros), Key: key}, nil
}

// liveEntries has the matches here that storage may not list yet, such as lobbies and worlds.
func (n *Node) liveEntries(userID string) map[string]historyEntry {
	entries := map[string]historyEntry{}
	for _, m := range n.live.All() {
		phase, reason, expected := m.summary.standing(userID)
		// Storage knows a durable match's first time of creation, and whether it is only being handed over.
		unlisted := (!m.config.Durable || m.config.Zone != "") && expected || phase == config.Lobby && !m.resumed && m.config.SeatOf(userID) >= 0
		if unlisted {
			entries[m.key] = historyEntry{m.key, m.config.Preset, phase, reason, m.createdAt()}
		}
	}
	return entries
}

// createdAt has the precision of PostgreSQL.
func (m *instance) createdAt() time.Time { return m.began.Truncate(time.Microsecond).UTC() }

func storedEntry(played store.Played) historyEntry {
	label, _ := config.ParseLabel(played.Label) // A damaged one leaves the preset empty.
	entry := historyEntry{Key: played.Key, Preset: label.Preset, Phase: config.Lobby, CreatedAt: played.CreatedAt.UTC()}
	switch end := new(wire.End); {
	case played.End != nil && wire.Protobuf.Unmarshal(played.End, end) == nil:
		entry.Phase, entry.Reason = config.Ended, end.Reason
	case played.End != nil || played.Lost:
		entry.Phase, entry.Reason = config.Ended, wire.EndError
	case played.Started:
		entry.Phase = config.Running
	}
	return entry
}

// rematch is douki_rematch. The players' calls meet as finds do, since they all arrive at the same config.
func (n *Node) rematch(ctx context.Context, c call) (address, error) {
	key, err := n.lookUp(c, &keyed{})
	if err != nil {
		return address{}, err
	}
	if m := n.live.Get(key); m != nil && m.checkResume(ctx, c.userID) == nil {
		return address{}, errStillPlayed
	}
	reading, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	var page store.Page
	err = n.pages.pass(reading, c.userID, func() (err error) {
		page, err = n.storedPage(reading, key, store.Reader{UserID: c.userID}, "")
		return err
	})
	if err != nil {
		return address{}, err
	}
	parsed, err := n.rematchConfig(page)
	switch {
	case err != nil:
		return address{}, failure(failedPrecondition, "the match's config no longer holds on this server: %v", err)
	case c.userID != "" && !parsed.MayPlay(c.userID):
		return address{}, failure(permissionDenied, "a rematch is for those who started the match")
	}
	return n.findOrOpen(ctx, c, parsed)
}

func (n *Node) rematchConfig(page store.Page) (config.Match, error) {
	var patch map[string]any
	if err := json.Unmarshal([]byte(page.Label), &patch); err != nil {
		return config.Match{}, err
	}
	var seats []Seat
	for _, who := range page.Start.Players {
		seats = append(seats, Seat{who.UserId, who.Team, who.Data})
	}
	patch["seats"] = seats
	return n.settings.Presets.Parse([]byte(config.Encode(patch)))
}
