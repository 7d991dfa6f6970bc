package sim

import (
	"bytes"
	"time"

	"github.com/douki/douki/wire"
)

// catchUpGrace is how long End waits for a client that is behind.
const catchUpGrace = 10 * time.Second

// ballots is the results that players have reported, and how the match ended.
type ballots struct {
	// open has everyone send a Result, and split has them all differ.
	open, split bool

	results map[[2]string]bool // User and result.
	// counted holds the users who are voters for certain: this server had their Result, or they played to the end.
	counted map[string]bool

	ended   bool
	endedAt time.Duration
	end     *wire.End
}

func newBallots() ballots { return ballots{results: map[[2]string]bool{}} }

func (b *ballots) restart() { b.counted, b.ended = map[string]bool{}, false }

func (b *ballots) noteResult(userID string, m *wire.Result, certain bool) {
	if !b.counted[userID] {
		b.results[[2]string{userID, string(m.Data)}] = true
	}
	if certain {
		b.counted[userID] = true
	}
}

// isFinal reports whether nobody can play on, here or on another server.
func (s *sim) isFinal() bool {
	return s.database.end != nil || !s.config.Durable && s.room.View().Ended()
}

// checkEnding demands a cause at the moment that the match ends.
func (s *sim) checkEnding() {
	b := &s.ballots
	if b.ended || !s.room.View().Ended() {
		return
	}
	b.ended, b.endedAt = true, s.now
	reason, players := s.room.View().EndReason(), s.connectedPlayers()
	s.reach("end " + reason)
	for _, userID := range players {
		b.counted[userID] = true
	}
	switch {
	case reason == wire.EndEmpty && len(players) > 0,
		reason == wire.EndLimit && s.room.View().Report().LogBytes < s.host.MaxLogBytes && s.reached["share used up"] == 0,
		reason == wire.EndDisputed && len(b.results) < 2:
		s.fail("fair ending", "%s, with players %v and results %v", reason, players, b.results)
	}
	if result, finished := s.room.View().Result(); finished {
		s.checkResult(result)
	}
}

func (s *sim) checkResult(result []byte) {
	b := &s.ballots
	votes, voters := 0, 0
	for _, u := range s.users {
		if b.results[[2]string{u.id, string(result)}] {
			votes++
		}
		if b.counted[u.id] {
			voters++
		}
	}
	if 2*votes <= voters {
		s.fail("fair ending", "the result is %q, with %d votes of at least %d", result, votes, voters)
	}
}

func (s *sim) observeEnd(k *socket, end *wire.End) {
	k.toldToGo = true
	if s.config.Durable && end.Reason == wire.EndShutdown {
		if len(end.Secret) > 0 {
			s.fail("saved before seen", "%v gets the secret of a match that can be resumed", k)
		}
		return
	}
	s.ballots.end = end
	switch {
	case !bytes.Equal(end.Secret, s.secret):
		s.fail("draws verify", "%v gets End without the secret", k)
	case !s.isFinal():
		s.fail("saved before seen", "%v gets the secret", k)
	case end.Reason != wire.EndShutdown && k.nextTurn <= s.sealed && s.now-s.ballots.endedAt < catchUpGrace:
		s.fail("End is last", "%v gets End in place of turn %d of %d", k, k.nextTurn, s.sealed)
	}
}
