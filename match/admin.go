package match

import (
	"context"
	"encoding/json"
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
	AgeSec int             `json:"age_sec"`
	Label  json.RawMessage `json:"label"`
	room.Report
}

// admin is douki_admin. It answers with the matches that the action touched, as they stand after it.
func (n *Node) admin(_ context.Context, c call) (adminAnswer, error) {
	answer := adminAnswer{Matches: []adminMatch{}}
	if c.userID != "" {
		return answer, failure(permissionDenied, "douki_admin is for the server alone; call it with the HTTP key")
	}
	var request adminRequest
	if err := c.decode(&request); err != nil {
		return answer, err
	}
	matches, err := n.act(request)
	for _, m := range matches {
		m.do(func() {
			described := adminMatch{m.address(), int(time.Since(m.began).Seconds()), json.RawMessage(m.room.Label()), m.room.Report()}
			if request.Action == "list" {
				described.Seats = nil // Thousands of seats would swamp a listing.
			}
			answer.Matches = append(answer.Matches, described)
		})
	}
	return answer, err
}

func (n *Node) act(request adminRequest) ([]*instance, error) {
	switch request.Action {
	case "list":
		return n.liveMatches(), nil
	case "inspect", "end", "remove":
	default:
		return nil, failure(invalidArgument, `action: %.40q is not an action; use "list", "inspect", "end" or "remove"`, request.Action)
	}
	key, err := request.key()
	if err != nil {
		return nil, err
	}
	m := n.liveMatch(key)
	if m == nil {
		return nil, failure(notFound, "no match with the key %.40q is running on this server", key)
	}
	m.do(func() {
		switch request.Action {
		case "end":
			m.room.End(wire.EndShutdown, "the operator ended the match")
		case "remove":
			if !m.room.Ban(strings.ToLower(strings.TrimSpace(request.UserID))) {
				err = failure(notFound, "user_id: %.40q is not in the match", request.UserID)
			}
		}
	})
	return []*instance{m}, err
}
