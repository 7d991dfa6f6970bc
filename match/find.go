package match

import (
	"context"
	"slices"
	"time"

	"github.com/douki/douki/internal/registry"
)

// findTimeout bounds a find's wait behind others for the same config.
const findTimeout = 8 * time.Second

// find is douki_find.
func (n *Node) find(ctx context.Context, c call) (address, error) {
	parsed, err := n.parseConfig(c)
	if err != nil {
		return address{}, err
	}
	if c.userID != "" && len(parsed.Invited) > 0 && !slices.Contains(parsed.Invited, c.userID) {
		return address{}, failure(permissionDenied, "invited: the caller is not among them, and so could not join")
	}
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	m, err := n.finder.Find(ctx, parsed.Fingerprint(), c.userID, func() (*instance, error) {
		identity := newIdentity(parsed)
		identity.Found = true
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
	return m.summary.vacancy(userID, len(m.config.Invited) > 0)
}

// Hold is for the finder.
func (m *instance) Hold(ctx context.Context, userID string) (held bool) {
	m.within(ctx, func() {
		held = m.room.Hold(userID)
		m.summary.expect(m.room, userID)
	})
	return held
}
