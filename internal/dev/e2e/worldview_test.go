package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/wire"
)

// screen draws a match as a game would.
type screen struct {
	*client.WorldView
	match       *client.Match
	began       time.Time
	corrections int
}

func newScreen(t *testing.T, m *client.Match) *screen {
	view, err := client.NewWorldView(m, client.WorldViewOptions{})
	check(t, err)
	return &screen{WorldView: view, match: m, began: time.Now()}
}

func (s *screen) drawUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		for _, event := range s.Update(time.Since(s.began)) {
			if _, corrected := event.(*wire.Correction); corrected {
				s.corrections++
			}
		}
		return holds()
	})
}

// isAt reports whether the player is drawn at x, and the server has them there too. Easing may leave a few units.
func (s *screen) isAt(x int32) bool {
	own, _ := s.Own()
	for _, e := range s.match.View() {
		if wire.EntityID(e.Id) == own.ID {
			return e.X == x && math.Abs(own.X-float64(x)) <= 10
		}
	}
	return false
}

func TestAWorldViewWalksAmongWallsAndIntoANewSeat(t *testing.T) {
	for _, preset := range []string{"fps", "mmo"} {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			server := sharedServer(t)
			var tunnel sync.RWMutex // While it is locked, no socket opens.
			dial := func(ctx context.Context, network, address string) (net.Conn, error) {
				tunnel.RLock()
				defer tunnel.RUnlock()
				return new(net.Dialer).DialContext(ctx, network, address)
			}
			ann, err := client.Authenticate(soon(t), client.Server{Addresses: []string{server.URL()}, Dial: dial}, rand.Text())
			check(t, err)
			// The map has a wall at x = 600.
			ref := create(t, ann, fmt.Sprintf(`{"preset": %q, "min_players": 1, "late_join": true, "rejoin_sec": 0,
				"world": {"map": "playground", "player_radius": 20, "bounds": [300, 0, 2000, 2000], "spawns": [[400, 800]]}}`, preset))
			s := newScreen(t, join(t, ann, ref, client.JoinOptions{}))
			s.drawUntil(t, "the walls have come", func() bool { return s.Walls() != nil && s.isAt(400) })
			s.Steer(1, 0)
			s.drawUntil(t, "she is at the wall", func() bool { return s.isAt(580) })
			if preset == "fps" && s.corrections > 0 {
				t.Errorf("her walk was corrected %d times", s.corrections)
			}

			first, _ := s.Own()
			bob := join(t, newUser(t, server.URL()), ref, client.JoinOptions{})
			eventually(t, "he sees her", func() bool { return len(bob.View()) == 2 })
			tunnel.Lock()
			s.match.Drop()
			eventually(t, "she has gone", func() bool { return len(bob.View()) == 1 })
			await[*wire.World](t, join(t, newUser(t, server.URL()), ref, client.JoinOptions{})) // A third player takes her seat.
			s.Steer(-1, 0)
			tunnel.Unlock()
			s.drawUntil(t, "her new entity has walked to the edge", func() bool {
				own, _ := s.Own()
				return own.ID != first.ID && s.isAt(320)
			})
		})
	}
}

func walksIntoTheMine(t *testing.T, user *client.Client) {
	s := newScreen(t, enter(t, user, `{"preset": "town"}`))
	s.drawUntil(t, "she is in the town", func() bool { return s.isAt(1000) })
	town := s.match.Welcome().Key
	s.Steer(-1, 0)
	check(t, s.match.Send(&wire.Command{Name: new("Travel")}))
	s.drawUntil(t, "she has walked on to the edge of the mine", func() bool { return s.match.Welcome().Key != town && s.isAt(0) })
}
