package api

import (
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

var (
	errNoReplay    = failure.New(failure.NotFound, "no replay has this key, or the caller is not one of its players")
	errReplayLost  = failure.New(failure.NotFound, "the replay was lost: the match's server stopped before it could save it")
	errStillPlayed = failure.New(failure.FailedPrecondition, "the match has not ended")
	errBadCursor   = failure.New(failure.InvalidArgument, "cursor: give the one from the previous page, or none for the first")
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
			return failure.New(failure.ResourceExhausted, "too many replay pages are being asked for; try again")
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

func (p *replayPage) size() int {
	if p == nil {
		return 0
	}
	return len(p.Label) + len(p.Start) + len(p.Turns) + len(p.End)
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
			return nil, failure.New(failure.Internal, "the replay is damaged: %v", err)
		}
	}
	encoded.Turns = append(turns, ']')
	return encoded, nil
}

// replay is douki_replay.
func (a *API) replay(ctx context.Context, c Call) (*replayPage, error) {
	var request struct {
		keyed
		Cursor string `json:"cursor"`
		Token  string `json:"token"`
		Live   bool   `json:"live"`
	}
	key, err := c.decodeKeyed(&request)
	if err == nil && request.Live {
		err = c.requireServer("live")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	var page store.Page
	switch token := strings.TrimSpace(request.Token); {
	case token != "":
	case request.Live:
		page, err = a.readLive(ctx, key, request.Cursor)
	case a.isPlayedHere(ctx, key, c.UserID):
		err = errStillPlayed
	}
	if err != nil {
		return nil, err
	}
	// Waiting for this node's own writes takes no place at the gate.
	if page.Start == nil {
		if err := a.node.Store.FlushMatch(ctx, key); err != nil {
			return nil, a.node.StorageFailure(key, err)
		}
	}
	sent, refusal := a.node.Quotas.BeginPage(ctx, c.UserID)
	if refusal != nil {
		return nil, failure.New(failure.ResourceExhausted, "%s", refusal.Message)
	}
	var answer *replayPage
	defer func() { sent(answer.size()) }()
	err = a.pages.pass(ctx, c.UserID, func() (err error) {
		if page.Start == nil {
			page, err = a.storedPage(ctx, key, store.Reader{UserID: c.UserID, Token: strings.TrimSpace(request.Token)}, request.Cursor)
		}
		if err == nil {
			answer, err = encodePage(page)
		}
		return err
	})
	return answer, err
}

func (a *API) storedPage(ctx context.Context, key string, reader store.Reader, cursor string) (store.Page, error) {
	page, err := a.node.Store.Replay(ctx, key, reader, cursor)
	switch {
	case err == nil:
	case errors.Is(err, store.ErrNotFound):
		err = errNoReplay
	case errors.Is(err, store.ErrLost):
		err = errReplayLost
	case errors.Is(err, store.ErrDamaged):
		err = failure.New(failure.NotFound, "the replay was lost: %v", err)
	case errors.Is(err, store.ErrNotEnded):
		err = errStillPlayed
	case errors.Is(err, store.ErrBadCursor):
		err = errBadCursor
	default:
		err = a.node.StorageFailure(key, err)
	}
	return page, err
}

func (a *API) isPlayedHere(ctx context.Context, key, userID string) bool {
	m := a.node.Local.Get(key)
	return m != nil && m.CheckResume(ctx, userID) == nil
}

// readLive gives an empty page if no node runs the match.
func (a *API) readLive(ctx context.Context, key, cursor string) (store.Page, error) {
	first, err := firstTurnOf(cursor)
	if err != nil {
		return store.Page{}, err
	}
	turns, err := a.node.ReadTurns(ctx, key, first)
	if failure.Is(err, failure.NotFound) {
		return store.Page{}, nil
	}
	return livePage(turns), err
}

func firstTurnOf(cursor string) (lockstep.Turn, error) {
	if first := store.FirstTurnOf(cursor); first > 0 {
		return lockstep.Turn(first), nil
	}
	return 0, errBadCursor
}

func livePage(turns host.TurnsSoFar) store.Page {
	page := store.Page{Label: turns.Label, Start: turns.Start, Turns: turns.Data}
	if turns.More {
		page.Cursor = strconv.FormatUint(uint64(turns.Last)+1, 10)
	}
	return page
}

type shared struct {
	Token string `json:"token"`
}

// share is douki_share.
func (a *API) share(ctx context.Context, c Call) (shared, error) {
	key, err := c.decodeKeyed(&keyed{})
	if err != nil {
		return shared{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	token, err := a.node.Store.Share(ctx, key, c.UserID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return shared{}, errNoReplay
	case err != nil:
		return shared{}, a.node.StorageFailure(key, err)
	}
	return shared{token}, nil
}
