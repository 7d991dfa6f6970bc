package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/wire"
)

// The values of Order.Action.
const (
	Inspect = "inspect"
	Picture = "picture"
	End     = "end"
	Remove  = "remove"
	Post    = "post"
)

// Order is what server code or an operator asks of one match, which it names by Zone or else by Key.
type Order struct {
	Action string   `json:"action"`
	Key    string   `json:"key"`
	Zone   string   `json:"zone"`
	UserID string   `json:"user_id"`
	Result *[]byte  `json:"result"`
	Places []uint32 `json:"places,omitempty"`
	Data   []byte   `json:"data"`
	// History asks Inspect for the last minutes of the ticks, and of these slots.
	History []wire.Slot `json:"history,omitzero"`
	// Look is for Picture.
	host.Look
}

// notRunning is the answer of a node that lacks the match.
func (o Order) notRunning() error {
	if o.Zone != "" {
		return failure.New(failure.NotFound, "the zone %.40q is not running on any server", o.Zone)
	}
	return failure.New(failure.NotFound, "no match with the key %.40q is running on any server that answers", o.Key)
}

// Outcome is the match as it stands after an Order, and its rules' reply to a post.
type Outcome struct {
	Match   Description   `json:"match"`
	Reply   []byte        `json:"reply"`
	Picture *host.Picture `json:"picture,omitempty"`
}

// Command has an order carried out on whichever node runs its match.
func (n *Node) Command(ctx context.Context, o Order) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	e := errand{Verb: verbObey, Order: &o}
	outcome, err := seek[Outcome](ctx, n, e)
	if o.Action != End || o.Key == "" || !failure.Is(err, failure.NotFound) {
		return outcome, err
	}
	// A durable match that no node runs could still be resumed. It is woken to be ended, so that its rules and server code hear of that.
	switch _, wakeErr := n.Resume(ctx, o.Key, "", true); {
	case wakeErr == nil:
		return seek[Outcome](ctx, n, e)
	case failure.Is(wakeErr, failure.Unavailable):
		return outcome, wakeErr
	}
	return outcome, err
}

func (l *Local) obey(ctx context.Context, o Order) (Outcome, error) {
	m := l.Get(o.Key)
	if o.Zone != "" {
		m = l.zone(o.Zone)
	}
	if m == nil {
		return Outcome{}, o.notRunning()
	}
	return m.Obey(ctx, o)
}

// Obey carries out an order, whatever match it names.
func (m *Match) Obey(ctx context.Context, o Order) (outcome Outcome, err error) {
	switch o.Action {
	case Inspect:
		report := m.Inspector.Report(ctx, o.History)
		outcome.Match = m.Describe()
		outcome.Match.Report = report
		return outcome, nil
	case Picture:
		if outcome.Picture, err = m.Inspector.Picture(ctx, o.Look); err == nil {
			return outcome, nil
		}
	case Post:
		if err = m.confirm(ctx); err == nil {
			outcome.Reply, err = m.Post(ctx, o.Data)
		}
	case Remove:
		err = m.Remove(ctx, o.UserID)
	case End:
		if err = m.End(ctx, o.Result, o.Places...); errors.Is(err, host.ErrStuck) && ctx.Err() == nil && o.Result == nil {
			return m.endStuck(ctx)
		} else if err == nil && m.Config.Durable && m.local.node.Store.FlushMatch(ctx, m.Key) != nil {
			err = host.ErrNotSavedYet // It had ended before this order.
		}
	}
	if errors.Is(err, host.ErrStuck) && m.Watchdog.StuckIn() != "" {
		err = failure.New(failure.Unavailable, "the match is stuck in %s, and can only be ended without a result", m.Watchdog.StuckIn())
	}
	outcome.Match = m.Describe()
	return outcome, err
}

// endStuck lets a stuck match's players go. A durable one is then ended as it was last saved, or it could be resumed.
func (m *Match) endStuck(ctx context.Context) (Outcome, error) {
	if m.Abort(); !m.Config.Durable {
		return Outcome{Match: m.Describe()}, nil
	}
	m.local.retire(m)
	return m.local.node.Command(ctx, Order{Action: End, Key: m.Key})
}

// Drain has the node take no new match, and hand its durable ones over. The others may finish.
// It fails if any durable match is still this node's.
func (n *Node) Drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	n.draining.Store(true)
	n.announce(ctx)
	durable := slices.DeleteFunc(n.Local.All(), func(m *Match) bool { return !m.Config.Durable })
	faults := make([]string, len(durable))
	var handing sync.WaitGroup
	for i, m := range durable {
		handing.Go(func() {
			n.handover.offer(ctx, m, StorageTimeout/2)
			switch err := m.HandOver(ctx); {
			case m.Watchdog.StuckIn() != "":
				faults[i] = fmt.Sprintf("%s is stuck in %s", m.Key, m.Watchdog.StuckIn())
			case err != nil:
				faults[i] = fmt.Sprintf("%s: %v", m.Key, err)
			case n.Store.FlushMatch(ctx, m.Key) != nil:
				faults[i] = m.Key + " waits for the database"
			}
		})
	}
	handing.Wait()
	if faults = slices.DeleteFunc(faults, func(fault string) bool { return fault == "" }); len(faults) > 0 {
		const maxNamed = 5
		return failure.New(failure.Unavailable, "the server takes no new matches, but has not handed over %d of its durable ones: %s",
			len(faults), strings.Join(faults[:min(len(faults), maxNamed)], "; "))
	}
	if n.Store.Flush(ctx) != nil { // A match that an earlier call stopped has left the list, perhaps unsaved.
		return failure.New(failure.Unavailable, "the server takes no new matches, but those that have stopped wait for the database")
	}
	return nil
}

// Undrain has the node take new matches again.
func (n *Node) Undrain(ctx context.Context) {
	n.draining.Store(false)
	n.announce(ctx)
}

// IsDraining reports whether Drain is in force.
func (n *Node) IsDraining() bool { return n.draining.Load() }
