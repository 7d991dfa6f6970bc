package match

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
)

const (
	// refereeVar marks the session of a job. Its user has no account, and exists for that job alone.
	refereeVar = "douki_referee"
	// jobTokenLife only has to cover opening the socket, which then outlives it.
	jobTokenLife = time.Minute
)

func isRefereeSession(ctx context.Context) bool {
	vars, _ := ctx.Value(runtime.RUNTIME_CTX_VARS).(map[string]string)
	return vars[refereeVar] != ""
}

type job struct {
	MatchID string `json:"match_id,omitempty"`
	Key     string `json:"key,omitempty"`
	Token   string `json:"token,omitempty"`
}

// offerJob is douki_referee. It gives the oldest match that wants this referee.
func (n *Node) offerJob(ctx context.Context, c call) (job, error) {
	var request struct {
		Name string `json:"name"`
	}
	if err := cmp.Or(c.requireServer("douki_referee"), c.decode(&request)); err != nil {
		return job{}, err
	}
	name := strings.ToLower(strings.TrimSpace(request.Name))
	if name == "" {
		return job{}, failure(invalidArgument, "name: missing; give the `referee` of the matches' config")
	}
	wanting := slices.DeleteFunc(n.live.All(), func(m *instance) bool {
		return m.config.Referee != name || n.referees[name] != nil || !m.summary.isRefereeWanted()
	})
	slices.SortFunc(wanting, oldestFirst)
	for _, m := range wanting {
		userID, hired := newUserID(), false
		if m.within(ctx, func() { hired = m.room.Referee().Hire(userID) }); hired {
			token, _, err := n.nk.AuthenticateTokenGenerate(userID, "referee", time.Now().Add(jobTokenLife).Unix(), map[string]string{refereeVar: m.key})
			return job{m.matchID, m.key, token}, err
		}
	}
	return job{}, nil
}

func newUserID() string {
	id := randomBytes(16)
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
