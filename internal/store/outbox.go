package store

import (
	"context"
	"errors"
	"time"

	"github.com/douki/douki/internal/journal"
)

// EffectLease is short, since a zone that is being healed waits for the effects that it had answers to. A receipt makes a second try safe.
const EffectLease = 5 * time.Second

// Effects is the outbox's effects, as the node that carries them out sees them.
//
// Unlike end calls they do not wait for the database to be healed, since healing may wait for them. That is safe: an effect
// is in the tables only together with the save that made it, and each statement about it fails if they have gone back since it was taken.
type Effects struct{ node *Node }

// Effects are the node's.
func (n *Node) Effects() Effects { return Effects{n} }

// TakeCalls gives the node some that are due, and the first in their line.
func (e Effects) TakeCalls(ctx context.Context, _ string, limit int) (calls []Call, err error) {
	mark := e.node.sight.Load().Mark
	err = e.run(ctx, func(ctx context.Context) error {
		calls, err = e.node.tables.TakeCalls(ctx, mark, CallFilter{Targets: journal.EffectTargets, Limit: limit, Lease: EffectLease})
		return err
	})
	for i := range calls {
		calls[i].mark = mark
	}
	return calls, err
}

// ErrStale is for an effect that another node has finished, or that the database may have lost.
var ErrStale = errors.New("the effect is no longer in the outbox as it was taken")

// Confirm fails unless the effect has been in the outbox ever since it was taken.
func (e Effects) Confirm(ctx context.Context, c Call) error {
	held, err := e.node.tables.HasCall(ctx, c.mark, c)
	if errors.Is(err, ErrWentBack) || err == nil && !held {
		return ErrStale
	}
	return err
}

// FinishCall forgets an effect, or turns it into its Answer. If that fails, the effect is taken again.
func (e Effects) FinishCall(ctx context.Context, c Call) error {
	return e.run(ctx, func(ctx context.Context) error { return e.node.tables.FinishCall(ctx, c.mark, c) })
}

// RetryCall records why one failed, and when any node may try it again.
func (e Effects) RetryCall(ctx context.Context, c Call, cause error, after time.Duration) error {
	c.LastError = textOf(cause)
	return e.run(ctx, func(ctx context.Context) error { return e.node.tables.RetryCall(ctx, c.mark, c, after) })
}

// HastenCalls is the Node's.
func (e Effects) HastenCalls(ctx context.Context) error { return e.node.HastenCalls(ctx) }

// FailingCalls counts and lists the effects and the mail that have failed.
func (e Effects) FailingCalls(ctx context.Context, limit int) (worst []Call, count int, _ error) {
	return e.node.tables.FailingCalls(ctx, true, limit)
}

// TakeMail gives a zone what waits for it, oldest first. What its saves do not then name comes again, later each time.
func (e Effects) TakeMail(ctx context.Context, wanted journal.Mailboxes) ([]journal.Letter, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return steadily(ctx, e.node, func(m Mark) ([]journal.Letter, error) { return e.node.tables.TakeMail(ctx, m, wanted) })
}

// SendMail stores mail from server code, unless mail with its key has been sent before.
func (e Effects) SendMail(ctx context.Context, mail journal.Letter) error {
	return e.node.doSteadily(ctx, func(m Mark) error { return e.node.tables.SendMail(ctx, m, mail) })
}

func (e Effects) run(ctx context.Context, statement func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	err := statement(ctx)
	if errors.Is(err, ErrWentBack) {
		e.node.BeatSoon()
		return nil
	}
	return err
}
