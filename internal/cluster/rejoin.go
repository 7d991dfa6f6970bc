package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// maxResumable is how many of a user's unfinished durable matches a rejoin looks through.
const maxResumable = 20

// keptSeat is a match that keeps a seat for a user. It has no MatchID if only storage says so.
type keptSeat struct {
	Address
	CreatedAt time.Time `json:"created_at"`
	InZone    bool      `json:"in_zone,omitempty"`
}

// Rejoin gives the match that a user was playing, and wakes it if need be. That is the newest which keeps their seat,
// with zones last, or else the zone of their character. It gives a zero Address only if every live node has none.
func (d *Directory) Rejoin(ctx context.Context, userID string, anyNode bool) (Address, error) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	live, unheard := d.awaiting(ctx, userID) // First, or a match that is handed over meanwhile could be in neither list.
	stored, unread := d.storedSeats(ctx, userID)
	seats := append(live, stored...)
	slices.SortStableFunc(seats, func(a, b keptSeat) int { return b.CreatedAt.Compare(a.CreatedAt) })
	for _, inZone := range []bool{false, true} {
		for _, seat := range seats {
			if seat.InZone != inZone {
				continue
			}
			if found, err := d.confirm(ctx, seat, userID, anyNode); found.Key != "" || err != nil {
				return found, err
			}
		}
	}
	if err := cmp.Or(unheard, unread); err != nil {
		return Address{}, err
	}
	return d.characterZone(ctx, userID, anyNode)
}

// awaiting asks every node. With an error, it still gives what the others have said.
func (d *Directory) awaiting(ctx context.Context, userID string) ([]keptSeat, error) {
	n := d.node
	seats, err := n.Local.awaiting(ctx, userID)
	if !n.Store.HasPeers() {
		return seats, err
	}
	replies, listErr := canvass[[]keptSeat](ctx, n, errand{Verb: verbAwaiting, UserID: userID})
	for _, r := range withoutTheDead(ctx, n, replies) {
		for _, seat := range r.value {
			seat.Address = n.relay(r.from, seat.Address)
			seats = append(seats, seat)
		}
		err = cmp.Or(err, r.err)
	}
	return seats, cmp.Or(err, listErr)
}

func (l *Local) awaiting(ctx context.Context, userID string) (seats []keptSeat, _ error) {
	for _, m := range l.live.All() {
		if !m.Summary.Expects(userID) && m.Config.SeatOf(userID) < 0 {
			continue
		}
		if err := m.confirm(ctx); err != nil {
			return seats, err
		}
		switch awaits, err := m.Awaits(ctx, userID); {
		case awaits:
			seats = append(seats, keptSeat{m.Address(), m.CreatedAt(), m.Config.Zone != ""})
		case err != nil && m.Summary.Read().Phase != config.Ended:
			return seats, host.ErrStuck
		}
	}
	return seats, nil
}

// storedSeats reads checkpoints, so that nobody wakes a match which they have quit.
func (d *Directory) storedSeats(ctx context.Context, userID string) (seats []keptSeat, _ error) {
	matches, err := d.node.Store.History(ctx, userID, store.Filter{Before: store.Latest, Limit: maxResumable, Resumable: true})
	if err != nil {
		return nil, d.node.StorageFailure("", err)
	}
	for _, m := range matches {
		saved, _ := journal.DecodeCheckpoint(m.State) // A damaged one has no seats.
		if slices.ContainsFunc(saved.Seats, func(s journal.Seat) bool { return s.UserID == userID }) {
			seats = append(seats, keptSeat{Address{Key: m.Key}, m.CreatedAt, saved.Config.Zone != ""})
		}
	}
	return seats, nil
}

// confirm resumes a stored match and asks it, since its checkpoint may be behind. It gives a zero Address if the seat is gone.
func (d *Directory) confirm(ctx context.Context, seat keptSeat, userID string, anyNode bool) (Address, error) {
	if seat.MatchID != "" {
		return seat.Address, nil
	}
	found, err := d.node.Resume(ctx, seat.Key, userID, anyNode)
	if failure.Is(err, failure.NotFound) || failure.Is(err, failure.FailedPrecondition) {
		return Address{}, nil
	} else if err != nil {
		return Address{}, err
	}
	live, err := d.awaiting(ctx, userID)
	if slices.ContainsFunc(live, func(s keptSeat) bool { return s.Key == seat.Key }) {
		return found, nil
	}
	return Address{}, err
}

// characterZone also holds a seat there. A full zone says so to the join.
func (d *Directory) characterZone(ctx context.Context, userID string, anyNode bool) (Address, error) {
	n := d.node
	c, err := n.Store.Character(ctx, userID)
	if err != nil {
		return Address{}, n.StorageFailure("", err)
	}
	if c.Zone == "" {
		return Address{}, nil
	}
	key, err := n.Zones.zoneKey(ctx, c.Preset, c.Zone)
	if err != nil {
		return Address{}, err
	}
	return n.place(ctx, errand{Verb: verbWakeZone, UserID: userID, Key: key}, anyNode && n.Local.Get(key) == nil)
}
