package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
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

	// A recorded world has Frames, or else the other three.
	Frames  []json.RawMessage `json:"frames,omitzero"`
	Worlds  json.RawMessage   `json:"worlds,omitzero"`
	Players []json.RawMessage `json:"players,omitzero"`
	Full    bool              `json:"full,omitzero"`
}

func (p *replayPage) size() int {
	if p == nil {
		return 0
	}
	size := len(p.Label) + len(p.Start) + len(p.Turns) + len(p.End) + len(p.Worlds)
	for _, item := range slices.Concat(p.Frames, p.Players) {
		size += len(item)
	}
	return size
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

type replayRequest struct {
	keyed
	Cursor string `json:"cursor"`
	Token  string `json:"token"`
	Live   bool   `json:"live"`
	Form   string `json:"form"`
	Clip   uint32 `json:"clip"`
}

func decodeReplay(c Call) (key string, request replayRequest, err error) {
	switch key, err = c.decodeKeyed(&request); {
	case err != nil:
	case !slices.Contains([]string{"", asWorlds, asFrames, asTurns}, request.Form):
		err = failure.New(failure.InvalidArgument, "form: %.40q is not a form; use %q, %q or %q", request.Form, asWorlds, asFrames, asTurns)
	case request.Live:
		err = c.requireServer("live")
	case request.Clip != 0:
		err = c.requireServer("clip")
	}
	return key, request, err
}

// replay is douki_replay.
func (a *API) replay(ctx context.Context, c Call) (*replayPage, error) {
	key, request, err := decodeReplay(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	_, pastTurns := store.PlaceOf(request.Cursor)
	isClip := request.Clip != 0
	reader := store.Reader{UserID: c.UserID, Token: strings.TrimSpace(request.Token), NoTurns: pastTurns || isClip, Live: request.Live || isClip}
	var page store.Page
	switch {
	case reader.Token != "" || reader.NoTurns && reader.Live:
	case request.Live:
		page, err = a.readLive(ctx, key, request.Cursor)
	case a.isPlayedHere(ctx, key, c.UserID):
		err = errStillPlayed
	}
	// A world has no turns to read, and its recording is in the database.
	noTurns := err
	if request.Live && failure.Is(err, failure.FailedPrecondition) {
		err = nil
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
			page, err = a.storedPage(ctx, key, reader, request.Cursor)
		}
		if request.Live && (noTurns != nil || errors.Is(err, errStillPlayed) || errors.Is(err, errReplayLost)) {
			page, err = a.recordedSoFar(ctx, key, cmp.Or(noTurns, err))
		}
		if err == nil {
			answer, err = encodePage(page)
		}
		if err == nil && answer.Cursor == "" {
			err = a.addRecording(ctx, answer, key, reader, request)
		}
		return err
	})
	return answer, err
}

// recordedSoFar gives the first page of a recorded world that has not ended. For any other match it gives the error.
func (a *API) recordedSoFar(ctx context.Context, key string, otherwise error) (store.Page, error) {
	page, err := a.node.Store.Replay(ctx, key, store.Reader{NoTurns: true, Live: true}, "")
	if match, _ := config.ParseLabel(page.Label); err != nil || page.End != nil || !match.IsRecorded() {
		return store.Page{}, otherwise
	}
	return page, nil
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
