package transport

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/telemetry"
)

const (
	// SweepInterval is how often a match checks its sockets against Nakama's.
	SweepInterval = 5 * time.Second
	// matchStream is Nakama's stream mode for the presences of an authoritative match.
	matchStream = 6
)

// Tracker is the part of Nakama that knows which sockets are in a match.
type Tracker interface {
	StreamUserList(mode uint8, subject, subcontext, label string, includeHidden, includeNotHidden bool) ([]runtime.Presence, error)
}

// sweep checks the sockets against the tracker's, because Nakama throws joins and leaves away when its queue of them fills.
// Those that are gone leave in the next pass. A socket is spared its first sweep, since Nakama tracks it only after the join.
func (t *Sockets) sweep(now time.Time) {
	if now.Sub(t.sweptAt) < SweepInterval {
		return
	}
	t.sweptAt = now
	id, node, _ := strings.Cut(t.matchID, ".")
	tracked, err := t.shared.Tracker.StreamUserList(matchStream, id, "", node, true, true)
	if err != nil {
		t.log.Warn("Douki could not list the match's presences: %v", err)
		return
	}
	isTracked := make(map[string]bool, len(tracked))
	for _, presence := range tracked {
		sessionID := presence.GetSessionId()
		isTracked[sessionID] = true
		if t.open[sessionID] == nil {
			t.web.kick(presence) // It would hear nothing more. Now its next message closes it, and the client joins again.
		}
	}
	ghosts := 0
	for _, sessionID := range slices.Sorted(maps.Keys(t.open)) {
		s := t.open[sessionID]
		if s.swept && (!s.entered || !isTracked[sessionID]) {
			t.leavers = append(t.leavers, s)
			ghosts++
		}
		s.swept = true
	}
	if ghosts > 0 {
		t.log.With(telemetry.Fields{"sockets": ghosts}).Info("Douki drops sockets that Nakama has not reported as gone")
		t.shared.Metrics.Count("douki_ghosts", ghosts)
	}
}
