package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultHTTPKey = "defaulthttpkey"
	callTimeout    = 30 * time.Second
	maxAnswerBytes = 64 << 20
)

// serverFlags are embedded by every command that talks to Nakama.
type serverFlags struct {
	Server  string `env:"DOUKI_SERVER" default:"http://127.0.0.1:7350" placeholder:"URL" help:"Nakama's API address; ${default} if not given."`
	HTTPKey string `env:"DOUKI_HTTP_KEY" name:"http-key" placeholder:"KEY" help:"Nakama's runtime.http_key; Nakama's default if not given."`
	Token   string `env:"DOUKI_TOKEN" placeholder:"TOKEN" help:"A player's session token, to call as that player and not with the HTTP key."`
}

// address is the server's URL with no closing slash. A bare host:port means http.
func (s serverFlags) address() (string, error) {
	given := strings.TrimSpace(s.Server)
	for _, candidate := range []string{given, "http://" + given} {
		u, err := url.Parse(candidate)
		if err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && strings.Count(candidate, "://") == 1 {
			return strings.TrimRight(u.Scheme+"://"+u.Host+u.EscapedPath(), "/"), nil
		}
	}
	return "", fmt.Errorf("--server: %q is not an address; give one like http://host:7350", s.Server)
}

// call runs an RPC with a request in JSON, and returns the answer's JSON.
func (s serverFlags) call(ctx context.Context, rpc string, request any) ([]byte, error) {
	address, err := s.address()
	if err != nil {
		return nil, err
	}
	payload, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/v2/rpc/"+rpc+"?unwrap", bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	credential := s.authorize(post)

	// A redirect would turn the POST into a GET, and take the credential somewhere that nobody named.
	caller := http.Client{Timeout: callTimeout, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	response, err := caller.Do(post)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", address, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, refusal(response, answer, credential)
	case err != nil:
		return nil, fmt.Errorf("reading the answer from %s: %w", address, err)
	case len(answer) > maxAnswerBytes:
		return nil, fmt.Errorf("the answer from %s is over %d bytes", address, maxAnswerBytes)
	}
	return answer, nil
}

// authorize puts the credential in a header, which is not logged as a URL is, and says where it came from.
func (s serverFlags) authorize(request *http.Request) (source string) {
	if token := strings.Fields(s.Token); len(token) > 0 {
		request.Header.Set("Authorization", "Bearer "+token[len(token)-1]) // It is often pasted with its "Bearer".
		return "--token or DOUKI_TOKEN"
	}
	request.SetBasicAuth(cmp.Or(strings.TrimSpace(s.HTTPKey), defaultHTTPKey), "")
	return "--http-key or DOUKI_HTTP_KEY"
}

func refusal(response *http.Response, answer []byte, credential string) error {
	var body struct{ Message string }
	if json.Unmarshal(answer, &body) != nil || body.Message == "" {
		return fmt.Errorf("got HTTP %s, and not from Nakama's API; check --server", response.Status)
	}
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		body.Message += "; check " + credential
	case body.Message == "RPC function not found":
		body.Message += "; is Douki loaded on this server?"
	case body.Message == http.StatusText(http.StatusNotFound):
		body.Message += "; is --server the API's address, and not the console's?"
	}
	return fmt.Errorf("the server refuses (HTTP %d): %.500s", response.StatusCode, body.Message)
}
