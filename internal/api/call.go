package api

import (
	"encoding/json"
	"strings"

	"github.com/douki/douki/internal/failure"
)

// Caller is the session behind an RPC or a join. Its UserID is "" when the server itself calls, with the HTTP key.
type Caller struct {
	UserID string
	Vars   map[string]string
	// Operator says who calls from the inspector, for the log.
	Operator string
}

func (c Caller) requireServer(what string) error {
	if c.UserID != "" {
		return failure.New(failure.PermissionDenied, "%s is for the server alone; call it with the HTTP key", what)
	}
	return nil
}

// Call is one RPC.
type Call struct {
	Caller
	Payload string
}

// maxRequestBytes bounds the payloads that are not configs.
const maxRequestBytes = 8192

func (c Call) decode(request any) error {
	if len(c.Payload) > maxRequestBytes {
		return failure.New(failure.InvalidArgument, "the payload has %d bytes; the limit is %d", len(c.Payload), maxRequestBytes)
	}
	text := strings.TrimSpace(strings.TrimPrefix(c.Payload, "\uFEFF"))
	if text == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(text), request); err != nil {
		return failure.New(failure.InvalidArgument, "the payload is not the JSON object that this call takes: %v", err)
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
		return "", failure.New(failure.InvalidArgument, "key: missing; give the key of a match, as in its label or Welcome")
	}
	return key, nil
}

// decodeKeyed decodes a request that names a match, and returns the key.
func (c Call) decodeKeyed(request interface{ key() (string, error) }) (string, error) {
	if err := c.decode(request); err != nil {
		return "", err
	}
	return request.key()
}
