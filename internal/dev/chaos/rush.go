package chaos

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
)

// finders is how many users look for a match at the same moment.
const finders = 1000

// rush has half of the finders ask each node, once, with no second try.
func (s *storm) rush(ctx context.Context) error {
	if s.finders == nil {
		s.finders = make([]*client.Client, finders)
		var signing errgroup.Group
		signing.SetLimit(8)
		for i := range s.finders {
			signing.Go(func() (err error) {
				s.finders[i], err = client.Authenticate(ctx, client.Server{Addresses: []string{s.nodes[i%2].URL()}}, rand.Text())
				return err
			})
		}
		if err := signing.Wait(); err != nil {
			return err
		}
	}
	s.rushes++
	request := fmt.Appendf(nil, `{"preset": "moba", "any_node": true, "tags": {"rush": "%d"}}`, s.rushes)
	var refused atomic.Int32
	var finding sync.WaitGroup
	for _, user := range s.finders {
		finding.Go(func() {
			if _, err := user.RPC(ctx, "douki_find", request); err != nil && refused.Add(1) == 1 {
				_, _ = fmt.Fprintln(s.log, "A find was refused:", err)
			}
		})
	}
	finding.Wait()
	s.findsRefused += int(refused.Load())
	return nil
}
