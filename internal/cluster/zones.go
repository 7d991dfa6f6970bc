package cluster

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/accounts"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// zonePause is how long a find waits for a zone that is just going to sleep, or ending.
const zonePause = 50 * time.Millisecond

// Zones finds matches by name. A new zone is stored asleep and then woken like any other, so two nodes cannot both make it.
// It is also the host.Zones of the node's matches.
type Zones struct{ node *Node }

func (z Zones) find(ctx context.Context, s Search) (Address, error) {
	for {
		key, err := z.keyOf(ctx, s.Config, s.UserID, s.AnyNode)
		if err != nil {
			return Address{}, err
		}
		found, err := z.node.place(ctx, errand{Verb: verbWakeZone, UserID: s.UserID, Key: key}, s.AnyNode && z.node.Local.Get(key) == nil)
		switch {
		case err == nil && found.Elsewhere && !s.AnyNode:
			_, name, _ := strings.Cut(found.MatchID, ".")
			return Address{}, failure.New(failure.AlreadyExists,
				"zone %q runs on the node %s; ask there, or add any_node", s.Config.Zone, cmp.Or(found.URL, name))
		case !failure.Is(err, failure.NotFound) && !failure.Is(err, failure.FailedPrecondition) && !errors.Is(err, host.ErrHandingOver):
			return found, err
		}
		select {
		case <-time.After(zonePause):
		case <-ctx.Done():
			return Address{}, host.ErrHandingOver
		}
	}
}

// wake also holds a seat, which keeps the zone from going to sleep before the user is there. A full zone says so to the join.
func (z Zones) wake(ctx context.Context, key, userID string) (Address, error) {
	found, _, err := z.wakeAndHold(ctx, key, userID)
	return found, err
}

func (z Zones) wakeAndHold(ctx context.Context, key, userID string) (_ Address, isFull bool, _ error) {
	found, err := z.node.waker.wake(ctx, key, userID, nil)
	if err != nil {
		return found, false, err
	}
	held, err := send[bool](ctx, z.node, store.Peer{ID: found.node}, errand{Verb: verbHoldKey, UserID: userID, Key: key})
	return found, err == nil && !held, nil
}

// zone gives a zone's match if this node has it.
func (l *Local) zone(name string) *Match {
	for _, m := range l.live.All() {
		if m.Config.Zone == name && m.Summary.Read().Phase != config.Ended {
			return m
		}
	}
	return nil
}

func (z Zones) keyOf(ctx context.Context, c config.Match, creator string, anyNode bool) (string, error) {
	n := z.node
	if m := n.Local.zone(c.Zone); m != nil {
		return m.Key, nil
	}
	key, err := n.Store.ZoneKey(ctx, c.Zone)
	for errors.Is(err, store.ErrNotFound) {
		if err := z.checkNew(c, creator, anyNode); err != nil {
			return "", err
		}
		identity := host.NewIdentity(c)
		identity.ByServer, identity.Creator, identity.Own = creator == "", creator, n.Settings.Presets.Own(c)
		label := c.Label(identity.Key, config.Status{Phase: config.Lobby})
		if err = n.Store.AddZone(ctx, c.Zone, identity.Key, c.Durable, label, identity.Checkpoint().Encode(), z.ownExpireSec(c.Preset, c.ExpireSec)); err == nil {
			key, err = n.Store.ZoneKey(ctx, c.Zone)
		}
	}
	if err != nil {
		return "", n.StorageFailure("", err)
	}
	return key, nil
}

// checkNew keeps out of the database a zone that could not be woken, and charges its creator.
func (z Zones) checkNew(c config.Match, creator string, anyNode bool) error {
	if err := z.node.Local.factory.Check(c); err != nil {
		return err
	}
	reservation, err := z.node.Local.reserve(registry.Origin{Creator: creator})
	if err == nil {
		reservation.Release()
	} else if !failure.Is(err, failure.Unavailable) || !anyNode {
		return err
	}
	if creator != "" && c.Durable {
		z.node.Quotas.Stored(creator, accounts.ZoneBytes)
	}
	return nil
}

// Delete deletes a zone that is asleep.
func (z Zones) Delete(ctx context.Context, name string) error {
	switch err := z.node.Store.DeleteZone(ctx, name); {
	case errors.Is(err, store.ErrAwake):
		return failure.New(failure.FailedPrecondition, "zone: %.40q is running; end its match, which deletes it too", name)
	case errors.Is(err, store.ErrNotFound):
		return failure.New(failure.NotFound, "zone: there is none named %.40q", name)
	case err != nil:
		return z.node.StorageFailure("", err)
	}
	return nil
}

// Resolve is for the rules' Travel.
func (z Zones) Resolve(to game.Destination) (game.Destination, error) {
	c, err := z.node.Settings.Presets.Destination(to.Preset, to.Zone, z.node.Local.factory.KeepsCharacters)
	return game.Destination{Preset: c.Preset, Zone: c.Zone, Entry: to.Entry}, err
}

// Nakama is for the rules' own work.
func (z Zones) Nakama() runtime.NakamaModule { return z.node.Nakama }

// Character gives a user's.
func (z Zones) Character(ctx context.Context, userID string) (journal.Character, error) {
	return z.node.Store.Character(ctx, userID)
}

// Settle gives a character that had no zone the one that it names now.
func (z Zones) Settle(ctx context.Context, character journal.Character) (int64, error) {
	return z.node.Store.Settle(ctx, character)
}

// zoneKey gives the key of a zone, which it makes if there is none.
func (z Zones) zoneKey(ctx context.Context, preset, zone string) (string, error) {
	if key, err := z.node.Store.ZoneKey(ctx, zone); err == nil {
		return key, nil
	} else if !errors.Is(err, store.ErrNotFound) {
		return "", z.node.StorageFailure("", err)
	}
	c, err := z.node.Settings.Presets.Zone(preset, zone)
	if err != nil {
		return "", err
	}
	return z.keyOf(ctx, c, "", true)
}
