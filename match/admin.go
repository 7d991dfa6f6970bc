package match

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

const (
	endedByOperator = "the operator ended the match"
	// A listing shows so many failing end calls, if the database answers in time.
	maxListedCalls   = 20
	listCallsTimeout = time.Second
)

// order is a request to douki_admin, or a match's signal.
type order struct {
	Action string `json:"action"`
	keyed
	UserID string  `json:"user_id"`
	Result *[]byte `json:"result"`
	Cursor string  `json:"cursor"`
}

func (o order) user() string { return strings.ToLower(strings.TrimSpace(o.UserID)) }

type adminAnswer struct {
	Matches      []adminMatch  `json:"matches"`
	FailingCalls *failingCalls `json:"failing_end_calls,omitempty"`
	Erased       *erased       `json:"erased,omitempty"`
}

type adminMatch struct {
	address
	AgeSec  int             `json:"age_sec"`
	Label   json.RawMessage `json:"label"`
	StuckIn string          `json:"stuck_in,omitempty"`
	room.Report
}

type failingCalls struct {
	Count int          `json:"count"`
	Worst []store.Call `json:"worst"`
}

type erased struct {
	Matches int `json:"matches"`
	// Running were left, because they are still being played.
	Running int `json:"running"`
}

// admin is douki_admin. It answers with the matches that the action touched, as they stand after it.
func (n *Node) admin(ctx context.Context, c call) (adminAnswer, error) {
	answer := adminAnswer{Matches: []adminMatch{}}
	var request order
	if err := cmp.Or(c.requireServer("douki_admin"), c.decode(&request)); err != nil {
		return answer, err
	}
	switch request.Action {
	case "list":
		return n.list(ctx), nil
	case "erase":
		var err error
		answer.Erased, err = n.erase(ctx, request.user())
		return answer, err
	case "inspect", "end", "remove":
	default:
		return answer, failure(invalidArgument, `action: %.40q is not an action; use "list", "inspect", "end", "remove" or "erase"`, request.Action)
	}
	key, err := request.key()
	if err != nil {
		return answer, err
	}
	m := n.live.Get(key)
	if m == nil {
		return answer, failure(notFound, "no match with the key %.40q is running on this server", key)
	}
	if !m.within(ctx, func() { err = m.obey(request) }) {
		err = m.obeyWhileStuck(ctx, request)
	}
	answer.Matches = append(answer.Matches, m.describe())
	return answer, err
}

func oldestFirst(a, b *instance) int { return a.began.Compare(b.began) }

// list enters no match.
func (n *Node) list(ctx context.Context) adminAnswer {
	answer := adminAnswer{Matches: []adminMatch{}}
	for _, m := range slices.SortedFunc(slices.Values(n.live.All()), oldestFirst) {
		described := m.describe()
		described.Seats = nil // Thousands of seats would swamp a listing.
		answer.Matches = append(answer.Matches, described)
	}
	if n.endCalls != nil {
		ctx, cancel := context.WithTimeout(ctx, listCallsTimeout)
		defer cancel()
		if worst, count, err := n.store.FailingCalls(ctx, maxListedCalls); err == nil && count > 0 {
			answer.FailingCalls = &failingCalls{count, worst}
		}
	}
	return answer
}

func (n *Node) erase(ctx context.Context, userID string) (*erased, error) {
	if userID == "" {
		return nil, failure(invalidArgument, "user_id: missing; give the id of the account whose matches are to be erased")
	}
	matches, running, err := n.store.Erase(ctx, userID)
	if err != nil {
		return nil, n.storageFailure("", err)
	}
	return &erased{matches, running}, nil
}

// obey needs the lock.
func (m *instance) obey(o order) error {
	defer m.refresh()
	switch {
	case o.Action == "remove" && !m.room.Ban(o.user()):
		return failure(notFound, "user_id: %.40q is not in the match", o.UserID)
	case o.Action != "end":
	case o.Result == nil:
		m.room.End(wire.EndShutdown, endedByOperator)
	case len(*o.Result) > wire.MaxResultBytes:
		return failure(invalidArgument, "result: %d bytes; a result holds at most %d", len(*o.Result), wire.MaxResultBytes)
	case m.room.View().Ended():
		return failure(failedPrecondition, "the match has already stopped, with the reason %q", m.room.View().EndReason())
	default:
		m.room.Finish(*o.Result)
	}
	return nil
}

func (m *instance) obeyWhileStuck(ctx context.Context, o order) error {
	switch {
	case ctx.Err() != nil:
		return failure(unavailable, "the call was given up before the match answered")
	case o.Action == "end" && o.Result == nil:
		// Go cannot stop a goroutine. The players are let go at once, and the room ends if the rule ever returns.
		m.orderEnd(wire.EndShutdown, endedByOperator)
		m.summary.markEnded()
		m.sockets.Abort(m.unsavedEnd(wire.EndShutdown, endedByOperator))
	case o.Action != "inspect":
		return failure(unavailable, "the match is stuck, and can only be ended without a result")
	}
	return nil
}

func (m *instance) describe() adminMatch {
	status, report := m.summary.read()
	return adminMatch{m.address(), int(time.Since(m.began).Seconds()), json.RawMessage(m.config.Label(m.key, status)), m.stuckIn(), report}
}

// signal answers nk.matchSignal, which cannot fail, so a refusal is an object with `error`.
func (m *instance) signal(dispatcher runtime.MatchDispatcher, data string) string {
	answer, err := m.answerSignal(dispatcher, data)
	if err != nil {
		answer = map[string]string{"error": err.Error()}
	}
	return config.Encode(answer)
}

func (m *instance) answerSignal(dispatcher runtime.MatchDispatcher, data string) (any, error) {
	var o order
	if err := (call{payload: data}).decode(&o); err != nil {
		return nil, failure(invalidArgument, "unknown signal: %v", err)
	}
	var page store.Page
	err := failure(internal, "the match has failed")
	switch o.Action {
	case "inspect", "end", "remove":
		m.run(dispatcher, func() { err = m.obey(o) })
		return m.describe(), err
	case "replay":
		if m.run(dispatcher, func() { page, err = m.livePage(o.Cursor) }); err != nil {
			return nil, err
		}
		return encodePage(page)
	}
	return nil, failure(invalidArgument, `unknown signal: %.40q is not an action; use "inspect", "replay", "end" or "remove"`, o.Action)
}
