package transport

import (
	"maps"
	"time"

	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire"
)

// Nakama has one input queue for a whole match, and no rate limit comes before it. So a socket that goes on far past
// the protocol's rate is removed. The burst holds an honest client's backlog, and the rate is above that of a FloodGuard.
const (
	floodMessagesPerSecond = 500
	floodBurst             = 1500
	// floodPenalty keeps a flooder from filling the queue again on every new socket.
	floodPenalty = time.Minute
)

// flooders holds when each removed user may join again.
type flooders map[string]time.Time

func (f flooders) has(userID string, now time.Time) bool { return now.Before(f[userID]) }

func (t *Sockets) removeFlooder(s *socket, now time.Time) {
	if t.flooders.has(s.userID, now) {
		return
	}
	maps.DeleteFunc(t.flooders, func(_ string, until time.Time) bool { return !now.Before(until) })
	t.flooders[s.userID] = now.Add(floodPenalty)
	t.log.With(telemetry.Fields{"user_id": s.userID}).Warn("Douki removes a player who floods the match")
	t.room.Remove(s.client, wire.Refuse(wire.Lagging, "this socket sent far more messages than the rate limit; join again in %v", floodPenalty))
}
