// Package cluster is one node among those that share a database. It decides where a match runs, and finds, wakes and
// commands matches on any node. It knows a match only by its config and its summary.
package cluster

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/accounts"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/ladder"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/internal/workers"
)

const (
	// StorageTimeout bounds an RPC's wait for the database, for other nodes, and for the lease of a dead one to lapse.
	// Nakama's HTTP server gives up on an answer after 10 s.
	StorageTimeout = 8 * time.Second
	// announceTimeout is how long a call waits for the other nodes to be told of what it has changed.
	announceTimeout = 500 * time.Millisecond
)

// Options are all that a node is given.
type Options struct {
	// Name is Nakama's.
	Name     string
	Settings operator.Settings
	Studio   host.Studio
	Log      telemetry.Log
	Metrics  telemetry.Metrics
	Now      func() time.Time

	// Nakama is for the rules' own work, and for looking users up.
	Nakama runtime.NakamaModule
	// SocketQueue and MaxRequestBytes are Nakama's settings.
	SocketQueue, MaxRequestBytes int
	// TokenLife is how long a session's token lasts.
	TokenLife time.Duration
	// Launch has a loop started for the prepared match with this key. That calls Local.Start before Launch returns.
	Launch func(ctx context.Context, key string) error

	// Workers has the games whose rules run outside the plugin. It may be nil.
	Workers *workers.Hub

	OpenStore func(context.Context, store.Options) (Store, error)
	// CallTargets are the kinds of server code that are told of each ending, by the names under which their calls are stored.
	CallTargets map[string]endcall.Target
}

// Node is safe for concurrent use.
type Node struct {
	Options
	Store    Store
	EndCalls *endcall.Caller
	Ladders  ladder.Ladders
	Local    *Local
	Zones    Zones
	Accounts *accounts.Accounts
	Quotas   *accounts.Quotas

	effects  *endcall.Caller
	calls    calls
	waker    waker
	handover handover
	close    context.CancelFunc
	seekers  seekers

	// serving is set once the server has started. Until then it could run no match.
	serving, draining, stopping atomic.Bool
}

// Open makes a node known to the others. Serve must follow.
func Open(ctx context.Context, options Options) (_ *Node, err error) {
	n := &Node{Options: options, Quotas: accounts.NewQuotas(userLimits(options.Settings))}
	n.Zones.node, n.waker.node, n.seekers = n, n, seekers{node: n, lines: map[lineKey][]*seeker{}}
	n.waker.rates = registry.NewUserRates(wakesPerMinute/60.0, wakesPerMinute)
	n.handover.node, n.handover.front = n, semaphore.NewWeighted(1)
	n.Local = newLocal(n)
	n.Store, err = options.OpenStore(ctx, store.Options{
		MaxReplayBytes: 2 * n.Settings.NodeLogBytes,
		HeldBytes:      n.Settings.NodeLogBytes / 64,
		CallTargets:    slices.Sorted(maps.Keys(n.CallTargets)),
		Retention:      n.Settings.ReplayRetention,
		OnError:        func(err error) { n.Log.Warn("Douki's storage: %v", err) },
		OnCommit:       func(took time.Duration) { n.Metrics.Time("douki_commit_time", took) },
		OnLetters:      func() { n.effects.Nudge() },
		Standing:       n.standing,
	})
	if err != nil {
		return nil, err
	}
	if err := n.openAccounts(ctx); err != nil {
		n.Store.Close()
		return nil, err
	}
	n.effects = endcall.NewFor(n.Store.Effects(), courier{n}.deliver, courier{n})
	n.calls = newCalls(n.Store)
	ctx, n.close = context.WithCancel(context.WithoutCancel(ctx))
	go n.calls.serve(ctx, n.Log, n.answer)
	n.Ladders = ladder.Ladders{Store: n.Store.Ladders(), Tickets: n.Store.Tickets(), Nakama: n.Nakama}
	targets := map[string]endcall.Target{store.SettlementTarget: guard(n.Ladders.Settle, n.Log)}
	for name, target := range n.CallTargets {
		targets[name] = guard(n.Ladders.WithRatings(target), n.Log)
	}
	n.EndCalls = endcall.New(n.Store, targets, callWatcher{n.Log, n.Metrics})
	return n, nil
}

// Serve says that the server can run matches, and does the node's chores until ctx ends.
func (n *Node) Serve(ctx context.Context) {
	go n.EndCalls.Run(ctx)
	go n.hearAppeals(ctx)
	go n.effects.Run(ctx)
	go n.Zones.rouse(ctx)
	go n.Accounts.Run(ctx)
	n.serving.Store(true)
	n.announce(ctx)
	n.Local.maintain(ctx)
}

// Maps are the operator's, and those of the published games.
func (n *Node) Maps() tiled.Maps {
	if n.Workers == nil {
		return n.Settings.Maps
	}
	return n.Workers.AllMaps()
}

// MayRun reports whether this node has a match of a game, or has peers that may.
func (n *Node) MayRun(game string) bool {
	return n.Store.HasPeers() || slices.ContainsFunc(n.Local.All(), func(m *Match) bool { return m.Config.Game == game && m.Summary.Read().EndReason == "" })
}

// Keeps reports whether this node has a match that cannot leave a version of its game.
func (n *Node) Keeps(version string) bool {
	return slices.ContainsFunc(n.Local.All(), func(m *Match) bool { return m.Config.Version == version && m.Summary.Read().EndReason == "" })
}

// Close lets go of the database, as the end of the process would.
func (n *Node) Close() {
	n.close()
	n.Store.Close()
}

// standing is for each heartbeat.
func (n *Node) standing() store.Standing {
	s := store.Standing{Address: n.Settings.PublicURL, HasRoom: n.serving.Load() && n.hasRoom()}
	if !n.stopping.Load() {
		s.Load, s.Vacancies = n.Local.load(), n.Local.finder.Vacancies()
	}
	return s
}

func (n *Node) hasRoom() bool {
	return !n.draining.Load() && !n.stopping.Load() && n.Local.budget.HasRoom()
}

// announce tells the other nodes of a change at once, and not with the next heartbeat.
func (n *Node) announce(ctx context.Context) {
	if n.Store.HasPeers() {
		ctx, cancel := context.WithTimeout(ctx, announceTimeout)
		defer cancel()
		_ = n.Store.Beat(ctx) // The next one will do.
	}
}

// StorageFailure logs an error of the store's, and gives what a caller may be told of it.
func (n *Node) StorageFailure(key string, err error) error {
	n.Log.With(telemetry.Fields{"key": key}).Warn("Douki's storage: %v", err)
	return failure.New(failure.Unavailable, "the database does not answer; try again")
}
