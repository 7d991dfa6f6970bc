package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/jobs"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/telemetry"
)

const (
	// reachTimeout is how long a traveller waits for their zone to wake. After that their client does the waiting.
	reachTimeout = 3 * time.Second
	// moveRepeat is how long a zone has to save a move, before it is asked again.
	moveRepeat = 2 * time.Second
)

var errZoneFull = failure.New(failure.ResourceExhausted, "the zone is full")

// Reach wakes a character's zone, holds a seat there, and gives its key. It names only an obstacle that waiting may not mend.
func (z Zones) Reach(ctx context.Context, c journal.Character) (key, obstacle string, err error) {
	key, err = z.zoneKey(ctx, c.Preset, c.Zone)
	if failure.Is(err, failure.Unavailable) {
		return "", "", err
	}
	isBroken := err != nil
	if !isBroken {
		err = z.holdSeat(ctx, key, c.UserID)
	}
	switch {
	case isBroken || host.CannotResume(err):
		z.node.Log.With(telemetry.Fields{"zone": c.Zone}).Error("Douki turns a character back from a zone that cannot start: %v", err)
		return key, game.ReturnBroken, nil
	case failure.Is(err, failure.ResourceExhausted):
		return key, game.ReturnFull, nil
	}
	return key, "", nil
}

func (z Zones) holdSeat(ctx context.Context, key, userID string) error {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	n, e := z.node, errand{Verb: verbReceive, UserID: userID, Key: key}
	isHere := n.Local.Get(key) != nil
	if !isHere && n.Store.HasPeers() {
		// Asking is quicker than a claim, which waits for the owner's next heartbeat.
		if held, _ := seek[bool](ctx, n, errand{Verb: verbHoldKey, UserID: userID, Key: key}); held {
			return nil
		}
	}
	_, err := n.place(ctx, e, !isHere)
	return err
}

// receive is wake for a traveller, who must hear if there is no seat.
func (z Zones) receive(ctx context.Context, key, userID string) (Address, error) {
	found, isFull, err := z.wakeAndHold(ctx, key, userID)
	if isFull {
		err = errZoneFull
	}
	return found, err
}

// move is an order to the zone that has a character.
type move struct {
	From   string            `json:"from"`
	To     journal.Character `json:"to"`
	Forced bool              `json:"forced"`
}

// Move takes a character out of its zone, unless that has admitted it, and gives it as it then is.
func (z Zones) Move(ctx context.Context, c, to journal.Character) (journal.Character, error) {
	return z.move(ctx, c, to, false)
}

// move writes the character itself only while no node has its zone. Otherwise that zone's own save must, since it may have the character in play.
func (z Zones) move(ctx context.Context, c, to journal.Character, forced bool) (_ journal.Character, err error) {
	n, before := z.node, c
	for askAt := n.Now(); c.Zone == before.Zone && c.Stay == before.Stay; {
		to.UserID, to.Stay, to.Data = c.UserID, c.Stay, c.Data
		if !n.Now().Before(askAt) {
			var stay int64
			if stay, err = n.Store.Relocate(ctx, c.Zone, to); err != nil {
				return c, err
			}
			if stay == 0 && c.Zone != "" {
				to.Data = nil
				switch moves, err := seek[bool](ctx, n, errand{Verb: verbMove, Move: &move{c.Zone, to, forced}}); {
				case err != nil:
					z.takeFromDeadNode(ctx, c.Zone)
				case moves:
					askAt = n.Now().Add(moveRepeat)
				case !forced:
					return c, nil
				}
			}
		}
		select {
		case <-time.After(zonePause):
		case <-ctx.Done():
			return c, errors.New("its zone has not let the character go in time")
		}
		if c, err = n.Store.Character(ctx, c.UserID); err != nil {
			return before, err
		}
	}
	return c, nil
}

// takeFromDeadNode leaves a zone running, or with no owner if it cannot start.
func (z Zones) takeFromDeadNode(ctx context.Context, zone string) {
	if key, err := z.node.Store.ZoneKey(ctx, zone); err == nil {
		_, _ = z.node.waker.wake(ctx, key, "", nil)
	}
}

func (l *Local) move(ctx context.Context, order move) (bool, error) {
	if m := l.zone(order.From); m != nil {
		return m.Move(ctx, order.To, order.Forced)
	}
	return false, failure.New(failure.NotFound, "the zone is not running")
}

// Whereabouts is what an operator sees of a character, as it was last saved.
type Whereabouts struct {
	UserID string `json:"user_id"`
	// Zone is empty while any zone may take it.
	Zone   string `json:"zone"`
	Preset string `json:"preset"`
	Entry  string `json:"entry,omitempty"`
	journal.Trail
	Data []byte `json:"data"`
}

// LookUp gives a user's character.
func (z Zones) LookUp(ctx context.Context, userID string) (*Whereabouts, error) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	c, err := z.lookUp(ctx, userID)
	if err != nil {
		return nil, err
	}
	return &Whereabouts{c.UserID, c.Zone, c.Preset, c.Entry, c.ReadTrail(), jobs.BytesOf(c)}, nil
}

func (z Zones) lookUp(ctx context.Context, userID string) (journal.Character, error) {
	c, err := z.node.Store.Character(ctx, userID)
	switch {
	case err != nil:
		return c, z.node.StorageFailure("", err)
	case c.Stay == 0:
		return c, failure.New(failure.NotFound, "user_id: the user %s has no character", userID)
	}
	return c, nil
}

// Send is the operator's move. A player who is in play travels, and any other is there at their next login.
func (z Zones) Send(ctx context.Context, userID string, to game.Destination) error {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	to, err := z.Resolve(to)
	if err != nil {
		return failure.New(failure.InvalidArgument, "%v", err)
	}
	c, err := z.lookUp(ctx, userID)
	for moved := false; err == nil && (!moved || c.Zone != to.Zone); moved = true {
		if c, err = z.move(ctx, c, journal.Character{Zone: to.Zone, Preset: to.Preset, Trail: journal.Trail{}.Encode()}, true); err != nil {
			return failure.New(failure.Unavailable, "the character may not have moved: %v; look it up, and try again", err)
		}
	}
	return err
}
