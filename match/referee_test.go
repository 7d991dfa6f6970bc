package match

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// playRefereed has ann send one op, and plays until server code has accepted the ending.
func playRefereed(t *testing.T, op string, beforeEachReferee func()) (*fake, game.Ending) {
	var ending atomic.Pointer[game.Ending]
	var calls atomic.Int32
	h := newFake(t, nil,
		WithReferee("toy", func(start *wire.Start, _ string) smooth.Referee {
			beforeEachReferee()
			return toy.NewReferee(start, 0)
		}),
		OnEnd(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, e game.Ending) error {
			if calls.Add(1) == 1 {
				return errors.New("not yet")
			}
			ending.Store(&e)
			return nil
		}))
	m := h.create(`{"preset": "moba", "referee": "toy"}`)
	h.join(m, "ann", "bob")
	h.pass(m)
	h.pass(m, message{user: "ann", op: wire.OpInput, payload: &wire.Input{Turn: 3, Ops: [][]byte{[]byte(op)}}},
		message{user: "bob", op: wire.OpResult, payload: &wire.Result{Data: []byte("bob won")}})
	if op == toy.Poison {
		h.pass(m, message{user: "ann", op: wire.OpResult, payload: &wire.Result{Data: []byte("bob won")}})
	}
	h.passUntil(m, "the end call", func() bool {
		h.skip(m, 100*time.Millisecond)
		return ending.Load() != nil
	})
	return h, *ending.Load()
}

func TestARefereeInThePluginThatPanicsOrHangsIsReplaced(t *testing.T) {
	for name, fail := range map[string]func(){"panics": func() { panic("a bug") }, "hangs": func() { <-t.Context().Done() }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var referees atomic.Int32
			h, ending := playRefereed(t, toy.Finish, func() {
				if referees.Add(1) == 1 {
					fail()
				}
			})
			if ending.Reason != wire.EndFinished || ending.DecidedBy != "referee" || !slices.Equal(ending.Dissenters, []uint32{2}) {
				t.Errorf("got %+v", ending)
			}
			if !h.log.Has("replaces a referee") || !h.log.Has("is kept to be made again: not yet") {
				t.Errorf("the log has %s", &h.log)
			}
		})
	}
}

func TestAMatchThatNoRefereeCanJudgeIsNeverFinished(t *testing.T) {
	t.Parallel()
	if h, ending := playRefereed(t, toy.Poison, func() {}); ending.Reason != wire.EndUnjudged || !h.log.Has("a poisoned op") {
		t.Errorf("got %+v", ending)
	}
}
