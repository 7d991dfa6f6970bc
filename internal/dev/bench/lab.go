package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/load"
)

const (
	// A server has settled once it runs no match, and uses under quietCores for quietSpan.
	quietCores    = 0.05
	quietSpan     = 150 * time.Millisecond
	settleTimeout = time.Minute
)

// lab starts the servers when they are first needed. They differ only in the flood guard, which
// costs something as soon as it is registered.
type lab struct {
	progress       io.Writer
	built          devserver.Binaries
	baselines      string
	plain, guarded *server
	installed      *scripts
	scratch        []string
}

// server is a Nakama with Douki and the baselines.
type server struct {
	*devserver.Server
	users *load.Users
	drops dropCounter
}

func (l *lab) server(ctx context.Context, guarded bool) (_ *server, err error) {
	slot, hooks := &l.plain, ""
	if guarded {
		slot, hooks = &l.guarded, "flood_guard"
	}
	if *slot == nil {
		*slot, err = l.start(ctx, hooks)
	}
	return *slot, err
}

func (l *lab) colyseus(ctx context.Context) (_ *scripts, err error) {
	if l.installed == nil {
		l.installed, err = installScripts(ctx, "colyseus")
	}
	return l.installed, err
}

func (l *lab) build(ctx context.Context) (err error) {
	if l.baselines != "" {
		return nil
	}
	if l.built, err = devserver.Build(ctx, l.progress); err == nil {
		l.built.Plugin, err = devserver.BuildPlugin(ctx, "./internal/dev/bench/refereed")
	}
	if err == nil {
		l.baselines, err = devserver.BuildPlugin(ctx, "./internal/dev/bench/baseline")
	}
	return err
}

func (l *lab) start(ctx context.Context, hooks string) (_ *server, err error) {
	if err := l.build(ctx); err != nil {
		return nil, err
	}
	maps, err := os.MkdirTemp("", "douki-maps")
	if err != nil {
		return nil, err
	}
	l.scratch = append(l.scratch, maps) // A restart reads them again.
	if err := writeTown(maps); err != nil {
		return nil, err
	}
	s := new(server)
	s.Server, err = devserver.Start(ctx, devserver.Options{
		Name:    "nakama", // Nakama's default. Every message carries it, in the match id.
		Nakama:  l.built.Nakama,
		Plugins: []string{l.built.Plugin, l.baselines},
		Env:     map[string]string{"DOUKI_HOOKS": hooks, "DOUKI_MAPS": maps},
		Output:  &s.drops,
	})
	if err != nil {
		return nil, err
	}
	s.users = load.NewUsers(s.URL(), "")
	return s, nil
}

func (l *lab) close() {
	for _, s := range []*server{l.plain, l.guarded} {
		if s != nil {
			s.Kill() // Its data is about to be deleted.
			s.Stop()
		}
	}
	for _, folder := range l.scratch {
		_ = os.RemoveAll(folder)
	}
}

// dropCounter finds in Nakama's log the inputs that did not fit a match's queue. A bot cannot
// notice a dropped move that the next one replaced.
type dropCounter struct{ atomic.Int64 }

func (d *dropCounter) Write(log []byte) (int, error) {
	d.Add(int64(bytes.Count(log, []byte("dropping data message"))))
	return len(log), nil
}

// ask calls an RPC of the baseline plugin.
func ask[Answer any](ctx context.Context, s *server, rpc, payload string) (answer Answer, err error) {
	callers, err := s.users.SignIn(ctx, 1, nil)
	if err != nil {
		return answer, err
	}
	reply, err := callers[0].RPC(ctx, rpc, []byte(payload))
	if err == nil {
		err = json.Unmarshal(reply, &answer)
	}
	return answer, err
}

type listed struct {
	Key          string `json:"key"`
	NeedsReferee bool   `json:"needs_referee"`
	RefereeLag   int    `json:"referee_lag_turns"`
}

// checkReferees fails if any match goes unjudged, which would flatter the referees' cost.
func (s *server) checkReferees(ctx context.Context) error {
	const maxLagTurns = 60
	matches, err := s.admin(ctx, "list", "")
	for _, match := range matches {
		if match.NeedsReferee || match.RefereeLag > maxLagTurns {
			return fmt.Errorf("a referee is missing or behind: %+v", match)
		}
	}
	return err
}

// admin calls douki_admin, and returns the matches that it touched.
func (s *server) admin(ctx context.Context, action, key string) ([]listed, error) {
	payload := strings.NewReader(fmt.Sprintf(`{"action": %q, "key": %q}`, action, key))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL()+"/v2/rpc/douki_admin?unwrap&http_key=defaulthttpkey", payload)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	// A match may have ended by itself since it was listed.
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		return nil, fmt.Errorf("douki_admin answers %s with %s", action, response.Status)
	}
	var answer struct{ Matches []listed }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Matches, err
}

// settle ends the last crowd's matches and waits until their replays are written, so that the next
// side pays for none of it.
func (s *server) settle(ctx context.Context) error {
	matches, err := s.admin(ctx, "list", "")
	for i := 0; err == nil && i < len(matches); i++ {
		_, err = s.admin(ctx, "end", matches[i].Key)
	}
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(settleTimeout); time.Now().Before(deadline); {
		busy, err := ask[bool](ctx, s, "bench_busy", "")
		if err != nil {
			return err
		}
		used, err := s.watch(func() error { return pause(ctx, quietSpan) })
		if err != nil || !busy && used.server+used.postgres < quietCores {
			return err
		}
	}
	return errors.New("the server was still busy a minute after its bots had left")
}
