package e2e

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/wire"
)

// playThrough has a new user give an op each turn until each stage in turn is reached, and then sees all of them come back, once and in order.
func playThrough(t *testing.T, server client.Server, stages ...func(*client.Match) bool) {
	t.Helper()
	user, err := client.Authenticate(soon(t), server, rand.Text())
	check(t, err)
	ref := create(t, user, `{"tick_rate": 30, "world": null, "lockstep": {"late_turns": 600, "kick_turns": 600}}`)
	w := &udpWitness{Match: join(t, user, ref, client.JoinOptions{NoReconnect: true})}
	var sent []string
	step := func() {
		turns := len(w.turns)
		w.watch(t, func() bool { return len(w.turns) > turns })
		sent = append(sent, strconv.Itoa(len(sent)))
		check(t, w.Send(&wire.Input{Turn: uint32(turns) + 3, Ops: [][]byte{[]byte(sent[len(sent)-1])}}))
	}
	for i, reached := range stages {
		eventually(t, "play reaches stage "+strconv.Itoa(i+1), func() bool { step(); return reached(w.Match) })
	}
	step()
	if w.watch(t, func() bool { return len(w.ops) >= len(sent) }); !slices.Equal(w.ops, sent) {
		t.Errorf("%d inputs came back as %v", len(sent), w.ops)
	}
	check(t, w.Send(&wire.Result{Data: []byte("won")}))
	if end := await[*wire.End](t, w.Match); end.Reason != wire.EndFinished {
		t.Errorf("the match ended with %v", end)
	}
}

func onDoukiSocket(m *client.Match) bool  { return m.OnDoukiSocket() }
func offDoukiSocket(m *client.Match) bool { return !m.OnDoukiSocket() }

func TestDoukisSocketBehindATLSProxy(t *testing.T) {
	t.Parallel()
	for name, passes := range map[string]func(path string) bool{
		"that upgrades below /ws": func(path string) bool { return strings.HasPrefix(path, "/ws") },
		"that knows /ws and /v2":  func(path string) bool { return path == "/ws" || strings.HasPrefix(path, "/v2/") },
		"that upgrades only /ws":  func(path string) bool { return path == "/ws" },
	} {
		t.Run(name, func(t *testing.T) {
			node := sharedServer(t).URL()
			var refused atomic.Int32
			proxy := httptest.NewTLSServer(proxyTo(func(r *http.Request) string {
				if r.Header.Get("Upgrade") == "" || passes(r.URL.Path) {
					return node
				}
				refused.Add(1)
				return ""
			}))
			t.Cleanup(proxy.Close)
			settled := onDoukiSocket
			if strings.Contains(name, "only") {
				settled = func(m *client.Match) bool { return refused.Load() > 2 && offDoukiSocket(m) }
			}
			playThrough(t, client.Server{Addresses: []string{proxy.URL}, HTTPClient: proxy.Client()}, settled)
		})
	}
}

// The node has TLS of its own, and a balancer leads each second connection to a node that lacks the ticket.
func TestDoukisSocketFindsItsNodeAndSpeaksItsTLS(t *testing.T) {
	t.Parallel()
	other, port := sharedServer(t).URL(), devserver.FreePort()
	balancer := httptest.NewUnstartedServer(nil)
	home := "https://127.0.0.1:" + strconv.Itoa(port)
	toOther := proxyTo(func(*http.Request) string { return other })
	balancer.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDoukiSocket(r) {
			toOther.ServeHTTP(w, r)
		} else {
			proxyBy(balancer.Client().Transport, func(*http.Request) string { return home }).ServeHTTP(w, r)
		}
	})
	balancer.StartTLS()
	t.Cleanup(balancer.Close)

	key, err := x509.MarshalPKCS8PrivateKey(balancer.TLS.Certificates[0].PrivateKey)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	check(t, errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: balancer.Certificate().Raw}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))
	startServer(t, devserver.Options{
		Port: port, Env: map[string]string{"DOUKI_PUBLIC_URL": home},
		Flags: []string{"--socket.ssl_certificate", certFile, "--socket.ssl_private_key", keyFile},
	})
	playThrough(t, client.Server{Addresses: []string{balancer.URL}, HTTPClient: balancer.Client()}, onDoukiSocket)
}

func TestGoLosesNothingWhenDoukisSocketIsCut(t *testing.T) {
	t.Parallel()
	address, _ := startCuttingProxy(t)
	playThrough(t, client.Server{Addresses: []string{address}}, onDoukiSocket, offDoukiSocket, onDoukiSocket)
}

func TestTypeScriptLosesNothingWhenDoukisSocketIsCut(t *testing.T) {
	t.Parallel()
	address, port := startCuttingProxy(t)
	nodeOutput(t, startJob(t, nodeCommand(t, "test/e2e/main.ts", port, "sockets")))
	bundle := filepath.Join(t.TempDir(), "cuts.js")
	check(t, nodejs.Bundle(t.Context(), "test/e2e/cuts.ts", bundle, "--global-name=cuts"))
	inBrowser(t, "socket.mjs", sharedServer(t), address, bundle)
}

func TestCSharpLosesNothingWhenDoukisSocketIsCut(t *testing.T) {
	t.Parallel()
	address, _ := startCuttingProxy(t)
	finishCSharp(t, startCSharp(t, "CutSockets", address))
}
