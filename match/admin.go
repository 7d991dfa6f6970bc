package match

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

type adminRequest struct {
	Action string `json:"action"`
	keyed
	UserID string `json:"user_id"`
}

type adminAnswer struct {
	Matches []adminMatch `json:"matches"`
}

type adminMatch struct {
	address
	AgeSec  int             `json:"age_sec"`
	Label   json.RawMessage `json:"label"`
	StuckIn string          `json:"stuck_in,omitempty"`
	room.Report
}

// admin is douki_admin. It answers with the matches that the action touched, as they stand after it.
func (n *Node) admin(ctx context.Context, c call) (adminAnswer, error) {
	answer := adminAnswer{Matches: []adminMatch{}}
	if c.userID != "" {
		return answer, failure(permissionDenied, "douki_admin is for the server alone; call it with the HTTP key")
	}
	var request adminRequest
	if err := c.decode(&request); err != nil {
		return answer, err
	}
	switch request.Action {
	case "list":
		return n.list(), nil
	case "inspect", "end", "remove":
	default:
		return answer, failure(invalidArgument, `action: %.40q is not an action; use "list", "inspect", "end" or "remove"`, request.Action)
	}
	key, err := request.key()
	if err != nil {
		return answer, err
	}
	m := n.live.Get(key)
	if m == nil {
		return answer, failure(notFound, "no match with the key %.40q is running on this server", key)
	}
	err = m.act(ctx, request)
	answer.Matches = append(answer.Matches, m.describe())
	return answer, err
}

// list enters no match. It gives the oldest first.
func (n *Node) list() adminAnswer {
	matches := n.live.All()
	slices.SortFunc(matches, func(a, b *instance) int { return a.began.Compare(b.began) })
	described := make([]adminMatch, len(matches))
	for i, m := range matches {
		described[i] = m.describe()
		described[i].Seats = nil // Thousands of seats would swamp a listing.
	}
	return adminAnswer{described}
}

func (m *instance) act(ctx context.Context, request adminRequest) (err error) {
	const ended = "the operator ended the match"
	answered := m.within(ctx, func() {
		switch request.Action {
		case "end":
			m.room.End(wire.EndShutdown, ended)
		case "remove":
			if !m.room.Ban(strings.ToLower(strings.TrimSpace(request.UserID))) {
				err = failure(notFound, "user_id: %.40q is not in the match", request.UserID)
			}
		}
		m.refresh()
	})
	switch {
	case answered:
	case ctx.Err() != nil:
		return failure(unavailable, "the call was given up before the match answered")
	case request.Action == "end":
		// Go cannot stop a goroutine. The players are let go at once, and the room ends if the rule ever returns.
		m.orderEnd(wire.EndShutdown, ended)
		m.summary.markEnded()
		m.sockets.Abort(m.unsavedEnd(wire.EndShutdown, ended))
	case request.Action == "remove":
		return failure(unavailable, "the match is stuck, and can only be ended")
	}
	return err
}

func (m *instance) describe() adminMatch {
	status, report := m.summary.read()
	return adminMatch{m.address(), int(time.Since(m.began).Seconds()), json.RawMessage(m.config.Label(m.key, status)), m.stuckIn(), report}
}
