// Package match is Douki's Nakama side: the match handler, the RPCs and the hooks.
// A plugin calls Register from its InitModule.
package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/playground"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/internal/webtransport"
)

// handlerName is the module name that nk.MatchCreate takes.
const handlerName = "douki"

// Game is a studio's own rules for one match. Package game lists the optional methods.
type Game = game.Rules

// Option adds a studio's own code to Douki.
type Option func(*Node) error

// WithGame registers rules for the matches whose config has this `game`. newGame is called once for each match,
// again if it is resumed, and at times to check a zone. If it returns nil or panics, the match is not made.
func WithGame(name string, newGame func() Game) Option {
	return func(n *Node) error {
		name := strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "" || newGame == nil:
			return errors.New("WithGame needs a name and a function")
		case n.games[name] != nil:
			return fmt.Errorf("the game %q is registered twice", name)
		}
		n.games[name] = newGame
		n.keepsCharacters[name] = sync.OnceValue(func() bool {
			_, keeps := newGame().(game.CharacterKeeper)
			return keeps
		})
		return nil
	}
}

// OnResult has a function called, off the match loop, for each match that ends `finished`.
// It is called at most once for a match: not at all if the server dies in that instant.
func OnResult(receive ResultFunc) Option {
	return func(n *Node) error {
		if receive == nil {
			return errors.New("OnResult needs a function")
		}
		n.onResult = append(n.onResult, receive)
		return nil
	}
}

// OnEnd has a function called, off the match loop, for each match that has ended for good, whatever the reason.
// The call is stored with the end, and made again, on any node, until every such function has returned nil.
// So it must be safe to repeat.
func OnEnd(receive EndFunc) Option {
	return func(n *Node) error {
		if receive == nil {
			return errors.New("OnEnd needs a function")
		}
		n.onEnd = append(n.onEnd, receive)
		return nil
	}
}

// WithReferee registers the simulation that judges the matches whose config has this `referee`.
func WithReferee(name string, newReferee NewReferee) Option {
	return func(n *Node) error {
		name := strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "" || newReferee == nil:
			return errors.New("WithReferee needs a name and a function")
		case n.referees[name] != nil:
			return fmt.Errorf("the referee %q is registered twice", name)
		}
		n.referees[name] = newReferee
		return nil
	}
}

// WithSeats lets a function set the seats of each match that the matchmaker makes.
func WithSeats(seat SeatFunc) Option {
	return func(n *Node) error {
		if seat == nil || n.seat != nil {
			return errors.New("WithSeats needs a function, and can be given once")
		}
		n.seat = seat
		return nil
	}
}

// Register reads the operator's settings, migrates Douki's tables, and registers the match handler, the RPCs
// and the hooks that DOUKI_HOOKS names. InitModule should return its error, which stops the server.
func Register(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer, options ...Option) (*Node, error) {
	n := newNode(logger, db, nk)
	if err := n.start(ctx, initializer, options); err != nil {
		return nil, fmt.Errorf("douki: %w", err)
	}
	return n, nil
}

func (n *Node) start(ctx context.Context, initializer runtime.Initializer, options []Option) (err error) {
	for _, option := range options {
		if err := option(n); err != nil {
			return err
		}
	}
	env, _ := ctx.Value(runtime.RUNTIME_CTX_ENV).(map[string]string)
	if err := n.configure(env); err != nil {
		return err
	}
	if n.settings.Playground {
		n.addPlayground()
	}
	if n.settings.UDPListen != "" {
		if n.transport.UDP, err = udp.Listen(n.settings.UDPListen, n.settings.UDPPublic); err != nil {
			return fmt.Errorf("DOUKI_UDP_LISTEN: %w", err)
		}
	}
	if n.settings.WebTransport.Listen != "" {
		if n.transport.WebTransport, err = webtransport.Listen(webtransport.Config(n.settings.WebTransport)); err != nil {
			return fmt.Errorf("the DOUKI_WEBTRANSPORT_ settings: %w", err)
		}
	}
	n.nakama = readNakamaConfig(initializer)
	if err := n.openStore(ctx); err != nil {
		return err
	}
	if n.endCalls != nil {
		go n.endCalls.Run(context.WithoutCancel(ctx))
	}
	n.logger.WithField("outgoing_queue_size", n.nakama.OutgoingQueueSize).Info("Douki is loaded")
	go n.maintain(ctx)
	go n.cluster.awaitStart(ctx)
	return n.register(initializer)
}

// addPlayground leaves a studio's own code and map of that name alone.
func (n *Node) addPlayground() {
	if n.referees[playground.Name] == nil {
		n.referees[playground.Name] = playground.NewReferee
	}
	if n.games[playground.Name] == nil {
		n.games[playground.Name] = playground.NewRules
	}
	found := tiled.Maps{playground.Name: {Walls: playground.Walls()}}
	maps.Copy(found, n.settings.Maps)
	n.settings.Maps = found
}

func (n *Node) openStore(ctx context.Context) (err error) {
	targets := n.callTargets()
	n.store, err = store.Open(ctx, n.db, store.Options{
		MaxReplayBytes: 2 * n.settings.NodeLogBytes,
		CallTargets:    slices.Sorted(maps.Keys(targets)),
		Retention:      n.settings.ReplayRetention,
		OnError:        func(err error) { n.logger.Warn("Douki's storage: %v", err) },
		OnCommit:       n.recordCommit,
		Standing:       n.cluster.standing,
		Answer:         n.cluster.answer,
	})
	if err == nil && len(targets) > 0 {
		n.endCalls = endcall.New(n.store, targets, callWatcher{n})
	}
	return err
}

// nakamaConfig is what Douki needs of Nakama's own settings.
type nakamaConfig struct {
	Address           string `json:"address"`
	Port              int    `json:"port"`
	OutgoingQueueSize int    `json:"outgoing_queue_size"`
	MaxRequestBytes   int    `json:"max_request_size_bytes"`
	Certificate       string `json:"ssl_certificate"`
	httpKey           string
}

// readNakamaConfig goes through JSON, since Nakama's SocketConfig has methods for few of its settings.
func readNakamaConfig(initializer runtime.Initializer) nakamaConfig {
	c := nakamaConfig{MaxRequestBytes: 256 << 10}
	if server, err := initializer.GetConfig(); err == nil {
		data, _ := json.Marshal(server.GetSocket())
		_ = json.Unmarshal(data, &c)
		c.httpKey = server.GetRuntime().GetHTTPKey()
	}
	return c
}

func (n *Node) register(initializer runtime.Initializer) error {
	errs := []error{
		initializer.RegisterMatch(handlerName, func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule) (runtime.Match, error) {
			return handler{n}, nil
		}),
		initializer.RegisterRpc("douki_create", rpc(n.create)),
		initializer.RegisterRpc("douki_find", rpc(n.find)),
		initializer.RegisterRpc("douki_resume", rpc(n.resume)),
		initializer.RegisterRpc("douki_replay", rpc(n.replay)),
		initializer.RegisterRpc("douki_share", rpc(n.share)),
		initializer.RegisterRpc("douki_matches", rpc(n.history)),
		initializer.RegisterRpc("douki_rematch", rpc(n.rematch)),
		initializer.RegisterRpc("douki_referee", rpc(n.offerJob)),
		initializer.RegisterRpc("douki_map", rpc(n.describeMap)),
		initializer.RegisterRpc("douki_admin", rpc(n.admin)),
	}
	if n.settings.Matchmaker {
		errs = append(errs, initializer.RegisterMatchmakerMatched(n.MatchmakerMatched))
	}
	if n.settings.FloodGuard {
		errs = append(errs, initializer.RegisterBeforeRt("MatchDataSend", n.FloodGuard))
	}
	if n.settings.Playground {
		errs = append(errs, initializer.RegisterHttp(playground.Route, playground.Handler(n.settings.WebTransport.Public), http.MethodGet, http.MethodHead))
	}
	return errors.Join(errs...)
}
