package match

import (
	"context"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/registry"
)

// findTimeout bounds a find's wait behind others for the same config.
const findTimeout = 8 * time.Second

func (n *Node) parseConfig(c call) (config.Match, error) {
	parse := n.settings.Presets.Parse
	if c.userID != "" {
		if preset, err := parser.PresetOf([]byte(c.payload)); err == nil && !n.settings.IsOpen(preset) {
			return config.Match{}, failure(permissionDenied, "preset: %s is closed to clients by DOUKI_CLIENT_PRESETS", parser.Quote(preset))
		}
		if !n.settings.AnyClientConfig {
			parse = n.settings.Presets.ParseRestricted
		}
	}
	parsed, err := parse([]byte(c.payload))
	if err != nil {
		return parsed, failure(invalidArgument, "%v", err)
	}
	return parsed, nil
}

// create is douki_create.
func (n *Node) create(ctx context.Context, c call) (address, error) {
	return n.cluster.place(ctx, errand{verbCreate, c.userID, c.payload}, parser.AnyNode([]byte(c.payload)))
}

func (n *Node) createHere(ctx context.Context, c call) (address, error) {
	parsed, err := n.parseConfig(c)
	if err != nil {
		return address{}, err
	}
	identity := newIdentity(parsed)
	identity.ByServer = c.userID == ""
	m, err := n.open(ctx, identity, registry.Origin{Creator: c.userID})
	if err != nil {
		return address{}, err
	}
	return m.address(), nil
}

// find is douki_find.
func (n *Node) find(ctx context.Context, c call) (address, error) {
	parsed, err := n.parseConfig(c)
	if err != nil {
		return address{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	switch anyNode := parser.AnyNode([]byte(c.payload)); {
	case c.userID != "" && !parsed.MayPlay(c.userID):
		return address{}, failure(permissionDenied, "invited: the caller is not among them, and so could not join")
	case parsed.Zone != "":
		return zones{n}.find(ctx, c, parsed, anyNode)
	case anyNode:
		return n.cluster.find(ctx, c, parsed.Fingerprint())
	}
	return n.findOrOpen(ctx, c, parsed)
}

func (n *Node) findHere(ctx context.Context, c call) (address, error) {
	parsed, err := n.parseConfig(c)
	if err != nil {
		return address{}, err
	}
	return n.findOrOpen(ctx, c, parsed)
}

func (n *Node) findOrOpen(ctx context.Context, c call, parsed config.Match) (address, error) {
	made := false
	found, err := n.findSeat(ctx, parsed.Fingerprint(), c.userID, func() (*instance, error) {
		identity := newIdentity(parsed)
		identity.Found, identity.ByServer, made = true, c.userID == "", true
		return n.open(ctx, identity, registry.Origin{Creator: c.userID})
	})
	if made && err == nil {
		n.cluster.announce(ctx)
	}
	return found, err
}

var errNoSeat = failure(notFound, "no match of this config has a seat")

func (n *Node) findSeat(ctx context.Context, fingerprint, userID string, create func() (*instance, error)) (address, error) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	m, err := n.finder.Find(ctx, fingerprint, userID, create)
	switch {
	case err == nil:
		return m.address(), nil
	case ctx.Err() != nil:
		return address{}, failure(unavailable, "the matches of this config are too busy to answer; try again")
	}
	return address{}, err
}

// Vacancy is for the finder.
func (m *instance) Vacancy(userID string) registry.Vacancy {
	vacancy := m.summary.vacancy(userID, m.config.ByInvitation())
	if vacancy == registry.Free && m.node.cluster.draining.Load() {
		// A lobby must fill in order to finish, but a match that is fed for ever never would.
		if status, _ := m.summary.read(); status.Phase != config.Lobby {
			return registry.Full
		}
	}
	return vacancy
}

// Hold is for the finder.
func (m *instance) Hold(ctx context.Context, userID string) (held bool) {
	m.within(ctx, func() {
		held = m.room.Hold(userID)
		m.summary.expect(m.room.View(), userID)
	})
	return held
}
