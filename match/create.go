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
	if c.userID != "" && !parsed.MayPlay(c.userID) {
		return address{}, failure(permissionDenied, "invited: the caller is not among them, and so could not join")
	}
	return n.findOrOpen(ctx, c, parsed)
}

func (n *Node) findOrOpen(ctx context.Context, c call, parsed config.Match) (address, error) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	m, err := n.finder.Find(ctx, parsed.Fingerprint(), c.userID, func() (*instance, error) {
		identity := newIdentity(parsed)
		identity.Found, identity.ByServer = true, c.userID == ""
		return n.open(ctx, identity, registry.Origin{Creator: c.userID})
	})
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
	return m.summary.vacancy(userID, m.config.ByInvitation())
}

// Hold is for the finder.
func (m *instance) Hold(ctx context.Context, userID string) (held bool) {
	m.within(ctx, func() {
		held = m.room.Hold(userID)
		m.summary.expect(m.room.View(), userID)
	})
	return held
}
