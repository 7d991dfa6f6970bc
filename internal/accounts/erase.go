package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/erasure"
)

const (
	// erasuresPerRound bounds the database's work when many accounts are deleted at once.
	erasuresPerRound = 32
	roundTimeout     = time.Minute
	// retryInterval paces an erasure that an operator is waiting for.
	retryInterval = 200 * time.Millisecond
)

// Unfinished is the error of an erasure that has been ordered, and goes on by itself.
type Unfinished struct{ WaitsFor string }

func (u *Unfinished) Error() string {
	return "the user is not erased yet, since " + u.WaitsFor + "; the erasure goes on by itself"
}

// Erase takes a user out of every match on every node, live or stored, and deletes their character.
// It counts the stored matches that named them. It waits for the other nodes until ctx ends.
func (a *Accounts) Erase(ctx context.Context, userID string) (matches int, _ error) {
	e, matches, err := a.options.Store.OrderErasure(ctx, userID)
	if err != nil {
		return 0, err
	}
	for waitsFor := "the database has not answered"; ; {
		switch obstacle, err := a.round(ctx, []erasure.Erasure{e}); {
		case err == nil && obstacle == "":
			return matches, nil
		case err == nil:
			waitsFor = obstacle
		case ctx.Err() == nil:
			waitsFor = err.Error()
		}
		if !sleep(ctx, retryInterval) {
			return 0, &Unfinished{waitsFor}
		}
	}
}

func (a *Accounts) eraseWaiting(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	waiting, err := a.options.Store.Erasures(ctx, erasuresPerRound)
	if len(waiting) > 0 {
		_, err = a.round(ctx, waiting)
	}
	return err
}

// round does this node's part of some erasures, and finishes those that no other node owes anything.
// Live matches come first, so that none writes again what has been erased from its row.
func (a *Accounts) round(ctx context.Context, erasures []erasure.Erasure) (waitsFor string, failed error) {
	live, stuckIn := a.forget(ctx, erasures)
	if err := a.options.Store.Flush(ctx); err != nil {
		return "", err
	}
	for _, e := range erasures {
		if key, stuck := stuckIn[e.UserID]; stuck {
			waitsFor = fmt.Sprintf("match %s is stuck", key)
			continue
		}
		err := a.options.Store.Erase(ctx, e, live)
		if err == nil {
			var obstacle string
			obstacle, err = a.options.Store.FinishErasure(ctx, e)
			waitsFor = cmp.Or(waitsFor, obstacle)
		}
		failed = errors.Join(failed, err)
	}
	return waitsFor, failed
}

// forget gives the keys of the matches that play on without these users, and a match that could not for each user who has one.
func (a *Accounts) forget(ctx context.Context, erasures []erasure.Erasure) (live []string, stuckIn map[string]string) {
	byUser, stuckIn := map[string]erasure.Erasure{}, map[string]string{}
	for _, e := range erasures {
		byUser[e.UserID] = e
	}
	for key, m := range a.matches {
		userIDs, playing := m.Users(ctx)
		for _, userID := range userIDs {
			if e, due := byUser[userID]; due && !m.Forget(ctx, e) {
				stuckIn[userID] = key
			}
		}
		if playing {
			live = append(live, key)
		}
	}
	return live, stuckIn
}
