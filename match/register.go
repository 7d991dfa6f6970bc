// Package match is Douki's Nakama side: a thin adapter from Nakama's match handler, RPCs and hooks to the node behind them.
// A plugin calls Register from its InitModule.
package match

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/inspector"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/transport"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/internal/websocket"
	"github.com/douki/douki/internal/webtransport"
	"github.com/douki/douki/internal/workers"
)

// Node is Douki on one Nakama server. Its methods are hooks, for an operator who has their own to call.
type Node struct {
	nakama nakama

	// The options set these.
	studio     host.Studio
	onEnd      []EndFunc
	seats      api.SeatFunc
	playground *Playground

	transport transport.Shared
	cluster   *cluster.Node
	api       *api.API
}

// registered is shared by all the plugins of a server.
var registered atomic.Bool

// Register checks Nakama's settings and the operator's, migrates Douki's tables, and registers the match handler, the RPCs
// and the hooks that DOUKI_HOOKS names. InitModule should return its error, which stops the server.
func Register(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer, options ...Option) (*Node, error) {
	n, err := newNode(nakama{logger, db, nk}, options)
	if err == nil {
		err = n.start(ctx, initializer)
	}
	if err != nil {
		return nil, fmt.Errorf("douki: %w", err)
	}
	return n, nil
}

func newNode(server nakama, options []Option) (*Node, error) {
	n := &Node{nakama: server, studio: host.Studio{Games: map[string]func() Game{}, Referees: map[string]NewReferee{}}}
	n.transport.Tracker, n.transport.Metrics = server.nk, nakamaMetrics{server.nk}
	for _, option := range options {
		if err := option(n); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *Node) start(ctx context.Context, initializer runtime.Initializer) error {
	if registered.Swap(true) {
		return errors.New("two plugins register Douki, and Nakama would silently use the last; take douki.so out of the folder that has your own")
	}
	env, _ := ctx.Value(runtime.RUNTIME_CTX_ENV).(map[string]string)
	settings, err := operator.Load(env)
	if err != nil {
		return err
	}
	server, err := checkNakama(&settings, initializer, n.nakama.nk)
	if err != nil {
		return err
	}
	if err := n.addPlayground(initializer, &settings); err != nil {
		return err
	}
	if err := n.studio.Check(settings.Presets.All()); err != nil {
		return err
	}
	if err := n.listen(settings); err != nil {
		return err
	}
	if err := n.open(ctx, settings, server, time.Now); err != nil {
		return err
	}
	if err := n.checkZones(ctx, settings); err != nil {
		return err
	}
	n.nakama.logger.WithField("outgoing_queue_size", server.OutgoingQueueSize).Info("Douki is loaded")
	n.api.QueueClosed = n.queueClosed(settings, server, initializer)
	go n.transport.PublishGauges(ctx)
	go n.cluster.Workers.Follow(context.WithoutCancel(ctx))
	go func() {
		server.awaitStart(ctx)
		go n.api.QueueClosed() //nolint:errcheck // It logs why.
		n.cluster.Serve(context.WithoutCancel(ctx))
	}()
	return errors.Join(
		n.register(initializer, settings),
		initializer.RegisterHttp(workers.Path, n.cluster.Workers.Handler(server.httpKey), http.MethodGet),
		initializer.RegisterHttp(inspector.Route, inspector.Handler(server.httpKey, n.api.RPCs()), http.MethodGet, http.MethodHead, http.MethodPost),
	)
}

// checkZones stops a deploy that would strand a stored zone. In development it only says so, since games come and go there.
func (n *Node) checkZones(ctx context.Context, settings operator.Settings) error {
	err := n.cluster.Zones.CheckStored(ctx)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w\nPut back what it needs, or delete it with douki match delete-zone on a server that runs", err)
	if settings.Development {
		n.nakama.logger.Error("Douki: %v", err)
		return nil
	}
	n.cluster.Close()
	return err
}

func (n *Node) listen(settings operator.Settings) (err error) {
	if n.transport.WebSocket, err = websocket.NewServer(settings.PublicURL); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if settings.UDPListen != "" {
		if n.transport.UDP, err = udp.Listen(settings.UDPListen, settings.UDPPublic); err != nil {
			return fmt.Errorf("DOUKI_UDP_LISTEN: %w", err)
		}
	}
	if settings.WebTransport.Listen != "" {
		if n.transport.WebTransport, err = webtransport.Listen(webtransport.Config(settings.WebTransport)); err != nil {
			return fmt.Errorf("the DOUKI_WEBTRANSPORT_ settings: %w", err)
		}
	}
	return nil
}

func (n *Node) open(ctx context.Context, settings operator.Settings, server nakamaConfig, now func() time.Time) error {
	targets, err := n.callTargets(ctx, settings, server)
	if err != nil {
		return err
	}
	hub := workers.New(workers.Options{
		Log: nakamaLog{n.nakama.logger}, Presets: settings.Presets, Maps: settings.Maps, Development: settings.Development,
		InGo: func(game string) bool { return n.studio.Games[game] != nil }, Answer: workers.AnswerWith(n.nakama.nk),
	})
	settings.Presets = hub.AllPresets()
	var opened *store.Store
	n.cluster, err = cluster.Open(ctx, cluster.Options{
		Name: server.name, Settings: settings, Studio: n.studio, Log: nakamaLog{n.nakama.logger}, Metrics: nakamaMetrics{n.nakama.nk}, Now: now,
		Nakama: n.nakama.nk, SocketQueue: server.OutgoingQueueSize, MaxRequestBytes: server.MaxRequestBytes, Launch: n.launch,
		OpenStore: func(ctx context.Context, options store.Options) (_ cluster.Store, err error) {
			opened, err = store.Open(ctx, n.nakama.db, options)
			hub.Store = opened
			return opened, err
		},
		Workers:     hub,
		TokenLife:   server.tokenLife,
		CallTargets: targets,
	})
	if err != nil {
		return err
	}
	n.api = api.New(n.cluster)
	n.api.Seats, hub.IsPlayed, hub.IsKept = n.seats, n.cluster.MayRun, n.cluster.Keeps
	if _, err := hub.Refresh(ctx); err != nil {
		n.nakama.logger.Warn("Douki cannot read the published games: %v", err)
	}
	n.api.Catalog = store.CatalogOf(opened)
	return nil
}

func (n *Node) register(initializer runtime.Initializer, settings operator.Settings) error {
	errs := []error{
		initializer.RegisterEventSessionStart(n.limitSockets),
		initializer.RegisterMatch(handlerName, func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule) (runtime.Match, error) {
			return handler{n}, nil
		}),
	}
	for id, rpc := range n.api.RPCs() {
		errs = append(errs, initializer.RegisterRpc(id, adaptRPC(rpc)))
	}
	if sockets := n.transport.WebSocket; sockets != nil {
		for _, path := range websocket.Paths {
			errs = append(errs, initializer.RegisterHttp(path, sockets.ServeHTTP, http.MethodGet))
		}
	}
	if settings.Matchmaker {
		errs = append(errs, initializer.RegisterMatchmakerMatched(n.MatchmakerMatched))
	}
	if settings.FloodGuard {
		errs = append(errs, initializer.RegisterBeforeRt("MatchDataSend", n.FloodGuard))
	}
	return errors.Join(errs...)
}
