package cluster

import (
	"context"
	"slices"
	"sync"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// maxParty is how many users one round of finding seats. The next round may choose another node.
const maxParty = 200

var (
	errNoSeat  = failure.New(failure.NotFound, "no match of this config has a seat")
	errTooBusy = failure.New(failure.Unavailable, "the matches of this config are too busy to answer; try again")
)

// Search is a user's wish for a seat in a match of some config.
type Search struct {
	Config config.Match
	UserID string // Empty for server code, which holds no seat.
	// AnyNode lets the seat be on another node.
	AnyNode bool
	// Rematch looks on every node whatever AnyNode says, since its players must meet.
	Rematch bool
}

// Find holds a seat in the oldest match of a config that has one, or else in a new one.
// Only a match's own node gives its seats out, so none is overfilled.
func (n *Node) Find(ctx context.Context, s Search) (Address, error) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	if s.Config.Zone != "" {
		return n.Zones.find(ctx, s)
	}
	isLocal := !s.AnyNode && !s.Rematch
	seat := n.Local.seat(ctx, party{s.Config, []string{s.UserID}, s.Rematch}, isLocal)[0]
	if seat.Refusal == nil || isLocal {
		return seat.result()
	}
	return n.seekers.await(ctx, s)
}

// party is users who want seats of one config. They need not get the same match.
type party struct {
	Config  config.Match `json:"config"`
	Users   []string     `json:"users"`
	Rematch bool         `json:"rematch,omitempty"`
}

// seating is what one of them got.
type seating struct {
	Address
	Refusal *failure.Error `json:"refusal,omitempty"`
}

func (s seating) result() (Address, error) {
	if s.Refusal != nil {
		return Address{}, s.Refusal
	}
	return s.Address, nil
}

// seat holds a seat here for each of a party. It makes the matches that this takes, if it may open any.
func (l *Local) seat(ctx context.Context, p party, mayOpen bool) []seating {
	fingerprint, opened := p.Config.Fingerprint(), false
	seats := make([]seating, len(p.Users))
	for i, userID := range p.Users {
		m, err := l.finder.Find(ctx, fingerprint, userID, func() (*Match, error) {
			if !mayOpen {
				return nil, errNoSeat
			}
			identity := host.NewIdentity(p.Config)
			identity.Found, identity.ByServer, identity.Rematch = true, userID == "", p.Rematch
			m, err := l.Open(ctx, identity, registry.Origin{Creator: userID})
			if opened = opened || err == nil; err == nil && p.Rematch && userID != "" {
				l.offer(ctx, userID, m)
			}
			return m, err
		})
		switch {
		case err == nil:
			seats[i].Address = m.Address()
		case ctx.Err() != nil:
			seats[i].Refusal = failure.Of(errTooBusy)
		default:
			seats[i].Refusal = failure.Of(err)
		}
	}
	if opened {
		l.node.announce(ctx)
	}
	return seats
}

// offer makes a rematch its user's only open one.
func (l *Local) offer(ctx context.Context, userID string, m *Match) {
	m.offeredBy.Store(&userID)
	if older := l.offers.Swap(userID, m); older != nil {
		older.Cancel(ctx, "the player who offered this rematch has offered another")
	}
}

// seekers are the users who wait for a seat on any node. Those who want the same thing wait here in one line, and are
// seated in rounds. So the database and the other nodes hear from one goroutine, however great the rush.
type seekers struct {
	node  *Node
	mu    sync.Mutex
	lines map[lineKey][]*seeker // A line is there for as long as its goroutine runs.
}

type lineKey struct {
	fingerprint      string
	anyNode, rematch bool
}

type seeker struct {
	userID string
	gone   <-chan struct{}
	answer chan seating
}

func (q *seekers) await(ctx context.Context, s Search) (Address, error) {
	key, own := lineKey{s.Config.Fingerprint(), s.AnyNode, s.Rematch}, &seeker{s.UserID, ctx.Done(), make(chan seating, 1)}
	q.mu.Lock()
	line, isServed := q.lines[key]
	q.lines[key] = append(line, own)
	q.mu.Unlock()
	if !isServed {
		go q.serve(key, s.Config)
	}
	select {
	case seat := <-own.answer:
		return seat.result()
	case <-ctx.Done():
		return Address{}, errTooBusy
	}
}

func (q *seekers) serve(key lineKey, c config.Match) {
	for waiting := q.next(key); len(waiting) > 0; waiting = q.next(key) {
		r := round{node: q.node, key: key, config: c, waiting: waiting}
		refusal := failure.Of(r.run())
		for _, left := range r.waiting {
			left.answer <- seating{Refusal: refusal}
		}
	}
}

// next takes the front of a line. With nobody there, the line is gone.
func (q *seekers) next(key lineKey) []*seeker {
	q.mu.Lock()
	defer q.mu.Unlock()
	line := slices.DeleteFunc(q.lines[key], func(s *seeker) bool {
		select {
		case <-s.gone:
			return true
		default:
			return false
		}
	})
	if len(line) == 0 {
		delete(q.lines, key)
		return nil
	}
	count := min(len(line), maxParty)
	q.lines[key] = line[count:]
	return line[:count:count]
}

// round seats some users of one line.
type round struct {
	node    *Node
	key     lineKey
	config  config.Match
	waiting []*seeker
}

// run gives the error for those who are still waiting at its end.
func (r *round) run() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), StorageTimeout)
	defer cancel()
	n := r.node
	if r.hold(ctx); len(r.waiting) > 0 && n.Store.HasPeers() {
		// One node at a time makes matches of a config, and tells of their free seats before the next has its turn.
		unlock, err := n.calls.lock(ctx, r.key.fingerprint)
		if err != nil {
			return n.StorageFailure("", err)
		}
		defer unlock()
		r.hold(ctx)
	}
	if len(r.waiting) == 0 {
		return nil
	}
	for _, node := range n.candidates(ctx, r.key.anyNode) {
		err = r.ask(ctx, node, verbSeat)
	}
	return err
}

// hold takes the free seats that there are.
func (r *round) hold(ctx context.Context) {
	if _ = r.ask(ctx, here, verbHold); len(r.waiting) == 0 {
		return
	}
	for _, peer := range r.node.peers(ctx, r.key.fingerprint) {
		if peer.HasVacancy && (peer.Address != "" || r.key.rematch) {
			_ = r.ask(ctx, peer, verbHold) // Those whom it does not seat go on waiting.
		}
	}
}

// ask puts all who wait to one node. Those whom another node may serve go on waiting, and it gives their error.
func (r *round) ask(ctx context.Context, node store.Peer, verb string) error {
	if len(r.waiting) == 0 {
		return nil
	}
	p := party{Config: r.config, Rematch: r.key.rematch}
	for _, s := range r.waiting {
		p.Users = append(p.Users, s.userID)
	}
	seats, err := send[[]seating](ctx, r.node, node, errand{Verb: verb, Party: &p})
	if err != nil {
		return err
	}
	var left []*seeker
	for i, seat := range seats {
		if _, refusal := seat.result(); failure.Is(refusal, failure.Unavailable) || verb == verbHold && refusal != nil {
			left, err = append(left, r.waiting[i]), refusal
		} else {
			r.waiting[i].answer <- seating{r.node.relay(node, seat.Address), seat.Refusal}
		}
	}
	r.waiting = left
	return err
}
