package client

import (
	"testing"

	"github.com/heroiclabs/nakama-common/rtapi"
)

func TestAWaitInTheQueueNoticesADeadLinkAndTriesTheNextNode(t *testing.T) {
	t.Parallel()
	silent, second := newFake(t), newFake(t)
	go func() {
		matched := &rtapi.MatchmakerMatched{Id: &rtapi.MatchmakerMatched_MatchId{MatchId: "made"}}
		(<-second.joins).write(&rtapi.Envelope{Message: &rtapi.Envelope_MatchmakerMatched{MatchmakerMatched: matched}})
	}()
	if ref, err := silent.client(second.URL).Matchmake(t.Context(), "rts", 2, 2); err != nil || ref.ID != "made" {
		t.Errorf("got %v, %v", ref, err)
	}
}
