package match

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/heroiclabs/nakama-common/runtime"
)

// status is a gRPC code, which Nakama also turns into the HTTP status beside it.
type status int

const (
	invalidArgument    status = 3  // 400
	notFound           status = 5  // 404
	alreadyExists      status = 6  // 409
	permissionDenied   status = 7  // 403
	resourceExhausted  status = 8  // 429
	failedPrecondition status = 9  // 400
	internal           status = 13 // 500
	unavailable        status = 14 // 503
)

func failure(code status, format string, args ...any) error {
	return runtime.NewError(fmt.Sprintf(format, args...), int(code))
}

// call is one RPC. Its userID is "" when the server itself calls, with the HTTP key.
type call struct {
	userID  string
	payload string
}

type rpcFunc = func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, string) (string, error)

// rpc gives Nakama's signature to a function whose answer goes out as JSON.
func rpc[Answer any](answer func(context.Context, call) (Answer, error)) rpcFunc {
	return func(ctx context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, payload string) (_ string, err error) {
		defer recoverInto(&err, logger)
		if isRefereeSession(ctx) {
			return "", failure(permissionDenied, "a referee's session can only join its match")
		}
		userID, _ := ctx.Value(runtime.RUNTIME_CTX_USER_ID).(string)
		value, err := answer(ctx, call{userID, payload})
		if err != nil {
			return "", err
		}
		data, err := json.Marshal(value)
		return string(data), err
	}
}

// maxRequestBytes bounds the payloads that are not configs.
const maxRequestBytes = 8192

func (c call) decode(request any) error {
	if len(c.payload) > maxRequestBytes {
		return failure(invalidArgument, "the payload has %d bytes; the limit is %d", len(c.payload), maxRequestBytes)
	}
	text := strings.TrimSpace(strings.TrimPrefix(c.payload, "\uFEFF"))
	if text == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(text), request); err != nil {
		return failure(invalidArgument, "the payload is not the JSON object that this call takes: %v", err)
	}
	return nil
}

// keyed is the part of a request that names a match.
type keyed struct {
	Key string `json:"key"`
}

func (k keyed) key() (string, error) {
	key := strings.ToLower(strings.TrimSpace(k.Key))
	if key == "" {
		return "", failure(invalidArgument, "key: missing; give the key of a match, as in its label or Welcome")
	}
	return key, nil
}

// One user's calls that each cost a query, such as resumes and replay pages. The burst covers the longest replay.
const (
	lookupsPerSecond = 10
	lookupBurst      = 300
)

// lookUp decodes a request that names a match, charges it to its caller, and returns the key.
func (n *Node) lookUp(c call, request interface{ key() (string, error) }) (string, error) {
	if err := cmp.Or(c.decode(request), n.charge(c)); err != nil {
		return "", err
	}
	return request.key()
}

func (n *Node) charge(c call) error {
	if c.userID != "" && !n.lookups.Allow(c.userID) {
		return failure(resourceExhausted, "more than %d resumes, replay pages and listings a second; slow down", lookupsPerSecond)
	}
	return nil
}

func (c call) requireServer(what string) error {
	if c.userID != "" {
		return failure(permissionDenied, "%s is for the server alone; call it with the HTTP key", what)
	}
	return nil
}

// address is how the RPCs name a match that can be joined.
type address struct {
	MatchID string `json:"match_id"`
	Key     string `json:"key"`
	// Address is where clients reach the match's node. Elsewhere says that this is not the node which answers.
	Address   string `json:"address,omitempty"`
	Elsewhere bool   `json:"elsewhere,omitempty"`
	node      string // Another node's id in the store.
}

func (m *instance) address() address {
	return address{MatchID: m.matchID, Key: m.key, Address: m.node.settings.PublicURL}
}
