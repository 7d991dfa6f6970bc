package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/ladder"
	"github.com/douki/douki/wire"
)

const (
	// refereeVar marks the session of a job. Its user has no account, and exists for that job alone.
	refereeVar = "douki_referee"
	// jobTokenLife only has to cover opening the socket, which then outlives it.
	jobTokenLife = time.Minute
	// mismatchPatience is how long a worker of the right version has to ask, before the log says that only others do.
	mismatchPatience = 5 * time.Second
)

// IsReferee reports whether douki_referee made the session.
func (c Caller) IsReferee() bool { return c.Vars[refereeVar] != "" }

// CheckJoin says why a session may not join any match with this metadata.
func (a *API) CheckJoin(c Caller, metadata map[string]string) error {
	if c.IsReferee() && !strings.EqualFold(strings.TrimSpace(metadata["role"]), "referee") {
		return wire.Refuse(wire.NotInvited, "a referee's session can only join its match as the referee")
	}
	if refusal := a.node.Accounts.Check(c.UserID); refusal != nil {
		return refusal
	}
	if refusal := a.node.Quotas.CheckJoin(c.UserID); refusal != nil {
		return refusal
	}
	return nil
}

type job struct {
	MatchID string `json:"match_id,omitempty"`
	Key     string `json:"key,omitempty"`
	Token   string `json:"token,omitempty"`
	// Replay is the token that opens a match which ended unjudged. Such a job has no MatchID.
	Replay string `json:"replay,omitempty"`
}

// offerJob is douki_referee. It gives this node's oldest match that wants this version of this referee.
func (a *API) offerJob(ctx context.Context, c Call) (job, error) {
	var request struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Replays bool   `json:"replays"`
	}
	if err := cmp.Or(c.requireServer("douki_referee"), c.decode(&request)); err != nil {
		return job{}, err
	}
	id := config.RefereeID(request.Name, request.Version)
	if strings.TrimSpace(request.Name) == "" {
		return job{}, failure.New(failure.InvalidArgument, "name: missing; give the `referee` of the matches' config")
	}
	a.node.Local.Referees.Asked(id, a.node.Now())
	if a.node.Studio.Referees[id] != nil {
		return job{}, nil
	}
	userID := uuid.Must(uuid.NewV4()).String()
	for _, m := range a.node.Local.All() {
		if !strings.HasPrefix(id+"@", m.Config.Referee+"@") || !m.Summary.Read().WantsReferee {
			continue
		}
		if wanted := m.Config.RefereeID(); wanted != id {
			if a.node.Now().Sub(m.Began) > mismatchPatience {
				a.mismatches.Do(func() {
					a.node.Log.Warn("Douki has a match that waits for the referee %q, and a worker that is %q", wanted, id)
				})
			}
		} else if m.HireReferee(ctx, userID) {
			expiry := a.node.Now().Add(jobTokenLife).Unix()
			token, _, err := a.node.Nakama.AuthenticateTokenGenerate(userID, "referee", expiry, map[string]string{refereeVar: m.Key})
			return job{MatchID: m.Address().MatchID, Key: m.Key, Token: token}, err
		}
	}
	if !request.Replays || !a.appeals.Allow(id) {
		return job{}, nil
	}
	return a.offerReplay(ctx, id, userID), nil
}

// offerReplay gives no job after an error, so that an outage of the database stops no worker.
func (a *API) offerReplay(ctx context.Context, refereeID, userID string) (j job) {
	const timeout, tokenLife = time.Second, 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	if j.Key, err = a.node.Ladders.Store.TakeAppeal(ctx, refereeID, ladder.AppealLease); j.Key != "" {
		j.Replay, err = a.node.Store.Share(ctx, j.Key, "")
	}
	if j.Replay != "" {
		j.Token, _, err = a.node.Nakama.AuthenticateTokenGenerate(userID, "referee", a.node.Now().Add(tokenLife).Unix(), nil)
	}
	if err != nil {
		return job{}
	}
	return j
}
