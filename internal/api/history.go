package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const historyPageMatches = 20

type historyPage struct {
	Matches []cluster.Entry `json:"matches"`
	Cursor  string          `json:"cursor"`
}

func newestFirst(a, b cluster.Entry) int {
	return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.Key, a.Key))
}

// history is douki_matches.
func (a *API) history(ctx context.Context, c Call) (historyPage, error) {
	var request struct {
		Cursor string `json:"cursor"`
	}
	if err := c.decode(&request); err != nil {
		return historyPage{}, err
	}
	if c.UserID == "" {
		return historyPage{}, failure.New(failure.InvalidArgument, "douki_matches lists the caller's matches, so it needs a user's session")
	}
	before, err := parseHistoryCursor(request.Cursor)
	if err != nil {
		return historyPage{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	unstored, err := a.node.Unstored(ctx, c.UserID) // First, or a match that ends meanwhile could be in neither list.
	if err != nil {
		return historyPage{}, err
	}
	stored, err := a.node.Store.History(ctx, c.UserID, store.Filter{Before: store.Position{CreatedAt: before.CreatedAt, Key: before.Key}, Limit: historyPageMatches + 1})
	if err != nil {
		return historyPage{}, a.node.StorageFailure("", err)
	}
	live := map[string]cluster.Entry{}
	for _, entry := range unstored {
		if newestFirst(before, entry) < 0 {
			live[entry.Key] = entry
		}
	}
	for _, played := range stored {
		if _, listed := live[played.Key]; !listed || played.End != nil {
			live[played.Key] = storedEntry(played)
		}
	}
	page := historyPage{Matches: slices.AppendSeq([]cluster.Entry{}, maps.Values(live))}
	if slices.SortFunc(page.Matches, newestFirst); len(page.Matches) > historyPageMatches {
		page.Matches = page.Matches[:historyPageMatches]
		last := page.Matches[historyPageMatches-1]
		page.Cursor = fmt.Sprintf("%d.%s", last.CreatedAt.UnixMicro(), last.Key)
	}
	return page, nil
}

// parseHistoryCursor gives the entry that a page follows.
func parseHistoryCursor(cursor string) (cluster.Entry, error) {
	end := store.Latest.CreatedAt
	if cursor == "" {
		return cluster.Entry{CreatedAt: end}, nil
	}
	digits, key, found := strings.Cut(cursor, ".")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if !found || err != nil || micros < 0 || micros > end.UnixMicro() {
		return cluster.Entry{}, errBadCursor
	}
	return cluster.Entry{CreatedAt: time.UnixMicro(micros), Key: key}, nil
}

func storedEntry(played store.Played) cluster.Entry {
	label, _ := config.ParseLabel(played.Label) // A damaged one leaves the preset empty.
	entry := cluster.Entry{Key: played.Key, Preset: label.Preset, Phase: config.Lobby, CreatedAt: played.CreatedAt.UTC()}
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
