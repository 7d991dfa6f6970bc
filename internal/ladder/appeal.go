package ladder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/places"
	"github.com/douki/douki/wire"
)

// AppealLease is how long a referee has a replay to itself, the first time that it is given out.
const AppealLease = time.Minute

// Verdict is what a referee makes of a replay. Its Result is nil if the game was not over.
type Verdict struct {
	Result *[]byte  `json:"result"`
	Places []uint32 `json:"places"`
}

// Judge closes the appeal of an unjudged match. If the verdict stands, the match becomes finished, and its settlement is queued.
// It fails with store.ErrNotFound if there is no appeal.
func (l Ladders) Judge(ctx context.Context, key string, v Verdict) error {
	payload, start, err := l.Store.ReadAppeal(ctx, key)
	var s journal.Settlement
	if err == nil {
		err = json.Unmarshal(payload, &s)
	}
	if err != nil {
		return err
	}
	end := &wire.End{Reason: wire.EndFinished, Places: s.Appeal.Forfeit, Message: "it was judged from its replay"}
	if v.Result != nil {
		end.Result, end.Places = *v.Result, v.Places
		if digest := sha256.Sum256(end.Result); s.Appeal.Agreed != nil && !bytes.Equal(s.Appeal.Agreed, digest[:]) {
			return failure.New(failure.FailedPrecondition, "result: every player reported another, so this referee has other rules than theirs")
		}
	} else if end.Places == nil {
		return l.Store.DismissAppeal(ctx, key)
	}
	if len(end.Result) > wire.MaxResultBytes {
		return failure.New(failure.InvalidArgument, "result: %d bytes; a result holds at most %d", len(end.Result), wire.MaxResultBytes)
	}
	if err := places.Check(end.Places, int(start.Players[len(start.Players)-1].Slot), start.Players, true); err != nil {
		return failure.New(failure.InvalidArgument, "%v", err)
	}
	s.Appeal, s.Places = nil, end.Places
	for _, who := range start.Players {
		s.Players = append(s.Players, journal.Contestant{Slot: who.Slot, UserID: who.UserId, Team: who.Team})
	}
	return l.Store.GrantAppeal(ctx, key, end, []byte(config.Encode(s)))
}
