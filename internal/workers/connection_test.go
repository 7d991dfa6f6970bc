package workers

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/wire/worker"
)

// promptWorker answers each message at once, and notes how many exchanges it had and when.
type promptWorker struct {
	Socket
	host.Employer
	connection *connection
	began      time.Time
	heard      []string
}

func (*promptWorker) Hear(host.Line, *worker.Result) {}

func (w *promptWorker) Write(data []byte) error {
	var m worker.ToWorker
	err := proto.Unmarshal(data, &m)
	w.heard = append(w.heard, fmt.Sprint(len(m.Exchanges), " at ", time.Since(w.began)))
	for _, e := range m.Exchanges {
		w.connection.hear([]*worker.Result{{Match: e.Match}})
	}
	return err
}

func TestTheExchangesOfABeatShareAMessage(t *testing.T) {
	for _, c := range []struct {
		matches, ticking int
		apart            time.Duration
		want             []string
	}{
		{3, 3, 10 * time.Microsecond, []string{"1 at 0s", "1 at 10µs", "1 at 20µs"}},
		{100, 100, 30 * time.Microsecond, []string{"100 at 2.97ms"}},
		{100, 2, 30 * time.Microsecond, []string{"2 at 1.03ms"}},
		{100, 8, 700 * time.Microsecond, []string{"6 at 4ms", "2 at 5.9ms"}},
		{200, 200, 10 * time.Microsecond, []string{"128 at 1.27ms", "72 at 2.99ms"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := &promptWorker{began: time.Now()}
			w.connection = newConnection(nil, w)
			go func() { _ = w.connection.write(t.Context().Done()) }()
			var lines []host.Line
			for range c.matches {
				lines = append(lines, w.connection.open(w))
			}
			for _, l := range lines[:c.ticking] {
				l.Send(&worker.Exchange{Tick: 1}, false)
				time.Sleep(c.apart)
			}
			time.Sleep(time.Second)
			if synctest.Wait(); !slices.Equal(w.heard, c.want) {
				t.Errorf("%d of %d matches, %v apart: got %q, want %q", c.ticking, c.matches, c.apart, w.heard, c.want)
			}
		})
	}
}
