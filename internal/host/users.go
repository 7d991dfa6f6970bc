package host

import (
	"context"
	"errors"

	"github.com/douki/douki/internal/erasure"
)

// Users lists all whom the match names, and reports whether it plays on here. Of a stuck match it lists the last known seats.
func (m *Match) Users(ctx context.Context) (userIDs []string, playing bool) {
	err := m.within(ctx, func() { userIDs, playing = m.room.Users().All(), !m.room.View().Ended() })
	if errors.Is(err, ErrStuck) {
		for _, seat := range m.Summary.Read().Report.Seats {
			userIDs = append(userIDs, seat.UserID)
		}
	}
	return userIDs, playing
}

// Expel removes a user and frees their seat. It reports whether it could.
func (m *Match) Expel(ctx context.Context, userID, why string) bool {
	return m.within(ctx, func() { m.room.Users().Expel(userID, why); m.refresh() }) == nil
}

// Forget is Expel, after which the match no longer names the user.
func (m *Match) Forget(ctx context.Context, e erasure.Erasure) bool {
	return m.within(ctx, func() { m.room.Users().Erase(e); m.refresh() }) == nil
}
