package datagram

import (
	"math"
	"testing"
	"time"

	"github.com/douki/douki/internal/vitals"
)

func TestAServerReadsThePathAndItsLoss(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		for _, loss := range []float64{0, 0.1} {
			s.setFaults(faults{loss: loss})
			s.play(2 * time.Minute)
			link := s.server.ReadLink(vitals.UDP, s.now)
			if got := 1 - float64(link.Arrived)/float64(link.Sent); link.Path != vitals.UDP || math.Abs(got-loss) > 0.02 {
				t.Errorf("with a loss of %v: %+v", loss, link)
			}
		}
		s.setFaults(faults{loss: 1})
		if s.play(5 * time.Second); s.server.ReadLink(vitals.UDP, s.now).Path != vitals.Nakama {
			t.Error("a blocked path still counts as UDP")
		}
	})
}
