package twin

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/store"
)

// CallKey names a row of douki_end_calls.
type CallKey struct{ Key, Target string }

// Call is such a row.
type Call struct {
	store.Call
	Owner, Address string
	Seq            int64
	DueAt          time.Time
}

func (s State) queueCalls(key string, payload []byte, targets []string) {
	for _, target := range targets {
		if _, exists := s.Calls[CallKey{key, target}]; !exists && payload != nil {
			s.Calls[CallKey{key, target}] = Call{Call: store.Call{Key: key, Target: target, Payload: payload}, DueAt: time.Now()}
		}
	}
}

// TakeCalls gives a node some.
func (t Tables) TakeCalls(ctx context.Context, mark store.Mark, f store.CallFilter) ([]store.Call, error) {
	return ask(ctx, t, "TakeCalls", &mark, func(s State) (taken []store.Call, _ error) {
		for _, c := range slices.SortedFunc(maps.Values(s.Calls), func(a, b Call) int {
			return cmp.Or(a.Failures-b.Failures, a.DueAt.Compare(b.DueAt), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Target, b.Target))
		}) {
			isDue := !c.DueAt.After(time.Now()) || f.Orphans && s.IsDead(c.Owner)
			if isDue && len(taken) < f.Limit && slices.Contains(f.Targets, c.Target) && (f.Key == "" || f.Key == c.Key) && s.isNextInLine(c, f.Targets) {
				c.Owner, c.DueAt = mark.Node, time.Now().Add(cmp.Or(f.Lease, store.CallLease))
				s.Calls[CallKey{c.Key, c.Target}] = c
				taken = append(taken, store.Call{Key: c.Key, Target: c.Target, Payload: c.Payload, Failures: c.Failures})
			}
		}
		return taken, nil
	})
}

// FinishCall deletes one.
func (t Tables) FinishCall(ctx context.Context, mark store.Mark, done store.Call) error {
	return tell(ctx, t, "FinishCall", &mark, func(s State) {
		key := CallKey{done.Key, done.Target}
		switch c, found := s.Calls[key]; {
		case found && done.Answer != nil:
			answer := store.Call{Key: c.Key, Target: done.Answer.Target, Payload: done.Answer.Payload}
			delete(s.Calls, key)
			s.Calls[CallKey{c.Key, answer.Target}] = Call{Call: answer, Address: done.Answer.Address, Seq: c.Seq, DueAt: time.Now()}
		case bytes.Equal(c.Payload, done.Payload):
			delete(s.Calls, key)
		}
	})
}

// RetryCall frees one.
func (t Tables) RetryCall(ctx context.Context, mark store.Mark, failed store.Call, after time.Duration) error {
	return tell(ctx, t, "RetryCall", &mark, func(s State) {
		key := CallKey{failed.Key, failed.Target}
		if c := s.Calls[key]; c.Owner == mark.Node {
			c.Owner, c.Failures, c.LastError, c.DueAt = "", c.Failures+1, failed.LastError, time.Now().Add(after)
			s.Calls[key] = c
		}
	})
}

// HastenCalls makes the free ones due.
func (t Tables) HastenCalls(ctx context.Context) error {
	return tell(ctx, t, "HastenCalls", nil, func(s State) {
		for key, c := range s.Calls {
			if c.Owner == "" {
				c.DueAt = time.Now()
				s.Calls[key] = c
			}
		}
	})
}

// FailingCalls lists those that have failed.
func (t Tables) FailingCalls(ctx context.Context, letters bool, limit int) ([]store.Call, int, error) {
	all, err := ask(ctx, t, "FailingCalls", nil, func(s State) (all []store.Call, _ error) {
		for _, c := range s.Calls {
			if c.Payload = nil; c.Failures > 0 && (c.Seq > 0) == letters {
				all = append(all, c.Call)
			}
		}
		return all, nil
	})
	slices.SortFunc(all, func(a, b store.Call) int { return cmp.Or(b.Failures-a.Failures, cmp.Compare(a.Key, b.Key)) })
	return all[:min(limit, len(all))], len(all), err
}

// CallForLost gives up on the matches of silent nodes.
func (t Tables) CallForLost(ctx context.Context, mark store.Mark, targets []string) error {
	return tell(ctx, t, "CallForLost", &mark, func(s State) {
		for key, m := range s.Matches {
			if !m.Durable && m.Call != nil && (s.isSilent(m.Owner, store.LostAfter) || m.Owner == "" && time.Since(m.Since) < time.Minute) {
				s.queueCalls(key, m.Call, targets)
				m.Call, m.Owner, m.Epoch, m.Since = nil, "", m.Epoch+1, time.Now()
				s.Matches[key] = m
			}
		}
	})
}
