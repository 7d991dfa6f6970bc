package e2e

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// consoleGet reads a page of Nakama's console API, signed in with local.yml's default account.
func consoleGet(t *testing.T, server *devserver.Server, path string) string {
	t.Helper()
	_, body := httpCall(t, http.MethodPost, server.ConsoleURL()+"/v2/console/authenticate", "", `{"username": "admin", "password": "password"}`)
	var session struct{ Token string }
	check(t, json.Unmarshal([]byte(body), &session))
	_, body = httpCall(t, http.MethodGet, server.ConsoleURL()+path, "Bearer "+session.Token, "")
	return body
}

// figure finds the number that follows a pattern in a text, or gives -1.
func figure(text, pattern string) float64 {
	found := regexp.MustCompile(`(?m)` + pattern + `(\S+)`).FindStringSubmatch(text)
	if found == nil {
		return -1
	}
	value, _ := strconv.ParseFloat(found[1], 64)
	return value
}

func TestMetricsTellOfAMatchAndNothingTellsItsSecrets(t *testing.T) {
	const seed = "3141592653"
	server := startServer(t, devserver.Options{DatabaseURL: sharedServer(t).DatabaseURL(), Metrics: true, Flags: []string{"--metrics.reporting_freq_sec", "1"}})
	user := newUser(t, server.URL())
	ref := create(t, user, `{"preset": "moba", "durable": true, "seed": `+seed+`, "lockstep": {"late_turns": 600, "kick_turns": 600}}`)
	a, b := join(t, user, ref, client.JoinOptions{UDP: true}), join(t, newUser(t, server.URL()), ref, client.JoinOptions{})
	awaitTurn(t, a, 3)
	check(t, errors.Join(a.Send(&wire.Input{Turn: 1}), a.Send(&wire.Input{Turn: 1 << 30}),
		a.Send(&wire.Checksum{Turn: 1, Value: 1}), b.Send(&wire.Checksum{Turn: 1, Value: 2})))

	var metrics string
	for name, want := range map[string]float64{
		"matches": 1, "players": 2, "udp_sessions": 1, "inputs": 2, "late_inputs": 1, "refused_inputs": 1, "desyncs": 1,
	} {
		eventually(t, fmt.Sprint(name, " is ", want), func() bool {
			_, metrics = httpCall(t, http.MethodGet, server.MetricsURL(), "", "")
			return figure(metrics, `^\w*douki_`+name+`\{.*\} `) == want
		})
	}
	for _, name := range []string{"tick_time", "commit_time"} {
		if figure(metrics, `^\w*douki_`+name+`_count\{.*\} `) < 1 {
			t.Errorf("no %s in the metrics", name)
		}
		for _, quantile := range []string{"0.5", "0.99"} { // As docs/grafana.json asks for them.
			if !strings.Contains(metrics, `nakama_custom_douki_`+name+`{node_name="`) || figure(metrics, `^\w*douki_`+name+`\{.*quantile="`+quantile+`"\} `) < 0 {
				t.Errorf("the dashboard would not find the quantile %s of %s", quantile, name)
			}
		}
	}

	state := consoleGet(t, server, "/v2/console/match/"+ref.ID+"/state")
	_, inspected := serverRPC(t, server, "douki_admin", `{"action": "inspect", "key": "`+ref.Key+`"}`)
	check(t, errors.Join(a.Send(&wire.Result{}), b.Send(&wire.Result{})))
	secret := await[*wire.End](t, b).Secret
	for place, text := range map[string]string{"the console": state, "douki_admin": inspected, "the log": server.Log(), "the label": a.Welcome().Label} {
		if !strings.Contains(text, ref.Key) {
			t.Errorf("%s does not name the match: %s", place, text)
		}
		for _, hidden := range []string{seed, hex.EncodeToString(secret), base64.StdEncoding.EncodeToString(secret), fmt.Sprintf("%d", secret)} {
			if strings.Contains(text+metrics, hidden) {
				t.Errorf("%s or the metrics show %s", place, hidden)
			}
		}
	}
}

func TestTheOperatorListsInspectsAndEndsMatchesAndRemovesAPlayer(t *testing.T) {
	server := sharedServer(t)
	douki := buildCommandLine(t, server.URL())
	host, pest := newUser(t, server.URL()), newUser(t, server.URL())
	ref := create(t, host, `{"world": null, "durable": true, "min_players": 2}`)
	kept, removed := join(t, host, ref, client.JoinOptions{}), join(t, pest, ref, client.JoinOptions{})
	awaitTurn(t, kept, 1)

	wantStatus(t, host, "douki_admin", `{"action": "list"}`, http.StatusForbidden, "server")
	douki.expect(0, ref.Key+"  running        2", "match", "list")
	douki.expect(0, `"key":"`+ref.Key, "match", "list", "--json")
	douki.expect(0, pest.UserID(), "match", "inspect", ref.Key)
	douki.expect(2, "--server", "match", "list", "--server", server.ConsoleURL())
	douki.expect(2, "no match", "match", "inspect", strings.Repeat("0", len(ref.Key)))
	douki.expect(2, "not in the match", "match", "remove", ref.Key, "nobody")

	douki.expect(0, "Removed", "match", "remove", ref.Key, pest.UserID())
	if refusal := await[*wire.Refusal](t, removed); refusal.Code != wire.Removed {
		t.Errorf("the removed player got %v", refusal)
	}
	if _, err := pest.Join(soon(t), ref, client.JoinOptions{}); !strings.Contains(fmt.Sprint(err), wire.Removed) {
		t.Errorf("joining again gave %v", err)
	}

	douki.expect(0, "Ended", "match", "end", ref.Key)
	if end := await[*wire.End](t, kept); end.Reason != wire.EndShutdown || len(end.Secret) == 0 {
		t.Errorf("got %v", end)
	}
	douki.expect(0, "Ratings that changed: 0", "match", "void", ref.Key)
}

func TestAThousandMatchesLeaveNothingBehind(t *testing.T) {
	// Nakama's label index keeps its largest batch, at hundreds of objects a label, which would hide any leak.
	// Held still, it keeps one id for each match. The slack is less than one more object for each.
	const players, matches, slackGoroutines, slackObjects = 10, 1000, 5, 900
	// So would the endings that a node holds against a failover. With this little memory it keeps a few, once they are this old.
	const held = 11 * time.Second
	server := startServer(t, devserver.Options{
		DatabaseURL: sharedServer(t).DatabaseURL(), Flags: []string{"--match.label_update_interval_ms", "3600000"}, Env: map[string]string{"DOUKI_NODE_LOG_MB": "1"},
	})
	users := make([]*client.Client, players)
	for i := range users {
		users[i] = newUser(t, server.URL())
	}
	profile := func(name string) string {
		_, body := httpCall(t, http.MethodGet, server.ConsoleURL()+"/debug/pprof/"+name, "Basic "+base64.StdEncoding.EncodeToString([]byte("admin:password")), "")
		return body
	}
	measure := func() (goroutines, objects float64) {
		http.DefaultClient.CloseIdleConnections()
		return figure(profile("goroutine?debug=1"), "^goroutine profile: total "), figure(profile("heap?gc=1&debug=1"), "^# HeapObjects = ")
	}
	play := func(count int) {
		var all errgroup.Group
		for i, user := range users {
			all.Go(func() (err error) {
				for range count / players {
					config := fmt.Sprintf(`{"tick_rate": 60, "max_players": 1, "durable": %v}`, i%2 == 0)
					err = errors.Join(err, playToTheEnd(soon(t), user, config, client.JoinOptions{UDP: i%3 == 0}))
				}
				return err
			})
		}
		check(t, all.Wait())
		eventually(t, "every match has stopped", func() bool {
			_, listing := serverRPC(t, server, "douki_admin", `{"action": "list"}`)
			return listing == `{"matches":[]}`
		})
	}

	play(100) // Pools and caches fill once.
	time.Sleep(held)
	goroutines, objects := measure()
	play(matches)
	var nowGoroutines, nowObjects float64
	defer func() {
		t.Logf("%v goroutines and %v objects, from %v and %v", nowGoroutines, nowObjects, goroutines, objects)
	}()
	eventually(t, "goroutines and heap objects are back", func() bool {
		nowGoroutines, nowObjects = measure()
		return goroutines > 0 && nowGoroutines <= goroutines+slackGoroutines && nowObjects <= objects+matches+slackObjects
	})
}

func playToTheEnd(ctx context.Context, user *client.Client, config string, options client.JoinOptions) error {
	ref, err := user.Find(ctx, config)
	if err != nil {
		return err
	}
	match, err := user.Join(ctx, ref, options)
	if err != nil {
		return err
	}
	defer match.Close()
	if _, err := client.Await[*wire.Turn](ctx, match); err != nil {
		return err
	}
	if err := match.Send(&wire.Result{}); err != nil {
		return err
	}
	_, err = client.Await[*wire.End](ctx, match)
	return err
}
