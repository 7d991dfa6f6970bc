package endcall_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/internal/endcall"
)

func playersToken() (string, error) { return "token", nil }

func TestOnlyTheRPCsOwnRefusalOfAPlayerLetsCallsThrough(t *testing.T) {
	var toPlayers atomic.Value
	var calls atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := toPlayers.Load().([2]string)
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "hunter2") && r.Header.Get("Authorization") == "" {
			calls.Add(1)
			answer = [2]string{"0", ""}
		}
		w.Header().Set("Grpc-Status", answer[0])
		w.Header().Set("Grpc-Message", answer[1])
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	for _, c := range []struct {
		answers [][2]string
		want    string
		calls   int32
	}{
		{[][2]string{{"0", ""}, {"7", "no"}}, "accepted an ending from a player", 0},
		{[][2]string{{"5", "RPC function not found"}, {"0", ""}}, "accepted an ending from a player", 0},
		{[][2]string{{"16", "Auth token invalid"}}, `"on_end": Auth token invalid`, 0},
		{[][2]string{{"", ""}}, "no gRPC status", 0},
		{[][2]string{{"5", "RPC function not found"}, {"16", "not for players"}}, "", 1},
	} {
		rpc := endcall.NewRPC(server.URL, "hunter2", "on_end", playersToken)
		calls.Store(0)
		var err error
		for _, answer := range c.answers {
			toPlayers.Store(answer)
			err = rpc.Call(t.Context(), []byte("{}"))
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || calls.Load() != c.calls {
			t.Errorf("%v: got %v after %d calls", c.answers, err, calls.Load())
		}
	}
}
