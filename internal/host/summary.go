package host

import (
	"maps"
	"slices"
	"sync"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/room"
)

// Report is what an operator may see of a match.
type Report = room.Report

// State is a match as of its last step.
type State struct {
	config.Status
	// EndReason is "" until the match has stopped here.
	EndReason string
	// TakesNewcomers, once false, stays so.
	TakesNewcomers bool
	// HandsOver is set when a durable match has stopped here, and has not ended.
	HandsOver    bool
	WantsReferee bool
	Report       Report // Up to reportInterval old.
}

// HasSeat goes by the report.
func (s State) HasSeat(userID string) bool {
	return slices.ContainsFunc(s.Report.Seats, func(seat room.SeatReport) bool { return seat.UserID == userID })
}

// Summary is what the node reads in place of the room, and so never waits for a game's rules.
type Summary struct {
	ended chan struct{} // Closed when the phase becomes config.Ended.

	mu    sync.Mutex
	state State
	// expected holds every user who has or is promised a seat, and some who just had one.
	expected map[string]bool
}

// Read gives the latest.
func (s *Summary) Read() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Expects reports whether a user has a seat or is promised one, or just had one.
func (s *Summary) Expects(userID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.expected[userID]
}

// update follows every step.
func (s *Summary) update(r *room.Room) {
	v := r.View()
	s.set(State{
		Status: v.Status(), EndReason: v.EndReason(), TakesNewcomers: v.TakesNewcomers(), HandsOver: v.HandsOver(),
		WantsReferee: r.Referee() != nil && r.Referee().IsWanted(),
	})
}

// markEnded is for a match whose room cannot be asked.
func (s *Summary) markEnded(handsOver bool) {
	s.set(State{Status: config.Status{Phase: config.Ended}, HandsOver: handsOver})
}

func (s *Summary) set(next State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch wasEnded, isEnded := s.state.Phase == config.Ended, next.Phase == config.Ended; {
	case wasEnded && !isEnded:
		return // A step that was stuck has returned.
	case isEnded && !wasEnded:
		close(s.ended)
	}
	next.Report = s.state.Report
	s.state = next
}

// refresh does what is too dear for every step.
func (s *Summary) refresh(v room.View) Report {
	report := v.Report()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Report = report
	maps.DeleteFunc(s.expected, func(userID string, _ bool) bool { return !v.Expects(userID) })
	return report
}

// expect follows whatever may have given the user a seat.
func (s *Summary) expect(v room.View, userID string) {
	if v.Expects(userID) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.expected[userID] = true
	}
}
