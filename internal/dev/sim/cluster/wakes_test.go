package cluster

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/douki/douki/client"
)

// TestWakes has players ask different nodes for a zone while it wakes. With no fault, the first join of each must work.
func TestWakes(t *testing.T) {
	runSeeds(t, 12, func(s *sim) {
		zone, err := s.newUser("founder").Find(s.ctx, `{"preset": "mine"}`)
		if err != nil {
			s.t.Fatal(err)
		}
		for round := range 10 {
			time.Sleep(15 * time.Second) // It goes to sleep.
			var players sync.WaitGroup
			for i := range 8 {
				user, delay := s.newUser(fmt.Sprint("player", round, "-", i)), s.dice("arrival").upTo(100*time.Millisecond)
				players.Go(func() {
					time.Sleep(delay)
					if err := s.visit(user, zone.Key); err != nil {
						s.fail("%s did not get in: %v", user.UserID(), err)
					}
				})
			}
			players.Wait()
		}
	}, "resume")
}

func (s *sim) visit(user *client.Client, key string) error {
	ref, err := user.Resume(s.ctx, key)
	if err != nil {
		return err
	}
	m, err := user.Join(s.ctx, ref, client.JoinOptions{})
	if err != nil {
		return err
	}
	return m.Quit()
}
