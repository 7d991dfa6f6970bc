package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/api"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/telemetry"
)

var errDraining = failure.New(failure.Unavailable, "this server is being drained; try another")

// Local is the matches that run on this node. Each is prepared, launched, started by its loop, and retired.
type Local struct {
	Referees Referees

	// id is random, since nodes may share a name and have no address.
	id      string
	node    *Node
	factory *host.Factory
	budget  *registry.Budget
	// prepared holds matches on their way to Start, since Nakama passes only plain data to a new loop.
	prepared, live registry.Table[*Match]
	// offers holds the latest rematch of each user, by their id.
	offers registry.Table[*Match]
	finder registry.Finder[*Match]
	beats  beats
	keeper keeper
}

func newLocal(n *Node) *Local {
	s := &n.Settings
	l := &Local{id: strings.ToLower(rand.Text()[:8]), node: n, beats: beats{first: time.Now()}, budget: registry.NewBudget(registry.Limits{
		Matches: s.NodeMatches, LogBytes: s.NodeLogBytes, MatchesPerUser: s.MatchesPerUser, MatchesPerMinute: s.MatchesPerMinute,
	})}
	env := host.Env{
		Studio: n.Studio, Log: n.Log, Metrics: n.Metrics, Now: n.Now, Owe: l.keeper.owe, KeepEvidence: n.keepEvidence,
		Maps: n.Maps, Zones: n.Zones, Follow: s.Presets.Follow, MaxLogBytes: s.MaxLogBytes, SocketQueue: n.SocketQueue,
	}
	env.MaxCallBytes = n.callBytes
	if n.Workers != nil {
		env.Published = n.Workers.Published
	}
	l.factory = host.NewFactory(env)
	return l
}

// Get gives the match with this key, or nil. One that has been handed over is no longer this node's, though its players may still be leaving.
func (l *Local) Get(key string) *Match {
	if m := l.live.Get(key); m != nil && !m.Summary.Read().HandsOver {
		return m
	}
	return nil
}

// All lists the matches, oldest first.
func (l *Local) All() []*Match {
	return slices.SortedFunc(slices.Values(l.live.All()), func(a, b *Match) int { return a.Began.Compare(b.Began) })
}

// load counts a match as one more player.
func (l *Local) load() (load int) {
	for _, m := range l.live.All() {
		load += 1 + m.Summary.Read().Players
	}
	return load
}

// Open makes a new match here.
func (l *Local) Open(ctx context.Context, identity host.Identity, origin registry.Origin) (*Match, error) {
	m, err := l.Prepare(ctx, identity, origin)
	if err != nil {
		return nil, err
	}
	return m, l.launch(ctx, m)
}

// Prepare makes a new match for a loop that exists already. Start must follow.
func (l *Local) Prepare(ctx context.Context, identity host.Identity, origin registry.Origin) (*Match, error) {
	if identity.Config.Zone != "" {
		return nil, failure.New(failure.InvalidArgument, "zone: there is one match of each zone, so ask douki_find for it")
	}
	if err := l.checkUsers(ctx, identity.Config.Seats); err != nil {
		return nil, err
	}
	identity.Creator = origin.Creator
	return l.prepare(origin, func() (*host.Match, error) { return l.factory.New(identity) })
}

// checkUsers refuses a seat that nobody could ever take.
func (l *Local) checkUsers(ctx context.Context, seats []config.Seat) error {
	if len(seats) == 0 {
		return nil
	}
	userIDs := make([]string, len(seats))
	for i, seat := range seats {
		userIDs[i] = seat.UserID
	}
	users, err := l.node.Nakama.UsersGetId(ctx, userIDs, nil)
	if err != nil {
		return l.node.StorageFailure("", err)
	}
	for i, userID := range userIDs {
		if !slices.ContainsFunc(users, func(user *api.User) bool { return user.Id == userID }) {
			return failure.New(failure.InvalidArgument, "seats: entry %d: the user %s is unknown", i+1, userID)
		}
	}
	return nil
}

// prepare builds a match, if the node's budgets have room for it. Every match comes through here, whatever its route.
func (l *Local) prepare(origin registry.Origin, build func() (*host.Match, error)) (*Match, error) {
	reservation, err := l.reserve(origin)
	if err != nil {
		return nil, err
	}
	built, err := build()
	if err != nil {
		reservation.Release()
		return nil, err
	}
	return &Match{Match: built, local: l, reservation: reservation}, nil
}

func (l *Local) reserve(origin registry.Origin) (*registry.Reservation, error) {
	if l.node.draining.Load() {
		return nil, errDraining
	}
	if origin.Creator != "" {
		if err := l.CheckUser(origin.Creator); err != nil {
			l.node.Metrics.Count("douki_user_refusals", 1)
			return nil, err
		}
	}
	reservation, refusal := l.budget.Reserve(origin)
	switch {
	case refusal == nil:
		return reservation, nil
	case refusal.NodeIsFull:
		l.node.Metrics.Count("douki_node_refusals", 1)
		return nil, failure.New(failure.Unavailable, "%v", refusal)
	}
	l.node.Metrics.Count("douki_user_refusals", 1)
	return nil, failure.New(failure.ResourceExhausted, "%v", refusal)
}

func (l *Local) launch(ctx context.Context, m *Match) error {
	l.prepared.Swap(m.Key, m)
	err := l.node.Launch(ctx, m.Key)
	if l.prepared.Remove(m.Key, m) {
		l.retire(m) // No loop came for it.
	}
	if err != nil {
		return failure.New(failure.Unavailable, "this server takes no new matches: %v", err)
	}
	return nil
}

// Prepared gives a new loop the match that it was launched for, once.
func (l *Local) Prepared(key string) (*Match, error) {
	if m := l.prepared.Get(key); l.prepared.Remove(key, m) {
		return m, nil
	}
	return nil, errors.New("no match is waiting for a loop")
}

// Start puts a match to work under an id, until ctx ends. It returns when the loop's first period should begin.
func (l *Local) Start(ctx context.Context, m *Match, id string, log telemetry.Log, sockets host.Sockets) error {
	if m.id = id; !m.resumed {
		m.writer = l.node.Store.Create(m.Key, id, m.Config.Durable, m.CreatedAt(), m.Listener())
	}
	if m.Config.Durable && m.Config.Lockstep == nil {
		m.writer.SaveApart()
	}
	m.meter = l.node.Quotas.NewMeter(m.Config.Durable, m.resumed)
	m.Open(host.Ports{Log: log, Sockets: sockets, Writer: m.writer, Owner: owner{m}, Limits: l.node.Quotas})
	if m.resumed {
		m.writer.Listen(m.Listener())
		log.Info("Douki match resumed")
	}
	// Nakama knows the id only once this returns, so a referee or a player who was given it meanwhile could not join.
	l.beats.await(m.LoopRate(), m.Found)
	// A drain that began while this match was being built has not seen it.
	if l.live.Swap(m.Key, m); m.Config.Durable && l.node.draining.Load() {
		l.retire(m)
		return errDraining
	}
	context.AfterFunc(ctx, m.Close)
	return nil
}

// retire frees what a match holds on the node. A second call does nothing.
func (l *Local) retire(m *Match) {
	l.live.Remove(m.Key, m)
	m.reservation.Release()
	m.meter.Close()
	if userID := m.offeredBy.Load(); userID != nil {
		l.offers.Remove(*userID, m)
	}
	if m.Found {
		l.finder.Remove(m.Config.Fingerprint(), m)
	}
}
