package api

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/queue"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const (
	// maxOverviewRows bounds each of the lists that come from the database.
	maxOverviewRows = 50
	overviewTimeout = 4 * time.Second
)

type overview struct {
	Nodes    []cluster.Survey `json:"nodes"`
	Sleeping sleepers         `json:"sleeping_zones"`
	Queues   []listedQueue    `json:"queues"`
	Ended    []endedMatch     `json:"ended"`
	// UserID is that of the user whom the search named.
	UserID string `json:"user_id,omitempty"`
	// Usernames are those of the users who made the matches, by id.
	Usernames map[string]string `json:"usernames"`
	// Partial is set if the database did not answer, so that only this node is sure to be listed.
	Partial bool `json:"partial,omitempty"`
}

type listedQueue struct {
	queue.Pool
	Waiting    int `json:"waiting"`
	LongestSec int `json:"longest_sec"`
}

type endedMatch struct {
	Key   string          `json:"key"`
	Label json.RawMessage `json:"label"`
	// Reason is "" for a durable match that waits to be resumed.
	Reason    string    `json:"reason"`
	Message   string    `json:"message,omitempty"`
	MadeBy    string    `json:"made_by"`
	CreatedAt time.Time `json:"created_at"`
	EndedAt   time.Time `json:"ended_at"`
	Players   int       `json:"players"`
	Started   bool      `json:"started"`
	Shared    bool      `json:"shared"`
	Desyncs   int       `json:"desyncs,omitempty"`
}

// overview shows what it can while the database is away, since that is when an operator looks.
func (a actions) overview(ctx context.Context, typed string) (*overview, error) {
	if len(typed) > 128 || strings.ContainsRune(typed, 0) {
		return nil, failure.New(failure.InvalidArgument, "search: give a user's id or name, or the start of a key, a preset or a zone")
	}
	ctx, cancel := context.WithTimeout(ctx, overviewTimeout)
	defer cancel()
	search := store.Search{Text: parser.Fold(typed), UserID: a.findUser(ctx, strings.TrimSpace(typed))}
	o := &overview{UserID: search.UserID, Queues: []listedQueue{}, Ended: []endedMatch{}}
	var err error
	if o.Nodes, err = cluster.FleetOf(a.node).Survey(ctx, search); err == nil {
		err = a.addCatalog(ctx, o, search)
	}
	o.Partial = err != nil
	makers := []string{search.UserID}
	for _, node := range o.Nodes {
		for _, m := range node.Matches {
			makers = append(makers, m.MadeBy)
		}
	}
	for _, m := range o.Ended {
		makers = append(makers, m.MadeBy)
	}
	o.Usernames = a.usernames(ctx, makers)
	return o, nil
}

// findUser gives the id of the user who has this id or name, or "".
func (a actions) findUser(ctx context.Context, typed string) string {
	if id, err := uuid.FromString(typed); err == nil && strings.Contains(typed, "-") { // Without dashes it is a key.
		return id.String()
	}
	if typed != "" {
		if users, _ := a.node.Nakama.UsersGetUsername(ctx, []string{typed}); len(users) > 0 {
			return users[0].Id
		}
	}
	return ""
}

// usernames leaves out all that is no user's id.
func (a actions) usernames(ctx context.Context, ids []string) map[string]string {
	names := map[string]string{}
	slices.Sort(ids)
	if ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return uuid.FromStringOrNil(id).IsNil() }); len(ids) > 0 {
		users, _ := a.node.Nakama.UsersGetId(ctx, ids, nil) // An id will do in place of a name.
		for _, user := range users {
			names[user.Id] = user.Username
		}
	}
	return names
}

func (a actions) addCatalog(ctx context.Context, o *overview, search store.Search) (err error) {
	if o.Sleeping.Latest, o.Sleeping.Count, err = a.catalog.Sleepers(ctx, search, maxOverviewRows); err != nil {
		return a.node.StorageFailure("", err)
	}
	queues, err := a.catalog.Queues(ctx, search, maxOverviewRows)
	if err != nil {
		return a.node.StorageFailure("", err)
	}
	for _, q := range queues {
		listed := listedQueue{Waiting: q.Waiting, LongestSec: int(q.LongestSec)}
		_ = json.Unmarshal([]byte(q.Pool), &listed.Pool) // A damaged one has no preset.
		o.Queues = append(o.Queues, listed)
	}
	stopped, err := a.catalog.Stopped(ctx, search, maxOverviewRows)
	if err != nil {
		return a.node.StorageFailure("", err)
	}
	for _, m := range stopped {
		o.Ended = append(o.Ended, describeEnded(m))
	}
	return nil
}

func describeEnded(m store.Stopped) endedMatch {
	ended := endedMatch{
		Key: m.Key, Label: json.RawMessage("{}"), MadeBy: m.MadeBy, CreatedAt: m.CreatedAt.UTC(), EndedAt: m.Since.UTC(),
		Players: m.Players, Started: m.Started, Shared: m.Shared, Desyncs: m.Desyncs,
	}
	if json.Valid([]byte(m.Label)) {
		ended.Label = json.RawMessage(m.Label)
	}
	if end := new(wire.End); m.End != nil && wire.Protobuf.Unmarshal(m.End, end) == nil {
		ended.Reason, ended.Message = end.Reason, end.Message
	} else if m.End != nil {
		ended.Reason = wire.EndError
	}
	return ended
}
