package api

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/ladder"
	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/internal/store"
)

const (
	usualEntries = 10
	maxEntries   = 100
)

// ladderRequest is one to douki_rating or douki_ladder. Its UserID is the caller's unless it is given.
type ladderRequest struct {
	Name   string `json:"name"`
	UserID string `json:"user_id"`
	Around bool   `json:"around"`
	Limit  int    `json:"limit"`
}

func decodeLadder(c Call, isAboutUser bool) (r ladderRequest, _ error) {
	if err := c.decode(&r); err != nil {
		return r, err
	}
	typed := cmp.Or(strings.TrimSpace(r.UserID), c.UserID)
	id, err := uuid.FromString(typed)
	r.Name, r.UserID, r.Limit = parser.Fold(r.Name), id.String(), cmp.Or(r.Limit, usualEntries)
	switch {
	case r.Name == "" || strings.ContainsFunc(r.Name, unicode.IsControl):
		return r, failure.New(failure.InvalidArgument, "name: missing, or not plain text; give the `rating` of a preset")
	case err != nil && (isAboutUser || r.Around):
		return r, failure.New(failure.InvalidArgument, "user_id: %.40q is not a user id", typed)
	case r.Limit < 1 || r.Limit > maxEntries:
		return r, failure.New(failure.InvalidArgument, "limit: %d is out of range; use 1 to %d", r.Limit, maxEntries)
	}
	return r, nil
}

// readLadder gives the top, or so many entries on each side of the user's.
func (a *API) readLadder(ctx context.Context, c Call, r ladderRequest) (entries []store.Entry, _ error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	err := a.pages.pass(ctx, c.UserID, func() (err error) {
		if r.Around {
			entries, err = a.node.Ladders.Store.Around(ctx, r.Name, r.UserID, r.Limit)
		} else {
			entries, err = a.node.Ladders.Store.Top(ctx, r.Name, r.Limit)
		}
		if err != nil {
			return a.node.StorageFailure("", err)
		}
		return nil
	})
	return append([]store.Entry{}, entries...), err
}

// rating is douki_rating.
func (a *API) rating(ctx context.Context, c Call) (store.Entry, error) {
	r, err := decodeLadder(c, true)
	if err != nil {
		return store.Entry{}, err
	}
	r.Around, r.Limit = true, 0
	entries, err := a.readLadder(ctx, c, r)
	return append(entries, store.Entry{UserID: r.UserID, Rating: rating.Initial})[0], err
}

type ladderPage struct {
	Entries []store.Entry `json:"entries"`
}

// ladder is douki_ladder.
func (a *API) ladder(ctx context.Context, c Call) (page ladderPage, _ error) {
	r, err := decodeLadder(c, false)
	if err == nil {
		page.Entries, err = a.readLadder(ctx, c, r)
	}
	return page, err
}

type voided struct {
	Players int `json:"players"`
}

func (a actions) void(ctx context.Context, typed string) (*voided, error) {
	key, err := (keyed{typed}).key()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	players := 0
	if err = a.node.Store.FlushMatch(ctx, key); err == nil {
		players, err = a.node.Ladders.Void(ctx, key)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, failure.New(failure.NotFound, `no match with the key %.40q has ended and is still kept; one that runs is voided by "end" with no result`, key)
	} else if err != nil {
		return nil, a.node.StorageFailure(key, err)
	}
	return &voided{players}, nil
}

// verdict is douki_verdict.
func (a *API) verdict(ctx context.Context, c Call) (struct{}, error) {
	var request struct {
		keyed
		ladder.Verdict
	}
	key, err := c.decodeKeyed(&request)
	if err := cmp.Or(c.requireServer("douki_verdict"), err); err != nil {
		return struct{}{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	return struct{}{}, a.node.Judge(ctx, key, request.Verdict)
}
