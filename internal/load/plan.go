// Package load fills a server with bots and reports what they see. The bots speak to the
// sockets directly and decode only what they count, since they often share a machine with the server.
package load

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// parallelCalls is how many sign-ins, calls or joins are under way at once.
const parallelCalls = 16

// Plan says how many bots play, where and how. What they send follows from the label in Welcome:
// an op of 8 bytes each turn with lockstep, and a Move or a Steer each tick with a world.
type Plan struct {
	// Walls are those of the world's map, which the bots then walk round.
	Walls            *walls.Map
	Matches, Players int // Players is for each match.
	// Open makes a match for these users, and returns its id.
	Open func(ctx context.Context, members []*client.Client) (matchID string, err error)
	// RelayRate, if set, replaces Open: the bots send this many inputs a second through Nakama's relayed matches.
	RelayRate int
	// IdleTicks is how many ticks a bot lets pass after each one in which it acts.
	IdleTicks int
	// EventTicks, if set, is how often a walker sends an event.
	EventTicks int
	// Command, if set, names a declared command with an empty request, which a walker sends in one of CommandTicks ticks.
	// Only commands are then timed, until the World that follows the reply.
	Command      string
	CommandTicks int
	// Straggle makes every strict turn overdue: slot 1 answers at once, and the others over a turn late.
	// Only their inputs are timed.
	Straggle bool
	// WebSocket has the bots play on Douki's socket, as its clients do, wherever they would on Nakama's.
	// They then also send what those clients send unasked: a runner's pings and checksums, and the answers to probes.
	WebSocket bool
	UDP       bool
	// OpenSession, if set, has the bots play by WebTransport.
	OpenSession func(*wire.Ticket) (udp.Port, error)
	// Joined, if set, is called for each bot that enters its match, from any goroutine.
	Joined func()
}

// WantsDatagrams reports whether the bots ask for UDP or WebTransport.
func (p Plan) WantsDatagrams() bool { return p.UDP || p.OpenSession != nil }

// Users are the accounts of the bots on one server. Their device ids are numbered, so that a later
// run adds none to the database.
type Users struct {
	server  client.Server
	clients []*client.Client
}

// NewUsers takes an http or https URL with no closing slash, and Nakama's socket.server_key.
func NewUsers(address, serverKey string) *Users {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: parallelCalls}
	return &Users{server: client.Server{Addresses: []string{address}, Key: serverKey, HTTPClient: &http.Client{Transport: transport}}}
}

// SignIn returns the first count users, signing in those that are new. progress may be nil.
func (u *Users) SignIn(ctx context.Context, count int, progress func()) ([]*client.Client, error) {
	known := len(u.clients)
	added := make([]*client.Client, max(0, count-known))
	err := inParallel(ctx, len(added), parallelCalls, func(ctx context.Context, i int) (err error) {
		added[i], err = client.Authenticate(ctx, u.server, fmt.Sprintf("douki-bench-%06d", known+i))
		if err == nil && progress != nil {
			progress()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	u.clients = append(u.clients, added...)
	return u.clients[:count], nil
}

// Find opens matches with douki_find, under a tag that keeps real players out. It holds every
// member's seat before any joins, so that a lobby waits for them all, whatever its min_players.
func Find(config map[string]any) func(context.Context, []*client.Client) (string, error) {
	return func(ctx context.Context, members []*client.Client) (string, error) {
		text, err := json.Marshal(withTag(config, "douki_bench", rand.Text()))
		if err != nil {
			return "", err
		}
		found := make([]client.Ref, len(members))
		err = inParallel(ctx, len(members), parallelCalls, func(ctx context.Context, i int) (err error) {
			found[i], err = members[i].Find(ctx, string(text))
			return err
		})
		if err != nil {
			return "", err
		}
		for _, ref := range found {
			if ref != found[0] {
				return "", fmt.Errorf("a match with this config does not hold %d players; ask for fewer", len(members))
			}
		}
		return found[0].ID, nil
	}
}

func withTag(config map[string]any, name, value string) map[string]any {
	tags := map[string]any{}
	tagged := map[string]any{"tags": tags}
	for key, setting := range config {
		if given, ok := setting.(map[string]any); ok && strings.EqualFold(strings.TrimSpace(key), "tags") {
			maps.Copy(tags, given)
		} else {
			tagged[key] = setting
		}
	}
	tags[name] = value
	return tagged
}

// inParallel stops at the first error.
func inParallel(ctx context.Context, count, limit int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}
