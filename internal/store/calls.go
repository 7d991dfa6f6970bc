package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/journal"
)

const (
	// CallLease frees a call whose node is alive, but could not record how it went.
	CallLease = 2 * time.Minute
	// LostAfter is how long a node is silent before server code is told that its matches are lost.
	LostAfter    = 30 * time.Second
	lostInterval = 5 * time.Second

	maxCallErrorBytes = 500
)

// SettlementTarget is the Target of a Call whose payload is a journal.Settlement.
const SettlementTarget = "settlement"

// Call is an ending that server code has yet to accept, or an effect that Nakama has.
type Call struct {
	Key       string `json:"key"`
	Target    string `json:"target"`
	Payload   []byte `json:"-"`
	Failures  int    `json:"failures"`
	LastError string `json:"last_error"`

	// Answer is set by whoever carries an effect out, if rules are to hear how it went.
	Answer *journal.Letter `json:"-"`

	mark     Mark // With which an effect was taken.
	setbacks int  // How many the node had seen when it took the call.
}

// TakeCalls gives this node up to limit calls that are due, or whose node has died: those of one match,
// or with no key of any. Each needs its FinishCall or RetryCall.
func (n *Node) TakeCalls(ctx context.Context, key string, limit int) ([]Call, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return steadily(ctx, n, func(m Mark) ([]Call, error) {
		setbacks := len(n.sight.Load().setbacks)
		targets := append([]string{SettlementTarget}, n.options.CallTargets...)
		calls, err := n.tables.TakeCalls(ctx, m, CallFilter{Key: key, Targets: targets, Limit: limit, Orphans: n.mayJudgeOthers()})
		for i := range calls {
			calls[i].setbacks = setbacks
		}
		return calls, err
	})
}

// FinishCall forgets a call that has succeeded. It keeps trying, since a call that is not forgotten is made again.
// So is one during which the database went back, since what server code stored may have gone with it.
func (n *Node) FinishCall(ctx context.Context, c Call) error {
	ctx, cancel := context.WithTimeout(ctx, CallLease)
	defer cancel()
	for {
		err := n.doSteadily(ctx, func(m Mark) error {
			if len(n.sight.Load().setbacks) > c.setbacks {
				c.LastError = "the database restarted or failed over during the call"
				return n.tables.RetryCall(ctx, m, c, 0)
			}
			return n.tables.FinishCall(ctx, m, c)
		})
		if err == nil || n.life.Err() != nil || !sleep(ctx, maxBackoff) {
			return err
		}
	}
}

// RetryCall records why a call failed, and when any node may make it again.
func (n *Node) RetryCall(ctx context.Context, c Call, cause error, after time.Duration) error {
	c.LastError = textOf(cause)
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return n.doSteadily(ctx, func(m Mark) error { return n.tables.RetryCall(ctx, m, c, after) })
}

func textOf(cause error) string {
	text := strings.ReplaceAll(cause.Error(), "\x00", "")
	return strings.ToValidUTF8(text[:min(len(text), maxCallErrorBytes)], "")
}

// HastenCalls makes every waiting call due. A node that has just started may have the cure for them.
func (n *Node) HastenCalls(ctx context.Context) error { return n.tables.HastenCalls(ctx) }

// FailingCalls counts the calls that have failed and wait to be made again, and lists those that have failed most.
func (n *Node) FailingCalls(ctx context.Context, limit int) (worst []Call, count int, err error) {
	return n.tables.FailingCalls(ctx, false, limit)
}

// callForLost tells server code of the matches that will never get their End.
func (n *Node) callForLost(ctx context.Context) error {
	seen := n.sight.Load()
	if len(n.options.CallTargets) == 0 || !n.isSteady(seen) || !n.mayJudgeOthers() {
		return nil
	}
	if err := n.tables.CallForLost(ctx, seen.Mark, n.options.CallTargets); err != nil {
		return fmt.Errorf("looking for lost matches: %w", err)
	}
	return nil
}
