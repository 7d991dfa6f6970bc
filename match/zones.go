package match

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/store"
)

// zonePause is how long a find waits for a zone that is just going to sleep, or ending.
const zonePause = 50 * time.Millisecond

// zones finds matches by name. A new zone is stored asleep and then woken like any other, so two nodes cannot both make it.
// It is also the Backend of the rooms' jobs.
type zones struct{ node *Node }

func (z zones) find(ctx context.Context, c call, parsed config.Match, anyNode bool) (address, error) {
	if err := z.node.charge(c); err != nil {
		return address{}, err
	}
	for {
		key, err := z.keyOf(ctx, parsed, c.userID, anyNode)
		if err != nil {
			return address{}, err
		}
		found, err := z.node.cluster.place(ctx, errand{verbWakeZone, c.userID, key}, anyNode && z.node.live.Get(key) == nil)
		switch code := statusOf(err); {
		case err == nil && found.Elsewhere && !anyNode:
			_, name, _ := strings.Cut(found.MatchID, ".")
			return address{}, failure(alreadyExists, "zone %q runs on the node %s; ask there, or add any_node", parsed.Zone, cmp.Or(found.Address, name))
		case code != notFound && code != failedPrecondition && !errors.Is(err, errHandingOver):
			return found, err
		}
		select {
		case <-time.After(zonePause):
		case <-ctx.Done():
			return address{}, errHandingOver
		}
	}
}

// wake also holds a seat, which keeps the zone from going to sleep before the user is there.
func (z zones) wake(ctx context.Context, key, userID string) (address, error) {
	found, err := z.node.wake(ctx, key)
	if m := z.node.live.Get(key); err == nil && m != nil {
		m.Hold(ctx, userID)
	} else if err == nil {
		_, _ = send[bool](ctx, &z.node.cluster, found.node, errand{verbHoldKey, userID, key}) // A full zone says so to the join.
	}
	return found, err
}

// running gives a zone's match if this node has it.
func (z zones) running(name string) *instance {
	for _, m := range z.node.live.All() {
		if m.config.Zone != name {
			continue
		}
		if status, _ := m.summary.read(); status.Phase != config.Ended {
			return m
		}
	}
	return nil
}

func (z zones) keyOf(ctx context.Context, c config.Match, creator string, anyNode bool) (string, error) {
	n := z.node
	if m := z.running(c.Zone); m != nil {
		return m.key, nil
	}
	key, err := n.store.ZoneKey(ctx, c.Zone)
	for errors.Is(err, store.ErrNotFound) {
		if err := z.checkNew(c, creator, anyNode); err != nil {
			return "", err
		}
		identity := newIdentity(c)
		identity.ByServer = creator == ""
		label := c.Label(identity.Key, config.Status{Phase: config.Lobby})
		if err = n.store.AddZone(ctx, c.Zone, identity.Key, c.Durable, label, identity.Checkpoint().Encode()); err == nil {
			key, err = n.store.ZoneKey(ctx, c.Zone)
		}
	}
	if err != nil {
		return "", n.storageFailure("", err)
	}
	return key, nil
}

// checkNew keeps out of the database a zone that could not be woken, and charges its creator.
func (z zones) checkNew(c config.Match, creator string, anyNode bool) error {
	if _, err := z.node.host(c); err != nil {
		return err
	}
	reservation, err := z.node.reserve(registry.Origin{Creator: creator})
	if err == nil {
		reservation.Release()
	} else if statusOf(err) != unavailable || !anyNode {
		return err
	}
	return nil
}

func (z zones) delete(ctx context.Context, name string) error {
	switch err := z.node.store.DeleteZone(ctx, name); {
	case errors.Is(err, store.ErrAwake):
		return failure(failedPrecondition, "zone: %.40q is running; end its match, which deletes it too", name)
	case errors.Is(err, store.ErrNotFound):
		return failure(notFound, "zone: there is none named %.40q", name)
	case err != nil:
		return z.node.storageFailure("", err)
	}
	return nil
}

// resolve is for the rules' Travel.
func (z zones) resolve(to game.Destination) (game.Destination, error) {
	c, err := z.node.settings.Presets.Destination(to.Preset, to.Zone, func(name string) bool {
		keeps := z.node.keepsCharacters[name]
		return keeps != nil && keeps()
	})
	return game.Destination{Preset: c.Preset, Zone: c.Zone, Entry: to.Entry}, err
}

func (z zones) Nakama() runtime.NakamaModule { return z.node.nk }

func (z zones) Character(ctx context.Context, userID string) (journal.Character, error) {
	return z.node.store.Character(ctx, userID)
}

func (z zones) Settle(ctx context.Context, character journal.Character) (int64, error) {
	return z.node.store.Settle(ctx, character)
}

func (z zones) ZoneKey(ctx context.Context, preset, zone string) (string, error) {
	if key, err := z.node.store.ZoneKey(ctx, zone); !errors.Is(err, store.ErrNotFound) {
		return key, err
	}
	c, err := z.node.settings.Presets.Zone(preset, zone)
	if err != nil {
		return "", err
	}
	return z.keyOf(ctx, c, "", true)
}
