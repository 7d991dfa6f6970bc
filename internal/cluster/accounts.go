package cluster

import (
	"context"
	"errors"

	"github.com/douki/douki/internal/accounts"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/failure"
)

// spareMatches is how many matches a user may be in beyond those that they may make.
const spareMatches = 100

// userLimits leaves one user room for a whole log, unless that would be much of the node's budget.
func userLimits(s operator.Settings) accounts.Limits {
	return accounts.Limits{
		LogBytes:  min(max(s.NodeLogBytes/32, s.MaxLogBytes), s.NodeLogBytes/4),
		DiskBytes: s.UserDiskBytes,
		Matches:   s.MatchesPerUser + spareMatches,
	}
}

// MaxSockets is how many one user may have open: one for each match that they may be in.
func (n *Node) MaxSockets() int { return userLimits(n.Settings).Matches }

func (n *Node) openAccounts(ctx context.Context) (err error) {
	n.Accounts, err = accounts.Open(ctx, accounts.Options{
		Store: n.Store, Quotas: n.Quotas, TokenLife: n.TokenLife, Log: n.Log,
		OnError: func(err error) { n.Log.Warn("Douki's accounts: %v", err) },
		Matches: func() map[string]accounts.Match {
			matches := map[string]accounts.Match{}
			for _, m := range n.Local.live.All() {
				matches[m.Key] = m
			}
			return matches
		},
	})
	return err
}

// Erase takes a user out of every match on every node, and counts the stored ones that named them.
func (n *Node) Erase(ctx context.Context, userID string) (matches int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	matches, err := n.Accounts.Erase(ctx, userID)
	if _, unfinished := errors.AsType[*accounts.Unfinished](err); unfinished {
		return 0, failure.New(failure.Unavailable, "%v", err)
	} else if err != nil {
		return 0, n.StorageFailure("", err)
	}
	return matches, nil
}

// CheckUser says why a user may have no new match.
func (l *Local) CheckUser(userID string) error {
	if refusal := l.node.Accounts.Check(userID); refusal != nil {
		return failure.New(failure.PermissionDenied, "%s", refusal.Message)
	}
	if refusal := l.node.Quotas.CheckLog(userID); refusal != nil {
		return failure.New(failure.ResourceExhausted, "%s", refusal.Message)
	}
	if refusal := l.budget.CheckUser(userID); refusal != nil {
		return failure.New(failure.ResourceExhausted, "%v", refusal)
	}
	return nil
}
