package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/dev/sim/twin"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

// link is what is wrong between a machine and the database.
type link struct {
	// Statements are refused; or hang; or one in three is lost, late or unanswered.
	refusing, hanging, flaky deadline
}

var errLink = errors.New("the connection broke")

// carry is the process's twin.Link.
func (p *process) carry(ctx context.Context, name string, statement func() error) error {
	link, dice := &p.machine.link, p.sim.dice(p.machine.name+" "+name)
	travel := func(length time.Duration) error {
		select {
		case <-time.After(length + dice.upTo(p.sim.latency)):
		case <-ctx.Done():
		case <-p.life.Done():
		}
		p.awaitThaw()
		return errors.Join(ctx.Err(), p.life.Err())
	}
	run := func() error {
		err := statement()
		if name == "Write" || name == "Settle" || name == "MultiUpdate" || name == "FinishCall" {
			p.sim.checkTables()
		}
		return err
	}
	mishap := -1
	if link.flaky.left() > 0 {
		mishap = dice.intN(9)
	}
	if err := travel(link.hanging.left()); err != nil || link.refusing.left() > 0 || mishap == 0 {
		return errors.Join(err, errLink)
	}
	if mishap == 1 {
		p.sim.reach("late statement")
		time.AfterFunc(dice.upTo(3*time.Second), func() { _ = run() })
		return errLink
	}
	err := run()
	if lost := travel(0); lost != nil || mishap == 2 {
		p.sim.reach("lost answer")
		return errors.Join(lost, errLink)
	}
	return err
}

// storage is a process's cluster.Store: a real store.Node on the twin, and the other statements that a run makes.
type storage struct {
	*store.Node
	unsimulated
	process *process

	mu          sync.Mutex
	subscribers map[string]chan struct{}
}

// A run has no queue and no ratings.
func (*storage) Ladders() store.Ladders { return store.Ladders{} }
func (*storage) Tickets() store.Tickets { return store.Tickets{} }

// unsimulated is the rest, which panics.
type unsimulated struct{ cluster.Store }

// exchange is the rows of requests and locks, and where a notification finds its node.
type exchange struct {
	mu       sync.Mutex
	nodes    map[string]*storage
	requests map[string]*request
	locks    map[string]lock
}

type request struct {
	store.Request
	node, asker string
	at          time.Time
	taken       bool
	answer      []byte
}

type lock struct {
	holder string
	until  time.Time
}

func (p *process) openStore(ctx context.Context, options store.Options) (_ cluster.Store, err error) {
	s := &storage{process: p, subscribers: map[string]chan struct{}{}}
	if s.Node, err = store.Start(ctx, twin.Tables{Database: p.sim.database, Link: p.carry, Prod: p.sim.exchange.prod}, options); err != nil {
		return nil, err
	}
	p.sim.exchange.mu.Lock()
	defer p.sim.exchange.mu.Unlock()
	p.sim.exchange.nodes[s.ID()] = s
	return s, nil
}

func (e *exchange) prod(node string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, s := range e.nodes {
		if node == "" || node == id {
			s.BeatSoon()
		}
	}
}

// do is one statement on the exchange.
func (s *storage) do(ctx context.Context, name string, statement func(*exchange) error) error {
	return s.process.carry(ctx, name, func() error {
		e := &s.process.sim.exchange
		e.mu.Lock()
		defer e.mu.Unlock()
		return statement(e)
	})
}

// query is do with a result, which a late statement cannot change.
func query[T any](ctx context.Context, s *storage, name string, statement func(*exchange) (T, error)) (T, error) {
	answer := make(chan T, 1)
	if err := s.do(ctx, name, func(e *exchange) error {
		result, err := statement(e)
		answer <- result
		return err
	}); err != nil {
		return *new(T), err
	}
	return <-answer, nil
}

func (s *storage) Subscribe(topic string) (<-chan struct{}, func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers[topic] = make(chan struct{}, 1)
	return s.subscribers[topic], func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers, topic)
	}
}

// notify is lost on a flaky link. A heartbeat would then find a request, so that comes late instead.
func (s *storage) notify(topic string) {
	var delay time.Duration
	if s.process.machine.link.flaky.left() > 0 {
		delay = time.Second / 2
	}
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		select {
		case s.subscribers[topic] <- struct{}{}:
		default:
		}
	})
}

func (s *storage) PostRequest(ctx context.Context, node string, r store.Request) error {
	return s.do(ctx, "PostRequest", func(e *exchange) error {
		s.process.sim.reach("request between nodes")
		e.requests[r.ID] = &request{Request: r, node: node, asker: s.ID(), at: time.Now()}
		if to := e.nodes[node]; to != nil {
			to.notify(store.Asked)
		}
		return nil
	})
}

func (s *storage) TakeRequests(ctx context.Context, maxAge time.Duration) ([]store.Request, error) {
	return query(ctx, s, "TakeRequests", func(e *exchange) (taken []store.Request, _ error) {
		for _, id := range slices.Sorted(maps.Keys(e.requests)) {
			if r := e.requests[id]; r.node == s.ID() && !r.taken && time.Since(r.at) <= maxAge {
				r.taken, taken = true, append(taken, r.Request)
			}
		}
		return taken, nil
	})
}

func (s *storage) PostAnswer(ctx context.Context, id string, answer []byte) error {
	return s.do(ctx, "PostAnswer", func(e *exchange) error {
		if r := e.requests[id]; r != nil {
			r.answer = answer
			e.nodes[r.asker].notify(id)
		}
		return nil
	})
}

func (s *storage) CollectAnswer(ctx context.Context, id string, giveUp bool) ([]byte, error) {
	return query(ctx, s, "CollectAnswer", func(e *exchange) ([]byte, error) {
		r := e.requests[id]
		if r != nil && r.answer == nil && (!giveUp || r.taken && !s.process.sim.database.Snapshot().IsDead(r.node)) {
			return nil, nil
		}
		if delete(e.requests, id); r == nil || r.answer == nil {
			return nil, store.ErrUnheard
		}
		return r.answer, nil
	})
}

func (s *storage) TryLock(ctx context.Context, name, holder string, lease time.Duration) (bool, error) {
	return query(ctx, s, "TryLock", func(e *exchange) (bool, error) {
		if time.Now().After(e.locks[name].until) {
			e.locks[name] = lock{holder, time.Now().Add(lease)}
		}
		return e.locks[name].holder == holder, nil
	})
}

func (s *storage) Unlock(ctx context.Context, name, holder string) error {
	return s.do(ctx, "Unlock", func(e *exchange) error {
		if e.locks[name].holder == holder {
			delete(e.locks, name)
		}
		return nil
	})
}

func (s *storage) Peers(ctx context.Context, fingerprint string) ([]store.Peer, error) {
	return query(ctx, s, "Peers", func(*exchange) (peers []store.Peer, _ error) {
		tables := s.process.sim.database.Snapshot()
		for _, id := range slices.Sorted(maps.Keys(tables.Nodes)) {
			if n := tables.Nodes[id].Standing; n != nil && id != s.ID() && !tables.IsDead(id) {
				peers = append(peers, store.Peer{ID: id, Address: n.Address, HasRoom: n.HasRoom, Load: n.Load, HasVacancy: slices.Contains(n.Vacancies, fingerprint)})
			}
		}
		return peers, nil
	})
}

// Replay gives a match in one page.
func (s *storage) Replay(ctx context.Context, key string, _ store.Reader, _ string) (store.Page, error) {
	return query(ctx, s, "Replay", func(*exchange) (store.Page, error) {
		m := s.process.sim.database.Snapshot().Matches[key]
		if m.Ending == nil {
			return store.Page{}, store.ErrNotEnded
		}
		page := store.Page{Label: m.Label, Start: new(wire.Start), End: new(wire.End)}
		for _, row := range m.Turns {
			page.Turns = append(page.Turns, row.Data...)
		}
		return page, errors.Join(wire.Protobuf.Unmarshal(m.Start, page.Start), wire.Protobuf.Unmarshal(m.Ending, page.End))
	})
}

// No zone is woken for its mail, or expires.
func (*storage) DueZones(context.Context, map[string]int, int) ([]string, error) { return nil, nil }

// Nobody is banned or erased in a run, and a desync fails it without its states.

func (*storage) Accounts(context.Context, time.Duration) ([]store.Account, error) { return nil, nil }
func (*storage) ChargeDisk(context.Context, []string, []float64) error            { return nil }
func (*storage) SweepAccounts(context.Context, time.Duration) error               { return nil }
func (*storage) Erasures(context.Context, int) ([]erasure.Erasure, error)         { return nil, nil }
func (*storage) KeepEvidence(context.Context, string, journal.Evidence) error     { return nil }
