package match

import (
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

var (
	errNoReplay    = failure(notFound, "no replay has this key, or the caller is not one of its players")
	errReplayLost  = failure(notFound, "the replay was lost: the match's server stopped before it could save it")
	errStillPlayed = failure(failedPrecondition, "the match has not ended")
	errBadCursor   = failure(invalidArgument, "cursor: give the one from the previous page, or none for the first")
)

// maxPagesAtOnce is how many replay pages a node reads and encodes at a time.
const maxPagesAtOnce = 2

// pageGate bounds the work on replay pages. One user's wait for each other first, so they cannot crowd out the rest.
type pageGate struct {
	node   *semaphore.Weighted
	byUser [64]*semaphore.Weighted // By a hash of the user id.
	seed   maphash.Seed
}

func newPageGate() *pageGate {
	g := &pageGate{node: semaphore.NewWeighted(maxPagesAtOnce), seed: maphash.MakeSeed()}
	for i := range g.byUser {
		g.byUser[i] = semaphore.NewWeighted(1)
	}
	return g
}

// pass runs work when its turn comes, unless ctx ends first.
func (g *pageGate) pass(ctx context.Context, userID string, work func() error) error {
	for _, turn := range []*semaphore.Weighted{g.byUser[maphash.String(g.seed, userID)%uint64(len(g.byUser))], g.node} {
		if turn.Acquire(ctx, 1) != nil {
			return failure(resourceExhausted, "too many replay pages are being asked for; try again")
		}
		defer turn.Release(1)
	}
	return work()
}

type replayPage struct {
	Label  string          `json:"label"`
	Start  json.RawMessage `json:"start"`
	Turns  json.RawMessage `json:"turns"`
	End    json.RawMessage `json:"end"` // Null while the match is running.
	Cursor string          `json:"cursor"`
}

func encodePage(page store.Page) (*replayPage, error) {
	encoded := &replayPage{Label: page.Label, Start: wire.JSON.Marshal(page.Start), Cursor: page.Cursor}
	if page.End != nil {
		encoded.End = wire.JSON.Marshal(page.End)
	}
	turns := []byte{'['}
	for turn, err := range turncodec.Split(page.Turns) {
		if len(turns) > 1 {
			turns = append(turns, ',')
		}
		if err == nil {
			turns, err = feed.AppendTurnJSON(turns, turn)
		}
		if err != nil {
			return nil, failure(internal, "the replay is damaged: %v", err)
		}
	}
	encoded.Turns = append(turns, ']')
	return encoded, nil
}

// replay is douki_replay.
func (n *Node) replay(ctx context.Context, c call) (*replayPage, error) {
	var request struct {
		keyed
		Cursor string `json:"cursor"`
		Token  string `json:"token"`
		Live   bool   `json:"live"`
	}
	key, err := n.lookUp(c, &request)
	if err == nil && request.Live {
		err = c.requireServer("live")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	var page store.Page
	switch m := n.live.Get(key); {
	case m == nil || request.Token != "" || m.checkResume(ctx, c.userID) != nil:
		// Waiting for this node's own writes takes no place at the gate.
		if err := n.store.FlushMatch(ctx, key); err != nil {
			return nil, n.storageFailure(key, err)
		}
	case !request.Live:
		return nil, errStillPlayed
	case !m.within(ctx, func() { page, err = m.livePage(request.Cursor) }):
		return nil, failure(unavailable, "the match does not answer; try again")
	case err != nil:
		return nil, err
	}
	var answer *replayPage
	err = n.pages.pass(ctx, c.userID, func() (err error) {
		if page.Start == nil {
			page, err = n.storedPage(ctx, key, store.Reader{UserID: c.userID, Token: strings.TrimSpace(request.Token)}, request.Cursor)
		}
		if err == nil {
			answer, err = encodePage(page)
		}
		return err
	})
	return answer, err
}

func (n *Node) storedPage(ctx context.Context, key string, reader store.Reader, cursor string) (store.Page, error) {
	page, err := n.store.Replay(ctx, key, reader, cursor)
	switch {
	case err == nil:
	case errors.Is(err, store.ErrNotFound):
		err = errNoReplay
	case errors.Is(err, store.ErrLost):
		err = errReplayLost
	case errors.Is(err, store.ErrNotEnded):
		err = errStillPlayed
	case errors.Is(err, store.ErrBadCursor):
		err = errBadCursor
	default:
		err = n.storageFailure(key, err)
	}
	return page, err
}

// livePage copies some of a running match's turns. It needs the lock.
func (m *instance) livePage(cursor string) (store.Page, error) {
	first := lockstep.Turn(store.FirstTurnOf(cursor))
	if first == 0 {
		return store.Page{}, errBadCursor
	}
	start, span, visible := m.room.View().TurnsSoFar(first, store.PageBytes)
	if start == nil {
		return store.Page{}, failure(failedPrecondition, "the match has no turns: it has not started, or has no lockstep")
	}
	page := store.Page{Label: m.room.View().Label(), Start: start, Turns: span.Data}
	if span.Last > 0 && span.Last < uint32(visible) {
		page.Cursor = strconv.FormatUint(uint64(span.Last)+1, 10)
	}
	return page, nil
}

type shared struct {
	Token string `json:"token"`
}

// share is douki_share.
func (n *Node) share(ctx context.Context, c call) (shared, error) {
	key, err := n.lookUp(c, &keyed{})
	if err != nil {
		return shared{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	token, err := n.store.Share(ctx, key, c.userID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return shared{}, errNoReplay
	case err != nil:
		return shared{}, n.storageFailure(key, err)
	}
	return shared{token}, nil
}
