package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
)

const (
	// A listing shows so many failing end calls, if the database answers in time.
	maxListedCalls   = 20
	listCallsTimeout = time.Second
)

// adminRequest is one to douki_admin, or a match's signal.
type adminRequest struct {
	cluster.Order
	Cursor   string `json:"cursor"`
	AllNodes bool   `json:"all_nodes"`
	Preset   string `json:"preset"`
	ID       string `json:"id"`
	Search   string `json:"search"`
	Node     string `json:"node"`
	encoded
}

func decodeAdmin(c Call) (request adminRequest, err error) {
	err = c.decode(&request)
	request.UserID, request.Zone = strings.ToLower(strings.TrimSpace(request.UserID)), parser.Fold(request.Zone)
	return request, err
}

type adminAnswer struct {
	Matches        []cluster.Description `json:"matches"`
	FailingCalls   *failingCalls         `json:"failing_end_calls,omitempty"`
	FailingEffects *failingCalls         `json:"failing_effects,omitempty"`
	Sleeping       *sleepers             `json:"sleeping_zones,omitempty"`
	Character      *cluster.Whereabouts  `json:"character,omitempty"`
	Erased         *erased               `json:"erased,omitempty"`
	Voided         *voided               `json:"voided,omitempty"`
	Desyncs        []desync              `json:"desyncs,omitempty"`
	Overview       *overview             `json:"overview,omitempty"`
	Picture        *host.Picture         `json:"picture,omitempty"`
	Decoded        *decoded              `json:"decoded,omitempty"`
	Clips          []store.Clip          `json:"clips,omitzero"`
	Reply          []byte                `json:"reply,omitempty"`
	Draining       bool                  `json:"draining,omitempty"`
	// Unheard are the other nodes that did not answer.
	Unheard []string `json:"unheard,omitempty"`
}

type failingCalls struct {
	Count int          `json:"count"`
	Worst []store.Call `json:"worst"`
}

type erased struct {
	Matches int `json:"matches"`
	// Running is 0, since an erasure that has not reached every match is an error.
	Running int `json:"running"`
}

// admin is douki_admin. It answers with the matches that the action touched, as they stand after it.
func (a *API) admin(ctx context.Context, c Call) (answer adminAnswer, err error) {
	answer.Matches = []cluster.Description{}
	request, err := decodeAdmin(c)
	if err := cmp.Or(c.requireServer("douki_admin"), err); err != nil {
		return answer, err
	}
	do := actions{a.node, a.Catalog}
	defer func() { do.log(c.Caller, request, err) }()
	switch request.Action {
	case cluster.Inspect, cluster.Picture, cluster.End, cluster.Remove, cluster.Post:
		return do.command(ctx, request.Order)
	case "list":
		return do.list(ctx, request.AllNodes)
	case "overview":
		answer.Overview, err = do.overview(ctx, request.Search)
		return answer, err
	case "decode":
		answer.Decoded, err = do.decode(request)
		return answer, err
	case "ban", "unban":
		return answer, do.setBanned(ctx, request.UserID, request.Action == "ban")
	case "revoke":
		return answer, do.revoke(ctx, request.Key)
	case "desyncs":
		answer.Desyncs, err = do.desyncs(ctx, request)
		return answer, err
	case "clips":
		answer.Clips, err = do.clips(ctx, request.Key)
		return answer, err
	case "void":
		answer.Voided, err = do.void(ctx, request.Key)
		return answer, err
	case "drain", "undrain":
		if err := cluster.FleetOf(a.node).SetDraining(ctx, request.Node, request.Action == "drain"); err != nil {
			return answer, err
		}
		return do.list(ctx, false)
	case "erase":
		answer.Erased, err = do.erase(ctx, request.UserID)
		return answer, err
	case "character", "move":
		answer.Character, err = do.character(ctx, request)
		return answer, err
	case "mail":
		return answer, a.Mail(ctx, request.ID, game.Mail{UserID: request.UserID, Zone: request.Zone, Data: request.Data})
	case "delete_zone":
		return answer, a.node.Zones.Delete(ctx, request.Zone)
	}
	return answer, failure.New(failure.InvalidArgument, `action: %.40q is not an action; `+
		`use "list", "overview", "inspect", "picture", "decode", "end", "void", "remove", "ban", "unban", "revoke", "post", "desyncs", "clips", `+
		`"erase", "character", "move", "mail", "delete_zone", "drain" or "undrain"`, request.Action)
}

// actions are the operator's. They share none of the players' rates and queues.
type actions struct {
	node    *cluster.Node
	catalog store.Catalog
}

func (a actions) command(ctx context.Context, o cluster.Order) (answer adminAnswer, err error) {
	if o.Zone != "" {
		o.Key = ""
	} else if o.Key, err = (keyed{o.Key}).key(); err != nil {
		return answer, err
	}
	outcome, err := a.node.Command(ctx, o)
	answer = adminAnswer{Matches: []cluster.Description{outcome.Match}, Reply: outcome.Reply}
	if o.Action == cluster.Picture {
		answer = adminAnswer{Matches: []cluster.Description{}, Picture: outcome.Picture}
	}
	return answer, err
}

func (a actions) list(ctx context.Context, allNodes bool) (answer adminAnswer, err error) {
	answer.Draining = a.node.IsDraining()
	if answer.Matches, answer.Unheard, err = a.node.List(ctx, allNodes); err == nil {
		a.addStored(ctx, &answer)
	}
	return answer, err
}

func (a actions) erase(ctx context.Context, userID string) (*erased, error) {
	id, err := uuid.FromString(userID)
	if err != nil {
		return nil, failure.New(failure.InvalidArgument, "user_id: %.40q is not a user id; give that of the account which is to be erased", userID)
	}
	matches, err := a.node.Erase(ctx, id.String())
	return &erased{Matches: matches}, err
}

// Signal answers nk.matchSignal, which cannot fail, so a refusal is an object with `error`.
func (a *API) Signal(ctx context.Context, m *cluster.Match, data string) string {
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	answer, err := signal(ctx, m, data)
	if err != nil {
		answer = map[string]string{"error": err.Error()}
	}
	return config.Encode(answer)
}

func signal(ctx context.Context, m *cluster.Match, data string) (any, error) {
	request, err := decodeAdmin(Call{Payload: data})
	if err != nil {
		return nil, failure.New(failure.InvalidArgument, "unknown signal: %v", err)
	}
	switch request.Action {
	case cluster.Inspect, cluster.End, cluster.Remove:
		outcome, err := m.Obey(ctx, request.Order)
		return outcome.Match, err
	case cluster.Post:
		outcome, err := m.Obey(ctx, request.Order)
		return map[string][]byte{"reply": outcome.Reply}, err
	case "replay":
		first, err := firstTurnOf(request.Cursor)
		if err != nil {
			return nil, err
		}
		turns, err := m.ReadTurns(ctx, first, store.PageBytes)
		if err != nil {
			return nil, err
		}
		return encodePage(livePage(turns))
	}
	return nil, failure.New(failure.InvalidArgument,
		`unknown signal: %.40q is not an action; use "inspect", "replay", "post", "end" or "remove"`, request.Action)
}
