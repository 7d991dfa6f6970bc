package sim

import (
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/room"
)

// stop follows a room that says it is done. Storage saves what it still has.
func (s *sim) stop() {
	for _, k := range s.sockets {
		if k.welcomed && !k.toldToGo {
			s.fail("End is last", "the match stops without an End for %v", k)
		}
	}
	handsOver := s.room.View().HandsOver()
	s.flush(len(s.database.queue))
	s.restart(handsOver)
}

// crash kills the server. Of the records on their way, the first few may yet reach storage.
func (s *sim) crash() bool {
	s.flush(s.IntN(len(s.database.queue) + 1))
	s.restart(true)
	return true
}

func (s *sim) restart(resumable bool) {
	s.resumePacing()
	for _, k := range s.sockets {
		s.close(k)
	}
	for slot := range s.history.present {
		s.history.departures[slot]++ // If a leave was lost, the new server waits for the player and then tells it.
	}
	s.database.queue = nil
	if s.over = !resumable || s.database.end != nil || s.database.saved.State == nil; s.over {
		return
	}
	resumed, err := room.Resume(s.database.saved, func(config.Match) (room.Host, error) { return s.host, nil })
	if err != nil {
		s.fail("resume", "%v", err)
	}
	s.reach("resume")
	s.boot(resumed)
}
