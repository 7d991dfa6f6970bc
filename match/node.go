package match

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/transport"
)

const (
	keyBytes    = 16
	secretBytes = 32
)

// Node is Douki on one Nakama server. Its methods are hooks, for an operator who has their own to call.
type Node struct {
	logger   runtime.Logger
	db       *sql.DB
	nk       runtime.NakamaModule
	settings operator.Settings
	games    map[string]func() Game
	// keepsCharacters says it of each game, and makes one set of its rules to find out.
	keepsCharacters map[string]func() bool
	referees        map[string]NewReferee
	onResult        []ResultFunc
	onEnd           []EndFunc
	seat            SeatFunc
	store           *store.Store
	nakama          nakamaConfig
	endCalls        *endcall.Caller // Nil if no server code wants them.
	transport       transport.Shared

	// prepared holds matches on their way to MatchInit, whose parameters can only be plain data.
	prepared registry.Table[*instance]
	live     registry.Table[*instance]
	finder   registry.Finder[*instance]
	budget   *registry.Budget
	lookups  *registry.UserRates
	resumes  singleflight.Group
	cluster  cluster
	beats    beats

	// These bound the work that is done off the match loops.
	pages                     *pageGate
	refereeTurns, resultCalls *semaphore.Weighted
	admissions, work          *semaphore.Weighted
	keeper                    keeper
	stopping                  atomic.Bool
}

func newNode(logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule) *Node {
	n := &Node{
		logger: logger, db: db, nk: nk,
		games:        map[string]func() Game{},
		referees:     map[string]NewReferee{},
		pages:        newPageGate(),
		refereeTurns: semaphore.NewWeighted(int64(max(1, goruntime.GOMAXPROCS(0)/2))),
		resultCalls:  semaphore.NewWeighted(maxResultCalls),
		lookups:      registry.NewUserRates(lookupsPerSecond, lookupBurst),
		admissions:   semaphore.NewWeighted(maxAdmissions),
		work:         semaphore.NewWeighted(maxWork),

		keepsCharacters: map[string]func() bool{},
	}
	n.cluster.node, n.beats.first = n, time.Now()
	return n
}

// configure reads the operator's settings.
func (n *Node) configure(env map[string]string) (err error) {
	if n.settings, err = operator.Load(env); err != nil {
		return err
	}
	n.budget = registry.NewBudget(registry.Limits{
		Matches: n.settings.NodeMatches, LogBytes: n.settings.NodeLogBytes,
		MatchesPerUser: n.settings.MatchesPerUser, MatchesPerMinute: n.settings.MatchesPerMinute,
	})
	return nil
}

func newIdentity(c config.Match) room.Identity {
	identity := room.Identity{
		Key:    hex.EncodeToString(randomBytes(keyBytes)),
		Config: c,
		Seed:   binary.BigEndian.Uint32(randomBytes(4)),
		Secret: randomBytes(secretBytes),
	}
	if c.Seed != nil {
		identity.Seed = *c.Seed
	}
	return identity
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	_, _ = rand.Read(data) // It never returns an error.
	return data
}

func (n *Node) host(c config.Match) (host room.Host, err error) {
	host = room.Host{MaxLogBytes: n.settings.MaxLogBytes, SocketQueue: n.nakama.OutgoingQueueSize, ResolveZone: zones{n}.resolve}
	if host.Walls, err = n.settings.Maps.Find(c.MapName()); err != nil {
		return host, failure(invalidArgument, "world.map: %v", err)
	}
	gameName := c.Game
	if n.endCalls != nil {
		host.MaxCallBytes = n.nakama.MaxRequestBytes
	}
	if gameName == "" {
		return host, nil
	}
	newGame := n.games[gameName]
	if newGame == nil {
		known := "this server has none; leave it out"
		if len(n.games) > 0 {
			known = "use one of " + strings.Join(slices.Sorted(maps.Keys(n.games)), ", ")
		}
		return host, failure(invalidArgument, "game: %q is not a registered game; %s", gameName, known)
	}
	if host.Game = newGame(); host.Game == nil {
		return host, failure(internal, "game: the function registered for %q gave no rules", gameName)
	}
	if _, keeps := host.Game.(game.CharacterKeeper); keeps && !c.IsLastingZone() {
		return host, failure(invalidArgument, "game: %q keeps characters, so it needs a zone and durable", gameName)
	}
	return host, nil
}

// hostFunc gives a room what this node has for its game and its map.
type hostFunc = func(config.Match) (room.Host, error)

func (n *Node) reserve(origin registry.Origin) (*registry.Reservation, error) {
	if n.cluster.draining.Load() {
		return nil, failure(unavailable, "this server is being drained; try another")
	}
	reservation, refusal := n.budget.Reserve(origin)
	switch {
	case refusal == nil:
		return reservation, nil
	case refusal.NodeIsFull:
		n.nk.MetricsCounterAdd("douki_node_refusals", nil, 1)
		return nil, failure(unavailable, "%v", refusal)
	}
	n.nk.MetricsCounterAdd("douki_user_refusals", nil, 1)
	return nil, failure(resourceExhausted, "%v", refusal)
}

// prepare builds a match that Nakama does not know of yet, if the node's budgets have room for it.
// Every match comes through here, whatever its route. The caller must launch or retire it.
func (n *Node) prepare(key string, origin registry.Origin, newRoom func(hostFunc) (*room.Room, error)) (m *instance, err error) {
	reservation, err := n.reserve(origin)
	if err != nil {
		return nil, err
	}
	defer func() {
		if m == nil {
			reservation.Release()
		}
	}()
	defer recoverInto(&err, n.logger.WithField("key", key))
	watched := new(rules.Watched)
	r, err := newRoom(func(c config.Match) (room.Host, error) {
		host, err := n.host(c)
		if host.Game != nil {
			watched.Rules, host.Game = host.Game, watched
		}
		return host, err
	})
	if err != nil {
		return nil, err
	}
	return n.newInstance(r, &watched.Trace, reservation), nil
}

func (n *Node) prepareNew(ctx context.Context, identity room.Identity, origin registry.Origin) (*instance, error) {
	if identity.Config.Zone != "" {
		return nil, failure(invalidArgument, "zone: there is one match of each zone, so ask douki_find for it")
	}
	if err := n.checkUsers(ctx, identity.Config.Seats); err != nil {
		return nil, err
	}
	return n.prepare(identity.Key, origin, func(hostFor hostFunc) (*room.Room, error) {
		host, err := hostFor(identity.Config)
		if err != nil {
			return nil, err
		}
		return room.New(identity, host), nil
	})
}

// checkUsers refuses a seat that nobody could ever take.
func (n *Node) checkUsers(ctx context.Context, seats []config.Seat) error {
	if len(seats) == 0 {
		return nil
	}
	userIDs := make([]string, len(seats))
	for i, seat := range seats {
		userIDs[i] = seat.UserID
	}
	users, err := n.nk.UsersGetId(ctx, userIDs, nil)
	if err != nil {
		return n.storageFailure("", err)
	}
	for i, userID := range userIDs {
		if !slices.ContainsFunc(users, func(user *api.User) bool { return user.Id == userID }) {
			return failure(invalidArgument, "seats: entry %d: the user %s is unknown", i+1, userID)
		}
	}
	return nil
}

// open makes a new match and has Nakama run it.
func (n *Node) open(ctx context.Context, identity room.Identity, origin registry.Origin) (*instance, error) {
	m, err := n.prepareNew(ctx, identity, origin)
	if err != nil {
		return nil, err
	}
	return m, n.launch(ctx, m)
}

func (n *Node) launch(ctx context.Context, m *instance) error {
	n.prepared.Put(m.key, m)
	_, err := n.nk.MatchCreate(ctx, handlerName, map[string]any{"prepared": m.key})
	if n.prepared.Remove(m.key, m) {
		n.retire(m) // MatchInit never ran.
	}
	if err != nil {
		return failure(unavailable, "this server takes no new matches: %v", err)
	}
	return nil
}

func (n *Node) retire(m *instance) {
	n.live.Remove(m.key, m)
	m.reservation.Release()
	if m.room.Found {
		n.finder.Remove(m.config.Fingerprint(), m)
	}
}

// recoverInto, when deferred, turns a panic into a logged stack and an error: in Nakama it would kill the server.
func recoverInto(err *error, logger runtime.Logger) {
	if cause := recover(); cause != nil {
		logger.WithField("stack", string(debug.Stack())).Error("Douki recovered from a panic: %s", fmt.Sprint(cause))
		*err = failure(internal, "the server failed; its log has the cause")
	}
}
