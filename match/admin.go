package match

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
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
	UserID   string  `json:"user_id"`
	Result   *[]byte `json:"result"`
	Cursor   string  `json:"cursor"`
	Zone     string  `json:"zone"`
	Data     []byte  `json:"data"`
	AllNodes bool    `json:"all_nodes"`
}

func (o order) user() string { return strings.ToLower(strings.TrimSpace(o.UserID)) }

type adminAnswer struct {
	Matches      []adminMatch  `json:"matches"`
	FailingCalls *failingCalls `json:"failing_end_calls,omitempty"`
	Erased       *erased       `json:"erased,omitempty"`
	Reply        []byte        `json:"reply,omitempty"`
	Draining     bool          `json:"draining,omitempty"`
	// Unheard are the other nodes that did not answer.
	Unheard []string `json:"unheard,omitempty"`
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
	answer, err := n.adminHere(ctx, c)
	var request order
	if c.userID != "" || c.decode(&request) != nil || !request.AllNodes || request.Action != "list" && statusOf(err) != notFound {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	peers, listErr := n.store.Peers(ctx, "")
	if listErr != nil {
		return answer, n.storageFailure("", listErr)
	}
	for _, peer := range peers {
		theirs, theirErr := send[adminAnswer](ctx, &n.cluster, peer.ID, errand{Verb: verbAdmin, Payload: c.payload})
		switch {
		case request.Action == "list" && theirErr != nil:
			answer.Unheard = append(answer.Unheard, cmp.Or(peer.Address, peer.ID))
		case request.Action == "list":
			answer.Matches = append(answer.Matches, theirs.Matches...)
		case errors.Is(theirErr, errUnheard):
			err = failure(notFound, "%v; the node %s does not answer", err, cmp.Or(peer.Address, peer.ID))
		case statusOf(theirErr) != notFound:
			return theirs, theirErr
		}
	}
	return answer, err
}

func (n *Node) adminHere(ctx context.Context, c call) (answer adminAnswer, err error) {
	answer.Matches = []adminMatch{}
	var request order
	if err := cmp.Or(c.requireServer("douki_admin"), c.decode(&request)); err != nil {
		return answer, err
	}
	switch request.Action {
	case "list":
	case "drain":
		n.cluster.drain(ctx)
	case "undrain":
		n.cluster.draining.Store(false)
	case "erase":
		answer.Erased, err = n.erase(ctx, request.user())
		return answer, err
	case "delete_zone":
		return answer, zones{n}.delete(ctx, parser.Fold(request.Zone))
	case "inspect", "end", "remove", "post":
		return n.command(ctx, request)
	default:
		return answer, failure(invalidArgument, `action: %.40q is not an action; `+
			`use "list", "inspect", "end", "remove", "post", "erase", "delete_zone", "drain" or "undrain"`, request.Action)
	}
	return n.list(ctx), nil
}

// command gives an order to the match that it names, by key or by zone.
func (n *Node) command(ctx context.Context, o order) (answer adminAnswer, err error) {
	var m *instance
	if o.Zone != "" {
		if m = (zones{n}).running(parser.Fold(o.Zone)); m == nil {
			return answer, failure(notFound, "the zone %.40q is not running on this server", o.Zone)
		}
	} else if key, err := o.key(); err != nil {
		return answer, err
	} else if m = n.live.Get(key); m == nil {
		return answer, failure(notFound, "no match with the key %.40q is running on this server", key)
	}
	if _, reason, _ := m.summary.standing(""); o.AllNodes && m.config.Durable && reason == wire.EndShutdown {
		return answer, failure(notFound, "the match has stopped on this server")
	}
	if o.Action == "post" {
		err = errFailed // It stands if the rules panic.
	}
	if !m.within(ctx, func() { answer.Reply, err = m.obey(o) }) {
		err = m.obeyWhileStuck(ctx, o)
	}
	answer.Matches = append(answer.Matches, m.describe())
	return answer, err
}

var errFailed = failure(internal, "the match has failed")

func oldestFirst(a, b *instance) int { return a.began.Compare(b.began) }

// list enters no match.
func (n *Node) list(ctx context.Context) adminAnswer {
	answer := adminAnswer{Matches: []adminMatch{}, Draining: n.cluster.draining.Load()}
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
	// A zone that has the character in a seat would go on from its own copy.
	if character, err := n.store.Character(ctx, userID); err == nil && character.Zone != "" {
		removal := order{Action: "remove", Zone: character.Zone, UserID: userID, AllNodes: true}
		if _, err := n.admin(ctx, call{payload: config.Encode(removal)}); err != nil && statusOf(err) != notFound {
			return nil, err
		}
	}
	matches, running, err := n.store.Erase(ctx, userID)
	if err != nil {
		return nil, n.storageFailure("", err)
	}
	return &erased{matches, running}, nil
}

// obey needs the lock.
func (m *instance) obey(o order) (reply []byte, err error) {
	defer m.refresh()
	switch {
	case o.Action == "post":
		if reply, err = m.room.Post(o.Data); err != nil {
			return nil, failure(failedPrecondition, "%v", err)
		}
	case o.Action == "remove" && !m.room.Ban(o.user()):
		return nil, failure(notFound, "user_id: %.40q is not in the match", o.UserID)
	case o.Action != "end":
	case o.Result == nil:
		m.room.End(wire.EndShutdown, endedByOperator)
	case len(*o.Result) > wire.MaxResultBytes:
		return nil, failure(invalidArgument, "result: %d bytes; a result holds at most %d", len(*o.Result), wire.MaxResultBytes)
	case m.room.View().Ended():
		return nil, failure(failedPrecondition, "the match has already stopped, with the reason %q", m.room.View().EndReason())
	default:
		m.room.Finish(*o.Result)
	}
	return reply, nil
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
	err := errFailed
	switch o.Action {
	case "inspect", "end", "remove":
		m.run(dispatcher, func() { _, err = m.obey(o) })
		return m.describe(), err
	case "post":
		var reply []byte
		m.run(dispatcher, func() { reply, err = m.obey(o) })
		return map[string][]byte{"reply": reply}, err
	case "replay":
		if m.run(dispatcher, func() { page, err = m.livePage(o.Cursor) }); err != nil {
			return nil, err
		}
		return encodePage(page)
	}
	return nil, failure(invalidArgument, `unknown signal: %.40q is not an action; use "inspect", "replay", "post", "end" or "remove"`, o.Action)
}
