package rules_test

import (
	"context"
	"slices"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

// witness notes the hook that the trace shows during each call.
type witness struct {
	runner *rules.Runner
	seen   []string
}

func (w *witness) note()                           { w.seen = append(w.seen, w.runner.Trace().Method()) }
func (w *witness) Start(*game.Match)               { w.note() }
func (w *witness) Joined(*game.Match, game.Player) { w.note() }
func (w *witness) Left(*game.Match, game.Player)   { w.note() }
func (w *witness) Tick(*game.Match)                { w.note() }
func (w *witness) Stopped(*game.Match, game.Stop)  { w.note() }

func TestHooksRunOnlyBetweenTheStartAndTheEnd(t *testing.T) {
	w, ann := new(witness), &wire.Player{Slot: 1}
	r := rules.New(w, rules.Setup{})
	w.runner = r
	r.Tick()
	for range 2 {
		r.Start(nil)
		r.Joined(ann)
	}
	r.Work.Answer(w.note)
	r.Tick()
	r.Match().End([]byte("first"))
	r.Match().End([]byte("second"))
	r.Tick()
	r.Left(1)
	r.Stop(game.Stop{})
	r.Stop(game.Stop{})
	w.note()
	if want := []string{"Start", "Joined", "Go", "Tick", "Stopped", ""}; !slices.Equal(w.seen, want) {
		t.Errorf("the rules heard %q, want %q", w.seen, want)
	}
	if result, ended := r.Result(); !ended || string(result) != "first" {
		t.Errorf("the result is %q, %v", result, ended)
	}
}

func TestUnansweredWorkIsBounded(t *testing.T) {
	r := rules.New(bare{}, rules.Setup{})
	r.Start(nil)
	work := func(context.Context, runtime.NakamaModule) func() { return nil }
	started := 0
	for r.Match().Go(work) == nil {
		started++
	}
	if taken := len(r.Work.Take()); started != 256 || taken != started {
		t.Fatalf("%d pieces were started, and %d taken", started, taken)
	}
	r.Work.Answer(nil)
	if r.Tick(); r.Match().Go(work) != nil {
		t.Error("an answer made no room")
	}
}
