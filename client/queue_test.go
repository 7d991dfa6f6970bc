package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// answerQueue has a fake give these answers in turn. An empty one breaks the connection. It gives the payloads.
func answerQueue(f *fake, answers ...string) <-chan string {
	payloads := make(chan string, len(answers))
	f.HandleFunc("/v2/rpc/douki_queue", func(w http.ResponseWriter, r *http.Request) {
		payload, _ := io.ReadAll(r.Body)
		answer := answers[len(payloads)]
		if payloads <- string(payload); answer == "" {
			panic(http.ErrAbortHandler)
		}
		_, _ = fmt.Fprint(w, answer)
	})
	return payloads
}

func TestAWaitInTheQueueKeepsItsTicketThroughAnOutage(t *testing.T) {
	t.Parallel()
	first, second := newFake(t), newFake(t)
	answerQueue(first, `{"ticket": "ab", "waiting": 3}`, "", "")
	payloads := answerQueue(second, "", `{"match_id": "made"}`)
	waiting := 0
	ref, err := first.client(second.URL).Queue(t.Context(), Ticket{Preset: "rts", OnWaiting: func(_ time.Duration, n int) { waiting = n }})
	if err != nil || ref.ID != "made" || waiting != 3 || !strings.Contains(<-payloads, `"ticket":"ab"`) {
		t.Errorf("got %v, %v, with %d waiting", ref, err, waiting)
	}
}

func TestCancellingLeavesTheQueue(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	payloads := answerQueue(f, `{"ticket": "ab"}`, "{}")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.client().Queue(ctx, Ticket{Preset: "rts", OnWaiting: func(time.Duration, int) { cancel() }})
	if <-payloads; !errors.Is(err, context.Canceled) || <-payloads != `{"ticket":"ab","leave":true}` {
		t.Errorf("got %v", err)
	}
}
