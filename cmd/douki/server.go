package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/douki/douki/internal/nakama"
)

const defaultHTTPKey = "defaulthttpkey"

// serverFlags are embedded by every command that talks to Nakama.
type serverFlags struct {
	Server  string `env:"DOUKI_SERVER" default:"http://127.0.0.1:7350" placeholder:"URL" help:"Nakama's API address; ${default} if not given."`
	HTTPKey string `env:"DOUKI_HTTP_KEY" name:"http-key" placeholder:"KEY" help:"Nakama's runtime.http_key; Nakama's default if not given."`
	Token   string `env:"DOUKI_TOKEN" placeholder:"TOKEN" help:"A player's session token, to call as that player and not with the HTTP key."`
}

// node is the server. A redirect would turn a POST into a GET, and take the credential somewhere that nobody named.
func (s serverFlags) node() (*nakama.Nodes, error) {
	caller := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	node, err := nakama.NewNodes([]string{s.Server}, caller, nil)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return node, nil
}

func (s serverFlags) address() (string, error) {
	node, err := s.node()
	if err != nil {
		return "", err
	}
	return node.Addresses()[0], nil
}

// call runs an RPC with a request in JSON, and returns the answer's JSON.
func (s serverFlags) call(ctx context.Context, rpc string, request any) ([]byte, error) {
	node, err := s.node()
	if err != nil {
		return nil, err
	}
	payload, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	authorization, source := s.credential()
	answer, err := node.Call(ctx, authorization, nakama.RPC(rpc, payload, nakama.Once))
	if refused, ok := errors.AsType[*nakama.HTTPError](err); ok {
		return nil, explain(refused, source)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from %s: %w", node.Addresses()[0], failed.Err)
	}
	return answer, err
}

// credential also says where it came from.
func (s serverFlags) credential() (authorization, source string) {
	if token := strings.Fields(s.Token); len(token) > 0 {
		return "Bearer " + token[len(token)-1], "--token or DOUKI_TOKEN" // It is often pasted with its "Bearer".
	}
	return nakama.Basic(cmp.Or(strings.TrimSpace(s.HTTPKey), defaultHTTPKey)), "--http-key or DOUKI_HTTP_KEY"
}

func explain(refused *nakama.HTTPError, credential string) error {
	message := refused.Message
	switch {
	case refused.Code == 0:
		return fmt.Errorf("got HTTP %d %s, and not from Nakama's API; check --server", refused.Status, http.StatusText(refused.Status))
	case refused.Status == http.StatusUnauthorized:
		message += "; check " + credential
	case message == "RPC function not found":
		message += "; is Douki loaded on this server?"
	case message == http.StatusText(http.StatusNotFound):
		message += "; is --server the API's address, and not the console's?"
	}
	return fmt.Errorf("the server refuses (HTTP %d): %.500s", refused.Status, message)
}
