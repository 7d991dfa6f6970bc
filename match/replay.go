package match

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

var (
	errNoReplay    = failure(notFound, "no replay has this key, or the caller is not one of its players")
	errStillPlayed = failure(failedPrecondition, "the match has not ended")
)

type replayPage struct {
	Label  string            `json:"label"`
	Start  json.RawMessage   `json:"start"`
	Turns  []json.RawMessage `json:"turns"`
	End    json.RawMessage   `json:"end"`
	Cursor string            `json:"cursor"`
}

// replay is douki_replay.
func (n *Node) replay(ctx context.Context, c call) (*replayPage, error) {
	var request struct {
		keyed
		Cursor string `json:"cursor"`
	}
	key, err := n.lookUp(c, &request)
	if err != nil {
		return nil, err
	}
	if m := n.live.Get(key); m != nil && m.checkResume(ctx, c.userID) == nil {
		return nil, errStillPlayed // Storage knows nothing of it yet, unless it is durable.
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	page, err := n.store.Replay(ctx, key, c.userID, request.Cursor)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, errNoReplay
	case errors.Is(err, store.ErrNotEnded):
		return nil, errStillPlayed
	case errors.Is(err, store.ErrBadCursor):
		return nil, failure(invalidArgument, "cursor: give the one from the previous page, or none for the first")
	case err != nil:
		return nil, n.storageFailure(key, err)
	}
	turns := make([]json.RawMessage, len(page.Turns))
	for i, turn := range page.Turns {
		turns[i] = wire.JSON.Marshal(turn)
	}
	return &replayPage{page.Label, wire.JSON.Marshal(page.Start), turns, wire.JSON.Marshal(page.End), page.Cursor}, nil
}
