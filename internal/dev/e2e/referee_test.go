package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// workers start a worker for toy.Referee in each language. A name may end in @ and a version. They give a function that ends it with no goodbye.
var workers = map[string]func(t *testing.T, server *devserver.Server, name string) (kill func()){
	"Go": func(t *testing.T, server *devserver.Server, name string) func() {
		ctx, kill := context.WithCancel(t.Context())
		worker := client.Worker{Server: client.Server{Addresses: []string{server.URL()}}, HTTPKey: "defaulthttpkey", NewReferee: newToyReferee}
		worker.Name, worker.Version, _ = strings.Cut(name, "@")
		go func() { _ = worker.Run(ctx) }()
		return kill
	},
	"CSharp": startCSharpWorker,
	"TypeScript": func(t *testing.T, server *devserver.Server, name string) func() {
		node := startScenario(t, server, "worker", name)
		return func() { check(t, node.cmd.Process.Signal(syscall.SIGKILL)); <-node.done }
	},
}

func newToyReferee(start *wire.Start, _ string) smooth.Referee { return toy.NewReferee(start, 0) }

// refereed is a 1v1 between a player on a runner, and one who says whatever the test likes.
type refereed struct {
	*toyTable
	ref     client.Ref
	user    *client.Client
	honest  *toyPlayer
	cheater *client.Match
	// caught is the last turn for which the cheater was named, and lied the last that they lied about.
	caught, lied atomic.Uint32
}

func newRefereed(t *testing.T, server *devserver.Server, name string) *refereed {
	r := &refereed{toyTable: &toyTable{t: t, began: time.Now()}, user: newUser(t, server.URL())}
	name, version, _ := strings.Cut(name, "@")
	const config = `{"preset": "moba", "tick_rate": 30, "max_players": 2, "referee": %q, "version": %q, "lockstep": {"snapshot_turns": 30}}`
	r.ref = create(t, r.user, fmt.Sprintf(config, name, version))
	r.honest = r.seat(join(t, r.user, r.ref, client.JoinOptions{}), client.RunnerOptions{})
	r.cheater = join(t, newUser(t, server.URL()), r.ref, client.JoinOptions{})
	go r.cheat()
	return r
}

func (r *refereed) cheat() {
	lie := func(turn uint32) client.Snapshot { return client.Snapshot{Turn: turn, State: []byte("lies!")} }
	for event := range r.cheater.Events() {
		switch e := event.(type) {
		case *wire.Turn:
			_ = r.cheater.Send(&wire.Checksum{Turn: e.Turn, Value: 666})
			if r.lied.Store(e.Turn); e.Turn%30 == 0 {
				_ = r.cheater.Vouch(lie(e.Turn))
				_ = r.cheater.Upload(context.Background(), lie(e.Turn))
				_ = r.cheater.Send(&wire.Result{Data: []byte("I won")})
			}
		case *wire.Desync:
			r.caught.Store(e.Turn)
			_ = r.cheater.Send(&wire.Resync{SelfLimited: true})
		}
	}
}

func (r *refereed) playUntilTheCheaterIsCaught() {
	r.t.Helper()
	from := r.lied.Load()
	r.playUntil("the cheater is caught", func() bool { return r.caught.Load() > from })
}

func (r *refereed) wantTheTrueResult() {
	t := r.t
	t.Helper()
	r.idle = true
	dropped := -1
	r.playUntil("the match ends", func() bool {
		// This table may have had no frame for seconds, and then its op can expire.
		if r.honest.end == nil && r.honest.dropped > dropped {
			dropped = r.honest.dropped
			check(t, r.honest.Queue([]byte(toy.Finish)))
		}
		return r.honest.end != nil
	})
	recording, err := r.user.Recording(soon(t), r.ref.Key, "")
	check(t, err)
	result, _, err := recording.Judge(newToyReferee)
	if end := r.honest.end; err != nil || end.Reason != wire.EndFinished || !bytes.Equal(end.Result, result) {
		t.Errorf("got %v, where the replay gives %v, %v", end, result, err)
	}
	for _, desync := range r.honest.desyncs {
		if len(desync.Slots) != 1 || desync.Slots[0] != r.cheater.Welcome().Slot {
			t.Errorf("got %v", desync)
		}
	}
	if len(r.honest.snapshots) > 0 {
		t.Errorf("the honest player was repaired %d times", len(r.honest.snapshots))
	}
}

func TestAnHonestPlayerGetsTheTrueResultWhateverTheOpponentSays(t *testing.T) {
	t.Parallel()
	for language, startWorker := range workers {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			server, name := sharedServer(t), strings.ToLower(rand.Text())+"@1.4"
			kill := startWorker(t, server, name)
			stays, leaves, poisoned := newRefereed(t, server, name), newRefereed(t, server, name), newRefereed(t, server, name)
			check(t, poisoned.honest.Queue([]byte(toy.Poison)))
			poisoned.playOn(10)
			stays.playUntilTheCheaterIsCaught()
			stays.playOn(40)
			eventually(t, "the inspector lists the worker", func() bool {
				_, overview := serverRPC(t, server, "douki_admin", `{"action": "overview"}`)
				return regexp.MustCompile(`"id":"` + regexp.QuoteMeta(name) + `","matches":[1-3]`).MatchString(overview)
			})

			t.Log("the worker dies, and play goes on until another takes over")
			kill()
			leaves.playOn(40)
			startWorker(t, server, name)
			leaves.playUntilTheCheaterIsCaught()
			leaves.cheater.Close()
			leaves.wantTheTrueResult()
			stays.wantTheTrueResult()
		})
	}
}

func TestAWorkerIsGivenOnlyMatchesOfItsVersion(t *testing.T) {
	t.Parallel()
	server, name := sharedServer(t), strings.ToLower(rand.Text())
	user, keys := newUser(t, server.URL()), map[string]string{}
	for _, version := range []string{"", "v1", "v2"} {
		keys[version] = create(t, user, fmt.Sprintf(`{"preset": "moba", "referee": %q, "version": %q}`, name, version)).Key
	}
	ask := func(version string) string {
		_, answer := serverRPC(t, server, "douki_referee", fmt.Sprintf(`{"name": %q, "version": %q}`, name, version))
		return answer
	}
	for _, version := range []string{" V2 ", "", "v1"} {
		var given string
		eventually(t, "there is a job", func() bool { given = ask(version); return given != "{}" })
		if !strings.Contains(given, keys[strings.ToLower(strings.TrimSpace(version))]) {
			t.Errorf("version %q was given %s, of %v", version, given, keys)
		}
		if second, other := ask(version), ask("v3"); second != "{}" || other != "{}" {
			t.Errorf("after version %q, there were also %s and %s", version, second, other)
		}
	}
}

func TestAWorkerWithAWrongKeySaysSo(t *testing.T) {
	t.Parallel()
	worker := client.Worker{Server: client.Server{Addresses: []string{sharedServer(t).URL()}}, HTTPKey: "wrong", Name: "toy", NewReferee: newToyReferee}
	if err := worker.Run(soon(t)); !strings.Contains(fmt.Sprint(err), "HTTP key") {
		t.Errorf("got %v", err)
	}
}
