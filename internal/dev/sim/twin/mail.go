package twin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

func (d *Database) post(l journal.Letter) {
	if key := (CallKey{l.Key, l.Target}); d.state.Calls[key].Key == "" {
		d.lastSeq++
		d.state.Calls[key] = Call{Call: store.Call{Key: l.Key, Target: l.Target, Payload: l.Payload}, Address: l.Address, Seq: d.lastSeq, DueAt: time.Now()}
	}
}

func (s State) lacks(l journal.Letter) bool { return s.Calls[CallKey{l.Key, l.Target}].Key == "" }

// isNextInLine is false for an effect that must wait for an earlier one.
func (s State) isNextInLine(c Call, targets []string) bool {
	for _, earlier := range s.Calls {
		if c.Address != "" && earlier.Address == c.Address && earlier.Seq < c.Seq && slices.Contains(targets, earlier.Target) &&
			(earlier.Failures == 0 || earlier.Target == journal.Write) {
			return false
		}
	}
	return true
}

// HasCall looks one up.
func (t Tables) HasCall(ctx context.Context, mark store.Mark, c store.Call) (bool, error) {
	return ask(ctx, t, "HasCall", &mark, func(s State) (bool, error) { return !s.lacks(journal.Letter{Key: c.Key, Target: c.Target}), nil })
}

// TakeMail gives a zone its own.
func (t Tables) TakeMail(ctx context.Context, mark store.Mark, f journal.Mailboxes) ([]journal.Letter, error) {
	return ask(ctx, t, "TakeMail", &mark, func(s State) (taken []journal.Letter, _ error) {
		for _, c := range slices.SortedFunc(maps.Values(s.Calls), func(a, b Call) int { return cmp.Compare(a.Seq, b.Seq) }) {
			wanted := slices.Contains(f.Addresses, c.Address) && slices.Contains(f.Targets, c.Target) && !slices.Contains(f.Except, c.Key)
			if !wanted || c.DueAt.After(time.Now()) || len(taken) == f.Limit {
				continue
			}
			c.DueAt = time.Now().Add(time.Second << min(c.Failures, 8))
			if c.Owner != "" {
				c.Failures, c.LastError = c.Failures+1, store.Untaken
			}
			c.Owner = mark.Node
			s.Calls[CallKey{c.Key, c.Target}] = c
			taken = append(taken, journal.Letter{Key: c.Key, Target: c.Target, Address: c.Address, Payload: c.Payload})
		}
		return taken, nil
	})
}

// SendMail stores server code's.
func (t Tables) SendMail(ctx context.Context, mark store.Mark, mail journal.Letter) error {
	return tell(ctx, t, "SendMail", &mark, func(s State) {
		if stub := (journal.Letter{Key: mail.Key, Target: "sent"}); s.lacks(stub) {
			t.post(stub)
			t.post(mail)
		}
	})
}
