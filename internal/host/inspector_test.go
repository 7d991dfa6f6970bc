package host

import (
	"fmt"
	"testing"
	"time"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/vitals"
)

// BenchmarkSample is what a match of 1,000 players pays in each period when nobody inspects it, besides adding to a few counters.
func BenchmarkSample(b *testing.B) {
	c, _ := parser.Presets{}.Named("mmo")
	r := room.New(NewIdentity(c), room.Host{})
	for i := range 1000 {
		client, refusal := r.Admit(fmt.Sprint("user", i), "", nil)
		if refusal != nil {
			b.Fatal(refusal)
		}
		r.Enter(client)
	}
	r.Tick()
	m := newMatch(NewFactory(Env{Now: time.Now}), r)
	for now := m.Began; b.Loop(); {
		now = now.Add(vitals.Period)
		m.Inspector.sampleIfDue(now)
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/vitals.Period.Seconds(), "%-of-a-core")
}
