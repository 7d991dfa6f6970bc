package match

import (
	"maps"
	"sync"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/registry"
	"github.com/douki/douki/internal/room"
)

// summary is a match as of its last step. The node reads it in place of the room, and so never waits for a game's rules.
type summary struct {
	mu             sync.Mutex
	status         config.Status
	takesNewcomers bool
	wantsReferee   bool
	endReason      string
	report         room.Report // Up to reportInterval old.
	// expected holds every user who has or is promised a seat, and some who just had one.
	expected map[string]bool
}

// update follows every step.
func (s *summary) update(r *room.Room) {
	v := r.View()
	status, takesNewcomers := v.Status(), v.TakesNewcomers()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.takesNewcomers, s.endReason = status, takesNewcomers, v.EndReason()
	s.wantsReferee = r.Referee() != nil && r.Referee().IsWanted()
}

// refresh does what is too dear for every step.
func (s *summary) refresh(v room.View) room.Report {
	report := v.Report()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report = report
	maps.DeleteFunc(s.expected, func(userID string, _ bool) bool { return !v.Expects(userID) })
	return report
}

// expect follows whatever may have given the user a seat.
func (s *summary) expect(v room.View, userID string) {
	if !v.Expects(userID) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expected == nil {
		s.expected = map[string]bool{}
	}
	s.expected[userID] = true
}

// markEnded is for a match whose room cannot be asked.
func (s *summary) markEnded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.takesNewcomers = config.Status{Phase: config.Ended}, false
	s.wantsReferee = false
}

func (s *summary) read() (config.Status, room.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status, s.report
}

func (s *summary) isRefereeWanted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wantsReferee
}

// standing is how a match appears in a user's list, and whether they are expected in it.
func (s *summary) standing(userID string) (phase, endReason string, expected bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status.Phase, s.endReason, s.expected[userID]
}

// vacancy takes a match for invited users to be free, since its status shows no seats.
func (s *summary) vacancy(userID string, byInvitation bool) registry.Vacancy {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.takesNewcomers:
		return registry.Closed
	case s.expected[userID]:
		return registry.Expected
	case s.status.FreeSeats > 0 || byInvitation:
		return registry.Free
	}
	return registry.Full
}
