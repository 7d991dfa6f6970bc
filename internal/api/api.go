// Package api is Douki's RPCs and its matchmaker hook. Each parses its request, checks that the caller may, calls the cluster, and answers.
package api

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/time/rate"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/queue"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

// One user's calls. The burst covers the longest replay.
const (
	callsPerSecond = 10
	callBurst      = 300
)

// API is one node's.
type API struct {
	node  *cluster.Node
	calls *registry.UserRates
	pages *pageGate
	queue *queue.Queue
	// appeals limits how often the database is asked for a replay to judge, by referee.
	appeals *registry.UserRates
	// mismatches limits the warnings of workers whose version no waiting match has.
	mismatches rate.Sometimes
	// Catalog must be set before the first call.
	Catalog store.Catalog
	// Seats, if set, chooses the seats of each match that the matchmaker makes.
	Seats SeatFunc
	// QueueClosed, if set, says why the queue takes no tickets.
	QueueClosed func() error
}

// New makes one.
func New(node *cluster.Node) *API {
	a := &API{node: node, calls: registry.NewUserRates(callsPerSecond, callBurst), pages: newPageGate(), mismatches: rate.Sometimes{Interval: time.Minute}}
	a.appeals = registry.NewUserRates(1, 1)
	a.queue = queue.New(queue.Options{Node: node, Regions: node.Settings.Regions, Preset: a.queuePreset, IsOpen: node.Settings.IsOpen, Seat: a.seatQueued})
	return a
}

// RPC answers with JSON, or with an error of package failure.
type RPC func(context.Context, Call) (string, error)

// RPCs gives them by id.
func (a *API) RPCs() map[string]RPC {
	lookUp := directory{cluster.NewDirectory(a.node)}
	return map[string]RPC{
		"douki_create":  rpc(a, a.create),
		"douki_find":    rpc(a, a.find),
		"douki_resume":  rpc(a, a.resume),
		"douki_rejoin":  rpc(a, lookUp.rejoin),
		"douki_public":  rpc(a, lookUp.public),
		"douki_watch":   rpc(a, lookUp.watch),
		"douki_rematch": rpc(a, a.rematch),
		"douki_offer":   rpc(a, a.offer),
		"douki_queue":   rpc(a, a.enqueue),
		"douki_rating":  rpc(a, a.rating),
		"douki_ladder":  rpc(a, a.ladder),
		"douki_verdict": rpc(a, a.verdict),
		"douki_replay":  rpc(a, a.replay),
		"douki_share":   rpc(a, a.share),
		"douki_matches": rpc(a, a.history),
		"douki_map":     rpc(a, a.describeMap),
		"douki_referee": rpc(a, a.offerJob),
		"douki_publish": rpc(a, a.publish),
		"douki_admin":   rpc(a, a.admin),
	}
}

func rpc[Answer any](a *API, answer func(context.Context, Call) (Answer, error)) RPC {
	return func(ctx context.Context, c Call) (_ string, err error) {
		defer telemetry.Recover(&err, a.node.Log)
		if err := a.allow(c.Caller); err != nil {
			return "", err
		}
		value, err := answer(ctx, c)
		if err != nil {
			return "", err
		}
		data, err := json.Marshal(value)
		return string(data), err
	}
}

// allow comes before every RPC.
func (a *API) allow(c Caller) error {
	switch barred := a.node.Accounts.Check(c.UserID); {
	case barred != nil:
		return failure.New(failure.PermissionDenied, "%s", barred.Message)
	case c.IsReferee():
		return failure.New(failure.PermissionDenied, "a referee's session can only join its match")
	case c.UserID != "" && !a.calls.Allow(c.UserID):
		return failure.New(failure.ResourceExhausted, "more than %d calls a second for one user; slow down", callsPerSecond)
	}
	return nil
}
