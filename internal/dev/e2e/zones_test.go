package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func goldNodes(t *testing.T) (first, second *devserver.Server) {
	example, err := filepath.Abs("../../../examples/gold")
	check(t, err)
	options := devserver.Options{Plugins: []string{example}, Env: map[string]string{"DOUKI_PRESETS": example + "/presets.yml"}}
	first = startServer(t, options)
	options.DatabaseURL = first.DatabaseURL()
	return first, startServer(t, options)
}

func enter(t *testing.T, user *client.Client, config string) *client.Match {
	t.Helper()
	ref, err := user.Find(t.Context(), config)
	check(t, err)
	return join(t, user, ref, client.JoinOptions{})
}

func nextPurse(t *testing.T, m *client.Match) uint32 {
	t.Helper()
	for {
		if update := await[*wire.World](t, m); len(update.PrivateState) > 0 {
			var hero generated.Hero
			check(t, hero.Decode(update.PrivateState))
			return hero.Gold
		}
	}
}

func TestZonesOnTwoNodes(t *testing.T) {
	t.Parallel()
	first, second := goldNodes(t)
	command := func(m *client.Match, name string) { check(t, m.Send(&wire.Command{Name: &name})) }
	ann, other := newUser(t, first.URL()), newUser(t, second.URL())

	mine, err := other.Find(t.Context(), `{"preset": "mine"}`)
	check(t, err)
	if _, err := other.Join(t.Context(), mine, client.JoinOptions{}); err == nil || !strings.Contains(err.Error(), "not_admitted: newcomers start") {
		t.Errorf("a newcomer to the mine got %v", err)
	}
	wantStatus(t, ann, "douki_find", `{"preset": "mine"}`, http.StatusConflict, second.URL())
	wantStatus(t, ann, "douki_create", `{"preset": "town"}`, http.StatusBadRequest, "douki_find")
	wantStatus(t, ann, "douki_find", `{"preset": "town", "tags": {"road": "town"}}`, http.StatusBadRequest, "tags")

	m := enter(t, ann, `{"preset": "town"}`)
	nextPurse(t, m)
	command(m, "Take")
	command(m, "Travel")
	if to := await[*wire.Travel](t, m); to.Key != mine.Key || nextPurse(t, m) != 11 || m.Welcome().Key != mine.Key {
		t.Fatalf("she went to %v", to)
	}

	// A second socket at the town is sent on to her character, and takes it over.
	again := enter(t, ann, `{"preset": "town"}`)
	if refusal := await[*wire.Refusal](t, m); refusal.Code != wire.Replaced || again.Welcome().Key != mine.Key {
		t.Fatalf("got %v", refusal)
	}
	nextPurse(t, again)
	command(again, "Drop")
	nextPurse(t, again)

	cli := buildCommandLine(t, first.URL())
	cli.expect(0, second.URL(), "match", "list", "--all")
	cli.server = second.URL()
	cli.expect(0, "no new matches", "match", "drain")
	if purse := nextPurse(t, again); purse != 10 {
		t.Errorf("after the drain she has %d", purse)
	}
	cli.expect(0, "51", "match", "post", mine.Key, "count")
	wantStatus(t, other, "douki_create", `{}`, http.StatusServiceUnavailable, "drained")
	cli.expect(0, "takes new", "match", "drain", "--undo")

	cli.expect(0, "erased", "match", "erase", ann.UserID())
	if refusal := await[*wire.Refusal](t, again); refusal.Code != wire.Removed || nextPurse(t, enter(t, ann, `{"preset": "town"}`)) != 10 {
		t.Errorf("an erased character got %v, or did not start afresh", refusal)
	}

	t.Run("a WorldView", func(t *testing.T) { walksIntoTheMine(t, newUser(t, first.URL())) })
	t.Run("TypeScript", func(t *testing.T) {
		node := startJob(t, nodeCommand(t, "test/e2e/traveller.ts", strconv.Itoa(second.Port())))
		if output := nodeOutput(t, node); !strings.Contains(output, "carried") {
			t.Error(output)
		}
	})
	t.Run("no match is overfilled", func(t *testing.T) { findTogether(t, first, second) })
	t.Run("a load balancer", func(t *testing.T) {
		// Calls go to one node, and sockets to the other.
		balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(map[bool]string{true: second.URL(), false: first.URL()}[r.In.URL.Path == "/ws"])
			r.SetURL(target)
		}})
		t.Cleanup(balancer.Close)
		await[*wire.World](t, enter(t, newUser(t, balancer.URL), `{"preset": "mmo", "tags": {"behind": "one"}}`))
	})
}

func findTogether(t *testing.T, nodes ...*devserver.Server) {
	var mu sync.Mutex
	var finding sync.WaitGroup
	seats := map[string]int{}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := fmt.Sprintf(`{"preset": "moba", "min_players": 4, "max_players": 4, "tags": {"t": %q}, "any_node": true}`, rand.Text())
	for i := range 24 {
		user := newUser(t, nodes[i%2].URL())
		finding.Go(func() {
			ref, err := user.Find(ctx, config)
			if err == nil {
				var m *client.Match
				if m, err = user.Join(ctx, ref, client.JoinOptions{}); err == nil {
					context.AfterFunc(ctx, m.Close)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if seats[ref.Key]++; err != nil {
				t.Error(err)
			}
		})
	}
	if finding.Wait(); len(seats) != 6 {
		t.Errorf("24 players took these seats: %v", seats)
	}
}

func TestAFullNodePlacesAMatchOnAnotherAndAPlainZoneGoesDownWithItsNode(t *testing.T) {
	t.Parallel()
	full := startServer(t, devserver.Options{Env: map[string]string{"DOUKI_NODE_MATCHES": "1"}})
	roomy := startServer(t, devserver.Options{DatabaseURL: full.DatabaseURL()})
	user := newUser(t, full.URL())
	first := enter(t, user, `{"preset": "mmo"}`)
	const hall = `{"preset": "mmo", "zone": "hall", "any_node": true}`
	eventually(t, "the other node has room", func() bool {
		_, err := user.Find(t.Context(), `{"preset": "fps", "any_node": true}`)
		return err == nil
	})
	before := enter(t, user, hall).Welcome().Key
	roomy.Kill()
	serverRPC(t, full, "douki_admin", fmt.Sprintf(`{"action": "end", "key": %q}`, first.Welcome().Key))
	eventually(t, "the zone is made afresh", func() bool {
		ref, err := user.Find(t.Context(), hall)
		return err == nil && ref.Key != before
	})
}
