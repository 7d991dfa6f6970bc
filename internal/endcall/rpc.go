package endcall

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/heroiclabs/nakama-common/api"
	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
)

// errTrustsPlayers is why an RPC's calls are held.
var errTrustsPlayers = errors.New("it accepted an ending from a player, so anyone could report any result. " +
	"Make it fail when its context has a user id. The end calls are held until a node starts with that")

// RPC calls one of any runtime through this node's own API, which is the only way that a Go plugin can.
// It goes by gRPC, since Nakama's HTTP server cuts off the answer of a slow RPC that goes on to succeed.
type RPC struct {
	client           *http.Client
	url, httpKey, id string
	playersToken     func() (string, error)

	checking *semaphore.Weighted
	checked  bool
	verdict  error
}

// NewRPC takes the URL of Nakama's gRPC port, and a way to make a player's session.
func NewRPC(address, httpKey, id string, playersToken func() (string, error)) *RPC {
	// The certificate is for the server's public name, and this connection never leaves the machine.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(true)
	return &RPC{
		client: &http.Client{Transport: transport}, url: address + "/nakama.api.Nakama/RpcFunc", httpKey: httpKey, id: id,
		playersToken: playersToken, checking: semaphore.NewWeighted(1),
	}
}

// Call is a Target. It calls nothing that fails Check.
func (r *RPC) Call(ctx context.Context, payload []byte) error {
	if err := r.Check(ctx); err != nil {
		return err
	}
	return r.named(r.send(ctx, &api.Rpc{Id: r.id, Payload: string(payload), HttpKey: r.httpKey}, ""))
}

// Check fails unless the RPC refuses players. It asks until it has had an answer from the RPC itself.
func (r *RPC) Check(ctx context.Context) error {
	if err := r.checking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.checking.Release(1)
	if !r.checked {
		switch err := r.probe(ctx); {
		case err == nil:
			r.checked, r.verdict = true, errTrustsPlayers
		case isFromHandler(err):
			r.checked = true
		default:
			return r.named(err)
		}
	}
	return r.named(r.verdict)
}

// probe reports, as a player, a match that was cancelled before anyone came. An RPC that accepts it has nobody to reward.
func (r *RPC) probe(ctx context.Context) error {
	token, err := r.playersToken()
	if err != nil {
		return err
	}
	ending := game.Ending{
		Key: strings.Repeat("0", 32), Preset: "douki_probe", Origin: "server", Reason: wire.EndCancelled, Result: []byte{}, Tags: map[string]string{},
		Players: []game.Participant{}, Reports: []game.Report{}, Dissenters: []uint32{}, Absences: []game.Absence{}, Desyncs: []game.Desync{},
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.send(ctx, &api.Rpc{Id: r.id, Payload: config.Encode(ending)}, token)
}

func (r *RPC) named(err error) error {
	if err != nil {
		return fmt.Errorf("the RPC %q: %w", r.id, err)
	}
	return nil
}

// status is a gRPC answer other than OK.
type status struct{ code, message string }

func (s status) Error() string { return fmt.Sprintf("%.300s (gRPC code %s)", s.message, s.code) }

// isFromHandler tells an RPC's own error from Nakama's, which can have the same codes.
func isFromHandler(err error) bool {
	s, ok := errors.AsType[status](err)
	return ok && s.message != "RPC function not found" && s.message != "Auth token invalid"
}

// send makes a unary gRPC call, which is one POST. The gRPC library would be a dozen more modules that a plugin must pin to Nakama's.
func (r *RPC) send(ctx context.Context, call *api.Rpc, token string) error {
	message, err := proto.Marshal(call)
	if err != nil {
		return err
	}
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(frame))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return err
	}
	field := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	switch code := field("Grpc-Status"); code {
	case "0":
		return nil
	case "":
		return fmt.Errorf("HTTP %d, with no gRPC status", response.StatusCode)
	default:
		text, _ := url.PathUnescape(field("Grpc-Message")) // The code decides.
		return status{code, text}
	}
}
