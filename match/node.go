package match

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/sync/singleflight"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/udp"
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
	onResult []ResultFunc
	store    *store.Store
	udp      *udp.Server // Nil when the operator has not turned it on.
	// socketQueue is Nakama's socket.outgoing_queue_size, or 0 if it could not be read.
	socketQueue int

	finder  finder
	guard   floodGuard
	lookups lookupLimiter
	resumes singleflight.Group

	mu sync.Mutex
	// prepared holds matches on their way to MatchInit, whose parameters can only be plain data.
	prepared map[string]*instance
	live     map[string]*instance
	created  map[string]int // Live matches, by the user who made them.
}

func newNode(logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule) *Node {
	return &Node{
		logger: logger, db: db, nk: nk,
		games:    map[string]func() Game{},
		finder:   finder{listings: map[string]*listing{}},
		prepared: map[string]*instance{},
		live:     map[string]*instance{},
		created:  map[string]int{},
	}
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

func (n *Node) host(gameName string) (room.Host, error) {
	host := room.Host{MaxLogBytes: n.settings.MaxLogBytes, SocketQueue: n.socketQueue}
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
	return host, nil
}

// prepare builds a new match that Nakama does not know of yet.
func (n *Node) prepare(identity room.Identity) (m *instance, err error) {
	defer recoverInto(&err, n.logger.WithField("key", identity.Key))
	host, err := n.host(identity.Config.Game)
	if err != nil {
		return nil, err
	}
	return n.newInstance(room.New(identity, host)), nil
}

// open makes a match and has Nakama run it. It counts against creator, unless that is "".
func (n *Node) open(ctx context.Context, identity room.Identity, creator string) (*instance, error) {
	m, err := n.prepare(identity)
	if err != nil {
		return nil, err
	}
	m.creator = creator
	return m, n.launch(ctx, m)
}

func (n *Node) launch(ctx context.Context, m *instance) error {
	if err := n.expect(m); err != nil {
		return err
	}
	_, err := n.nk.MatchCreate(ctx, handlerName, map[string]any{"prepared": m.key})
	if n.takePrepared(m.key) != nil {
		n.retire(m) // MatchInit never ran.
	}
	if err != nil {
		return failure(unavailable, "this server takes no new matches: %v", err)
	}
	return nil
}

func (n *Node) expect(m *instance) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if m.creator != "" {
		if n.created[m.creator] >= n.settings.MatchesPerUser {
			return failure(resourceExhausted, "this user has made %d matches that have not ended, which is the limit", n.settings.MatchesPerUser)
		}
		n.created[m.creator]++
	}
	n.prepared[m.key] = m
	return nil
}

func (n *Node) takePrepared(key string) *instance {
	n.mu.Lock()
	defer n.mu.Unlock()
	m := n.prepared[key]
	delete(n.prepared, key)
	return m
}

func (n *Node) enlist(m *instance) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.live[m.key] = m
}

func (n *Node) retire(m *instance) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.live[m.key] == m {
		delete(n.live, m.key)
	}
	if n.created[m.creator]--; n.created[m.creator] <= 0 {
		delete(n.created, m.creator)
	}
}

func (n *Node) liveMatch(key string) *instance {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.live[key]
}

// liveMatches returns this node's matches, oldest first.
func (n *Node) liveMatches() []*instance {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedFunc(maps.Values(n.live), func(a, b *instance) int { return a.began.Compare(b.began) })
}

// recoverInto, when deferred, turns a panic into a logged stack and an error: in Nakama it would kill the server.
func recoverInto(err *error, logger runtime.Logger) {
	if cause := recover(); cause != nil {
		logger.WithField("stack", string(debug.Stack())).Error("Douki recovered from a panic: %s", fmt.Sprint(cause))
		*err = failure(internal, "the server failed; its log has the cause")
	}
}
