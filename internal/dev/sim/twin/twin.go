// Package twin is store.Tables in memory, for the simulator. Package store tests it against PostgreSQL.
package twin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/ledger"
	"github.com/douki/douki/internal/store"
)

// Database is the tables. It is safe for concurrent use.
type Database struct {
	mu     sync.Mutex
	state  State
	starts int // How often the server has started.
	// lastEpoch stands in for a clock that never shows the same time twice.
	lastEpoch, lastSeq int64
}

// State is all the rows at one moment. No row's slices are changed in place, so a copy of the maps is a snapshot.
type State struct {
	Nodes      map[string]Node
	Matches    map[string]Match
	Characters map[string]journal.Character
	Calls      map[CallKey]Call
	// Nakama is its tables, which are in the same database.
	Nakama *ledger.Ledger
}

// Node is a row of douki_nodes.
type Node struct {
	AliveAt   time.Time
	Era, Beat int64
	Standing  *store.Standing
	starts    int
}

// New makes empty tables.
func New() *Database {
	return &Database{state: State{map[string]Node{}, map[string]Match{}, map[string]journal.Character{}, map[CallKey]Call{}, new(ledger.Ledger)}}
}

func (s State) clone() State {
	return State{maps.Clone(s.Nodes), maps.Clone(s.Matches), maps.Clone(s.Characters), maps.Clone(s.Calls), s.Nakama.Clone()}
}

// Snapshot is a backup, or what a replica has.
func (d *Database) Snapshot() State {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state.clone()
}

// Restore takes the tables back, in a new server as at a failover, or else in the same one.
func (d *Database) Restore(s State, newServer bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state = s.clone(); newServer {
		d.starts++
	}
}

// Transact runs one of Nakama's transactions.
func (d *Database) Transact(transaction func(*ledger.Ledger) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return transaction(d.state.Nakama)
}

// IsDead reports whether a node's lease has lapsed.
func (s State) IsDead(node string) bool { return s.isSilent(node, store.Lease) }

func (s State) isSilent(node string, limit time.Duration) bool {
	n, found := s.Nodes[node]
	return found && time.Since(n.AliveAt) > limit
}

// Link carries a statement, which is named for its method, to the database and its answer back. It may delay or lose either.
type Link func(ctx context.Context, name string, statement func() error) error

// Tables are the database as one node reaches it.
type Tables struct {
	*Database
	Link Link
	// Prod is told whom AskForBeat names. It may be nil.
	Prod func(node string)
}

var _ store.Tables = Tables{}

// ask runs a statement. One with no mark is not checked.
func ask[T any](ctx context.Context, t Tables, name string, m *store.Mark, statement func(State) (T, error)) (T, error) {
	answer := make(chan T, 1) // A link may run the statement after its caller has given up.
	err := t.Link(ctx, name, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if m != nil {
			if n, found := t.state.Nodes[m.Node]; !found || n.Era != m.Era || n.Beat < m.Beat || n.starts != t.starts {
				return store.ErrWentBack
			}
		}
		result, err := statement(t.state)
		answer <- result
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return <-answer, nil
}

func tell(ctx context.Context, t Tables, name string, m *store.Mark, statement func(State)) error {
	_, err := ask(ctx, t, name, m, func(s State) (struct{}, error) { statement(s); return struct{}{}, nil })
	return err
}

// Join is as in store.Tables, like the other methods.
func (t Tables) Join(ctx context.Context, node string, era int64, held []string) (int64, error) {
	return ask(ctx, t, "Join", nil, func(s State) (int64, error) {
		for key, m := range s.Matches {
			if m.Owner == node && !slices.Contains(held, key) {
				if m.Owner, m.Since = "", time.Now(); !m.Durable {
					m.Call = nil
				}
				s.Matches[key] = m
			}
		}
		n := s.Nodes[node]
		n.AliveAt, n.Era, n.starts = time.Now(), era, t.starts
		s.Nodes[node] = n
		return n.Beat, nil
	})
}

// Beat renews a lease.
func (t Tables) Beat(ctx context.Context, m store.Mark, beat int64, standing *store.Standing) (store.Pulse, error) {
	return ask(ctx, t, "Beat", &m, func(s State) (p store.Pulse, _ error) {
		n := s.Nodes[m.Node]
		if s.IsDead(m.Node) {
			n.Era = beat
		}
		n.AliveAt, n.Beat, n.Standing = time.Now(), max(n.Beat, beat), standing
		s.Nodes[m.Node], p.Era = n, n.Era
		for id, other := range s.Nodes {
			p.HasPeers = p.HasPeers || id != m.Node && other.Standing != nil && !s.IsDead(id)
		}
		return p, nil
	})
}

// AskForBeat calls Prod.
func (t Tables) AskForBeat(ctx context.Context, node string) error {
	err := tell(ctx, t, "AskForBeat", nil, func(State) {})
	if err == nil && t.Prod != nil {
		t.Prod(node)
	}
	return err
}
