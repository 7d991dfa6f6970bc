// Package queue is the one queue of all nodes. Its tickets are rows, so they outlive a connection and a node.
//
// A user calls again and again until the answer has a match. Each call waits here for a few seconds, and one statement asks after
// all of a node's callers. Any node that has callers may pair the whole queue, and package pairing decides how.
package queue

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"sync"
	"time"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/internal/store"
)

// Options are what the queue needs of its node.
type Options struct {
	Node    *cluster.Node
	Regions []string
	// Preset gives the config of a pool's matches, or says why clients may not queue for it.
	Preset func(Pool) (config.Match, error)
	IsOpen func(preset string) bool
	// Seat gives the config of one match.
	Seat func(context.Context, Pool, []Player) (config.Match, error)
}

// Queue is one node's way to it.
type Queue struct {
	Options
	tickets store.Tickets
	callers callers

	mu        sync.Mutex
	crowds    map[string]int
	countedAt time.Time
}

// New makes one. It does nothing while nobody calls.
func New(options Options) *Queue {
	q := &Queue{Options: options, tickets: options.Node.Store.Tickets()}
	q.callers.queue = q
	return q
}

// Answer is douki_queue's. It has an Address once there is a match.
type Answer struct {
	*cluster.Address
	Ticket string `json:"ticket,omitempty"`
	// PartyCode is for a leader to pass on.
	PartyCode string `json:"party_code,omitempty"`
	WaitedSec int    `json:"waited_sec"`
	Waiting   int    `json:"waiting"`
}

// outcome is what becomes of a ticket, as it is stored.
type outcome struct {
	Match   *cluster.Address `json:"match,omitempty"`
	Refusal *failure.Error   `json:"refusal,omitempty"`
}

// Call answers at once with a new ticket, and waits a while with one that it has given out.
func (q *Queue) Call(ctx context.Context, userID string, r Request) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	if err := r.tidy(); err != nil {
		return Answer{}, err
	}
	if r.Leave {
		return Answer{}, q.fromStore(q.tickets.Leave(ctx, userID, r.Ticket))
	}
	if r.Pause {
		return Answer{}, q.fromStore(q.tickets.Pause(ctx, userID, r.Ticket))
	}
	if r.Ticket != "" {
		switch p, err := q.callers.await(ctx, userID, r.Ticket); {
		case err != nil:
			return Answer{}, err
		case p.ID == r.Ticket && p.Leaderless:
			return Answer{}, errNoLeader
		case p.ID == r.Ticket:
			return q.answer(ctx, r, p)
		case p.ID != "":
			return Answer{}, failure.New(failure.AlreadyExists, "a user has one ticket, and this one has been replaced by a later call")
		}
	}
	t, err := q.enter(ctx, userID, r)
	if err != nil {
		return Answer{}, err
	}
	return q.answer(ctx, r, store.Progress{UserID: userID, ID: t.ID, Pool: t.Pool, WaitedSec: t.WaitedSec, Outcome: t.Outcome})
}

var errNoLeader = failure.New(failure.NotFound, "party_code: no such party waits; its leader has left, or it has its match")

func (q *Queue) fromStore(err error) error {
	if err != nil {
		return q.Node.StorageFailure("", err)
	}
	return nil
}

func (q *Queue) answer(ctx context.Context, r Request, p store.Progress) (Answer, error) {
	a := Answer{Ticket: p.ID, WaitedSec: int(p.WaitedSec)}
	if r.PartySize > 1 && r.PartyCode == "" {
		a.PartyCode = partyCode(p.UserID, p.ID)
	}
	if p.Outcome == nil {
		a.Waiting = max(1, q.crowd(ctx, p.Pool))
		return a, nil
	}
	var o outcome
	if err := json.Unmarshal(p.Outcome, &o); err != nil {
		return a, err
	}
	if o.Refusal != nil {
		return a, o.Refusal
	}
	a.Address = new(q.Node.Relay(*o.Match))
	return a, nil
}

// partyCode stays the same if the leader's ticket has to be written again.
func partyCode(userID, ticket string) string {
	sum := sha256.Sum256([]byte(userID + ticket))
	return hex.EncodeToString(sum[:10])
}

// crowd is up to a second old.
func (q *Queue) crowd(ctx context.Context, pool string) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if time.Since(q.countedAt) > time.Second {
		if crowds, err := q.tickets.Crowds(ctx); err == nil { // Otherwise the last count will do.
			q.crowds = crowds
		}
		q.countedAt = time.Now()
	}
	return q.crowds[pool]
}

func newID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // It never returns an error.
	return hex.EncodeToString(id)
}

// enter writes a user's ticket. A call that asks for the same as their last shares its ticket, as a second tab or a repeat should.
func (q *Queue) enter(ctx context.Context, userID string, r Request) (t store.Ticket, _ error) {
	c, err := q.write(&r)
	if err == nil {
		err = q.checkUser(ctx, userID)
	}
	for written := false; err == nil && !written; {
		var found []store.Ticket
		if found, err = q.tickets.Find(ctx, userID, r.PartyCode); err != nil {
			return t, q.fromStore(err)
		}
		var last store.Ticket
		for _, other := range found {
			if other.UserID == userID {
				last = other
			}
		}
		t = store.Ticket{UserID: userID, ID: r.Ticket, Pool: config.Encode(r.Pool), Request: config.Encode(r.Wishes), Party: r.PartyCode, PartySize: r.PartySize, Skill: rating.Initial.Mu}
		if last.MatchKey != "" && (last.Outcome == nil || q.Node.IsInLobby(ctx, last.MatchKey)) {
			if poolOf(last).Preset != r.Preset {
				return t, failure.New(failure.FailedPrecondition, "the user is awaited in the lobby of match %s; join it, and quit there", last.MatchKey)
			}
			return last, nil
		}
		if r.PartyCode != "" {
			if t.Pool, err = poolOfParty(r, userID, found); err != nil {
				return t, err
			}
		}
		isSame := last.Pool == t.Pool && last.Request == t.Request && last.PartySize == t.PartySize && (t.PartySize > 0 || last.Party == t.Party)
		if isSame && last.MatchKey == "" {
			t.ID, t.WaitedSec = last.ID, last.WaitedSec
		} else if t.ID == "" {
			t.ID = newID()
		}
		if t.PartySize > 0 {
			t.Party = partyCode(userID, t.ID)
		}
		written, err = q.tickets.Put(ctx, t, c.Rating, last.MatchKey)
		err = q.fromStore(err)
	}
	return t, err
}

func (q *Queue) checkUser(ctx context.Context, userID string) error {
	switch seconds, err := q.tickets.Cooldown(ctx, userID); {
	case err != nil:
		return q.fromStore(err)
	case seconds > 0:
		return failure.New(failure.ResourceExhausted, "the user dodged a lobby, and has a cooldown of %.0f more seconds", math.Ceil(seconds))
	}
	return q.Node.Local.CheckUser(userID)
}

func poolOf(t store.Ticket) (pool Pool) {
	_ = json.Unmarshal([]byte(t.Pool), &pool) // An empty one names no preset.
	return pool
}

// poolOfParty gives the leader's, if the party has room for the user.
func poolOfParty(r Request, userID string, found []store.Ticket) (string, error) {
	var leader store.Ticket
	others := 0
	for _, t := range found {
		if t.Party == r.PartyCode && t.MatchKey == "" && t.UserID != userID {
			if others++; t.PartySize > 0 {
				leader = t
			}
		}
	}
	switch pool := poolOf(leader); {
	case leader.PartySize == 0:
		return "", errNoLeader
	case pool.Preset != r.Preset || pool.Version != r.Version:
		return "", invalid("party_code: the party is for %q in the version %q, and this game asks for %q in %q", pool.Preset, pool.Version, r.Preset, r.Version)
	case others >= leader.PartySize:
		return "", failure.New(failure.FailedPrecondition, "party_code: the party has its %d players", leader.PartySize)
	}
	return leader.Pool, nil
}
