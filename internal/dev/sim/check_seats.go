package sim

import (
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// holdTime is how long a seat waits for one whose join was admitted.
const holdTime = 10 * time.Second

func (s *sim) checkJoin(u *user, mistaken bool, refusal *wire.Refusal) {
	code := refusal.GetCode()
	if refusal != nil {
		s.reach("join refused " + code)
	}
	invited := u.spectator || len(s.config.Invited) == 0 || slices.Contains(s.config.Invited, u.id)
	connected := slices.ContainsFunc(s.sockets, func(k *socket) bool { return k.user == u && k.isPlaying() })
	switch {
	case refusal == nil && (mistaken || !invited), code == wire.NotInvited && invited, code == wire.BadMetadata && !mistaken:
		s.fail("seats", "%s gets %q; bad metadata: %v, invited: %v", u.id, code, mistaken, invited)
	case connected && !s.room.View().Ended() && (code == wire.MatchFull || code == wire.AlreadyStarted):
		s.fail("seats", "%s has a seat, but gets %v", u.id, refusal)
	}
}

func (s *sim) checkWelcome(k *socket, welcome *wire.Welcome) {
	k.welcomed, k.slot, k.entity = true, welcome.Slot, welcome.Entity
	s.checkHorizon(k, welcome.Turn)
	delete(s.pacing.awaited, k.slot)
	if (k.slot == 0) != k.user.spectator || (k.entity != 0) != (k.slot != 0 && s.config.World != nil) {
		s.fail("seats", "%v gets slot %d and entity %d", k, k.slot, k.entity)
	}
	owner := s.history.owners[k.slot]
	if s.history.start != nil && k.slot != 0 && owner != k.user.id && (owner != "" || !s.config.LateJoin) {
		s.fail("seats", "%v gets slot %d, which is %q's", k, k.slot, owner)
	}
	for _, other := range s.sockets {
		if other != k && other.welcomed && !other.toldToGo && (other.user == k.user || k.slot != 0 && other.slot == k.slot) {
			s.fail("seats", "%v shares its user or its slot with %v", k, other)
		}
	}
}
