package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const suspension = 3 * time.Minute

// TestADayOnAPhone is the package's first test, and finishes among its last, so that the others run while its phones are suspended.
func TestADayOnAPhone(t *testing.T) {
	plugin, err := devserver.BuildPlugin(t.Context(), "./internal/dev/e2e/testdata/worldgames")
	check(t, err)
	// With an address of its own, the server could be reached past the cells.
	server := startServer(t, devserver.Options{Plugins: []string{plugin}, Env: map[string]string{"DOUKI_PUBLIC_URL": ""}})
	lockstep := newWitness(t, server, `{"preset": "rts", "min_players": 4, "lockstep": {"stall_timeout_ms": 5000}}`)
	world := newWitness(t, server, `{"preset": "mmo", "game": "rollcall", "world": {"spawns": [[500, 500]]}}`)
	var inLockstep, inWorld []*phone
	for language, command := range phoneCommands(t) {
		inLockstep = append(inLockstep, newPhone(t, server, language+"-lockstep", command, lockstep.id))
		inWorld = append(inWorld, newPhone(t, server, language+"-world", command, world.id))
	}
	all := slices.Concat(inLockstep, inWorld)
	playOn := func(t *testing.T, after string) {
		for _, p := range all {
			w, before := lockstep, len(p.said("sent"))
			if slices.Contains(inWorld, p) {
				w = world
			}
			p.await(t, "it plays on after "+after, func() bool { return slices.ContainsFunc(p.said("sent")[before:], w.hasSeen) })
		}
	}
	playOn(t, "joining")

	// Those in lockstep are told that they pause. Those in the world lose their signal, and fall asleep with no warning.
	for _, p := range inLockstep {
		p.order(t, "pause")
	}
	lockstep.awaitTurns(t, 10)
	if left := lockstep.departures(); left > 0 {
		t.Fatalf("the match went on only when %d paused players had been removed", left)
	}
	for _, p := range inLockstep {
		p.signal(t, syscall.SIGSTOP)
	}
	for _, p := range inWorld {
		p.cell.setSignal(false)
		p.cell.reset()
		p.await(t, "it misses its signal", func() bool { return slices.Contains(p.said("status"), "reconnecting") })
		p.signal(t, syscall.SIGSTOP)
	}
	wakeAt := time.Now().Add(suspension)

	t.Parallel()
	t.Run("after the suspension", func(t *testing.T) {
		t.Parallel() // This goes to the back of the line.
		time.Sleep(time.Until(wakeAt))
		for _, p := range all {
			p.signal(t, syscall.SIGCONT)
			p.order(t, "resume")
			p.cell.setSignal(true)
		}
		playOn(t, "the suspension")

		for _, p := range all {
			p.cell.setSignal(false)
		}
		lockstep.awaitTurns(t, 10)
		var stale []string
		for _, p := range inLockstep {
			sent := p.said("sent")
			stale = append(stale, sent[len(sent)-1])
		}
		lockstep.awaitTurns(t, 60)
		for _, p := range all {
			p.cell.setSignal(true)
		}
		playOn(t, "the tunnel")
		if i := slices.IndexFunc(stale, lockstep.hasSeen); i >= 0 {
			t.Errorf("%s was given 6 s before the tunnel's end, and has been played", stale[i])
		}

		left := lockstep.departures() + world.departures()
		for _, p := range all {
			p.cell.handOver()
			p.order(t, "network")
		}
		playOn(t, "the handover")
		if lockstep.departures()+world.departures() != left {
			t.Error("the others have seen a player leave in the handover")
		}

		// An app that is killed can report nothing, so all that it sent has its outcome first.
		account := func() {
			for _, p := range all {
				p.order(t, "rest")
				p.await(t, "all that it sent has run or been reported", func() bool {
					return !slices.ContainsFunc(p.said("sent"), func(word string) bool {
						return !lockstep.hasSeen(word) && !world.hasSeen(word) && !slices.Contains(p.said("lost"), word)
					}) && len(p.said("given")) == len(p.said("ran"))+len(p.said("failed"))
				})
			}
		}
		account()
		for _, p := range all {
			p.killAndRestart(t)
		}
		playOn(t, "the kill")
		account()

		roll, err := world.Command(soon(t), nil)
		check(t, err)
		ran := strings.Fields(string(roll))
		for _, p := range inLockstep {
			if dropped := p.said("lost"); len(dropped) == 0 || slices.ContainsFunc(dropped, lockstep.hasSeen) {
				t.Errorf("%s: none of its dropped ops should have been played, and there should be some: %v", p.name, dropped)
			}
		}
		for _, p := range inWorld {
			missing := slices.DeleteFunc(p.said("ran"), func(word string) bool { return slices.Contains(ran, word) })
			if len(missing) > 0 || len(p.said("ran")) == 0 || len(p.said("lost")) == 0 {
				t.Errorf("%s: %d commands were answered, %v without running; %d events were lost", p.name, len(p.said("ran")), missing, len(p.said("lost")))
			}
		}
		for what, words := range map[string][]string{"op": lockstep.words(), "event": world.words(), "command": ran} {
			if slices.Sort(words); len(slices.Compact(slices.Clone(words))) != len(words) {
				t.Errorf("some %s has run twice: %v", what, words)
			}
		}
	})
}

// phoneCommands gives the same program in each language. testdata/phone/main.go says what it does.
func phoneCommands(t *testing.T) map[string]*exec.Cmd {
	binary := filepath.Join(t.TempDir(), "phone")
	mustRun(t, exec.Command("go", "build", "-trimpath", "-o", binary, "./testdata/phone"))
	csharp, err := mono.Command(t.Context(), []string{"internal/dev/e2e/testdata/phone/Phone.cs"})
	check(t, err)
	return map[string]*exec.Cmd{"go": exec.Command(binary), "ts": nodeCommand(t, "test/e2e/phone.ts"), "cs": csharp}
}

// A phone is a process behind a cell of its own.
type phone struct {
	name, device string
	command      *exec.Cmd // It is only copied.
	cell         *cell
	runs         []*job // The last is the live one.
	orders       io.Writer
}

func newPhone(t *testing.T, server *devserver.Server, name string, command *exec.Cmd, matchID string) *phone {
	p := &phone{name: name, device: rand.Text(), command: command, cell: newCell(t, server)}
	p.start(t, matchID)
	return p
}

func (p *phone) start(t *testing.T, matchID string) {
	host, port, _ := net.SplitHostPort(p.cell.address)
	cmd := exec.Command(p.command.Path, slices.Concat(p.command.Args[1:], []string{host, port, p.device, fmt.Sprint(p.name, len(p.runs)), matchID})...)
	cmd.Env = p.command.Env
	orders, err := cmd.StdinPipe()
	check(t, err)
	p.runs, p.orders = append(p.runs, startJob(t, cmd)), orders
	run := p.live()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // A stopped process heeds nothing else.
		<-run.done
	})
}

func (p *phone) live() *job { return p.runs[len(p.runs)-1] }

func (p *phone) killAndRestart(t *testing.T) {
	p.signal(t, syscall.SIGKILL)
	<-p.live().done
	p.start(t, "rejoin")
}

func (p *phone) signal(t *testing.T, signal syscall.Signal) {
	check(t, p.live().cmd.Process.Signal(signal))
}

func (p *phone) order(t *testing.T, order string) {
	t.Helper()
	before := len(p.said("did"))
	_, err := fmt.Fprintln(p.orders, order)
	check(t, err)
	p.await(t, "it does "+order, func() bool { return len(p.said("did")) > before })
}

func (p *phone) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventually(t, p.name+": "+what, func() bool {
		if p.live().ended() || slices.Contains(p.said("status"), "closed") {
			t.Fatalf("%s has given up before %s", p.name, what)
		}
		return holds()
	})
}

// said gives the word that follows a verb on each line that has it.
func (p *phone) said(verb string) (words []string) {
	for _, run := range p.runs {
		for line := range strings.Lines(run.printed()) {
			if word, found := strings.CutPrefix(line, verb+" "); found && strings.HasSuffix(word, "\n") {
				words = append(words, strings.TrimSpace(word))
			}
		}
	}
	return words
}

// A witness plays on a sound link, and notes what the others do. It is its own lockstep game.
type witness struct {
	*client.Match
	id string

	mu          sync.Mutex
	seen        []string
	turns, left int
}

func newWitness(t *testing.T, server *devserver.Server, config string) *witness {
	user := newUser(t, server.URL())
	ref := create(t, user, config)
	w := &witness{Match: join(t, user, ref, client.JoinOptions{}), id: ref.ID}
	if w.Welcome().Entity != 0 {
		go w.watch()
		return w
	}
	runner, err := client.NewRunner(w, func(*wire.Start) smooth.Game { return w }, client.RunnerOptions{})
	check(t, err)
	go func() {
		for began := time.Now(); w.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_, _ = runner.Update(time.Since(began)) // The test misses its turns.
		}
	}()
	return w
}

func (w *witness) watch() {
	for event := range w.Events() {
		w.mu.Lock()
		switch event := event.(type) {
		case *wire.Event:
			w.seen = append(w.seen, string(event.Data))
		case *wire.Roster:
			w.left += len(event.Left)
		}
		w.mu.Unlock()
	}
}

func (w *witness) Step(turn *wire.Turn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns, w.left = w.turns+1, w.left+len(turn.Left)
	for _, input := range turn.Inputs {
		for _, op := range input.Ops {
			w.seen = append(w.seen, string(op))
		}
	}
}

func (*witness) Save() []byte      { return []byte{0} }
func (*witness) Load([]byte) error { return nil }

func (w *witness) words() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

func (w *witness) hasSeen(word string) bool { return slices.Contains(w.words(), word) }

func (w *witness) departures() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.left
}

func (w *witness) awaitTurns(t *testing.T, more int) {
	t.Helper()
	last := -1
	eventually(t, "the turns go on", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		if last < 0 {
			last = w.turns + more
		}
		return w.turns >= last
	})
}
