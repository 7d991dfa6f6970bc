package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/transport"
)

const (
	socketQueue = 1024
	grace       = 10 * time.Second
)

// machine is an address, and the server process that runs there, if any.
type machine struct {
	sim      *sim
	name     string
	listener listener
	current  atomic.Pointer[process]
	// link is its way to the database.
	link link

	mu    sync.Mutex
	conns []net.Conn
}

// process is a server, from its start to its exit.
type process struct {
	runtime.NakamaModule
	sim     *sim
	machine *machine
	log     telemetry.Log
	node    *cluster.Node
	api     *api.API
	shared  transport.Shared

	life        context.Context
	exit        context.CancelFunc
	stopping    atomic.Bool
	frozenUntil deadline

	mu    sync.Mutex
	loops map[string]*loop
}

// deadline is a time until which something lasts.
type deadline struct{ at atomic.Int64 }

func (d *deadline) extend(length time.Duration) {
	d.at.Store(max(d.at.Load(), time.Now().Add(length).UnixNano()))
}

func (d *deadline) left() time.Duration {
	return max(0, time.Duration(d.at.Load()-time.Now().UnixNano()))
}

func (s *sim) newMachine(name string) *machine {
	m := &machine{sim: s, name: name, listener: make(listener, 64)}
	go func() { _ = http.Serve(m.listener, m) }()
	m.start()
	return m
}

func (m *machine) address() string { return m.name + ":7350" }

func (m *machine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p := m.current.Load(); p != nil {
		p.ServeHTTP(w, r)
		return
	}
	m.sim.reach("proxy answered")
	http.Error(w, "the proxy has no such backend", max(m.sim.proxyStatus, http.StatusNotFound))
}

func (m *machine) accept(conn net.Conn) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sim.ctx.Err() != nil || m.current.Load() == nil && m.sim.proxyStatus == 0 {
		return false
	}
	m.conns = append(m.conns, conn)
	m.listener <- conn
	return true
}

// start keeps trying while the database is away, as a supervisor would.
func (m *machine) start() {
	for m.sim.ctx.Err() == nil && m.open() != nil {
		time.Sleep(time.Second)
	}
}

func (m *machine) open() (err error) {
	p := &process{sim: m.sim, machine: m, log: log{m.sim, m.name}, loops: map[string]*loop{}}
	p.life, p.exit = context.WithCancel(m.sim.ctx)
	p.shared.Tracker, p.shared.Metrics = p, metrics{}
	settings := m.sim.settings
	settings.PublicURL = "http://" + m.address()
	starting, cancel := context.WithTimeout(p.life, 5*time.Second)
	defer cancel()
	p.node, err = cluster.Open(starting, cluster.Options{
		Settings: settings, Studio: host.Studio{Games: map[string]func() game.Rules{"gold": newGold}}, Log: p.log, Metrics: metrics{}, Now: time.Now,
		Nakama: p, SocketQueue: socketQueue, MaxRequestBytes: 256 << 10, Launch: p.launch, OpenStore: p.openStore,
		CallTargets: map[string]endcall.Target{"studio": p.callStudio},
	})
	if err != nil {
		p.exit()
		return err
	}
	p.api = api.New(p.node)
	context.AfterFunc(p.life, p.node.Close)
	go p.node.Serve(p.life)
	m.current.Store(p)
	return nil
}

// callStudio is the end call. It fails now and then, before or after it has had its effect.
func (p *process) callStudio(_ context.Context, payload []byte) error {
	dice := p.sim.dice(p.machine.name + " end call")
	time.Sleep(dice.upTo(time.Second))
	if p.awaitThaw(); p.life.Err() != nil || dice.oneIn(10) {
		return errors.New("refused")
	}
	if p.sim.endings.called(payload); dice.oneIn(10) {
		return errors.New("timed out")
	}
	return nil
}

// crash loses all that the process has not yet sent.
func (m *machine) crash() {
	if p := m.current.Swap(nil); p != nil {
		p.exit()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, conn := range m.conns {
		_ = conn.Close()
	}
	m.conns = nil
}

// shutDown gives the matches their grace first.
func (m *machine) shutDown() {
	p := m.current.Load()
	p.stopping.Store(true)
	for told, began := map[*loop]bool{}, time.Now(); time.Since(began) < grace; time.Sleep(10 * time.Millisecond) {
		p.mu.Lock()
		loops := slices.SortedFunc(maps.Values(p.loops), func(a, b *loop) int { return strings.Compare(a.match.Key, b.match.Key) })
		p.mu.Unlock()
		if len(loops) == 0 {
			break
		}
		for _, l := range loops {
			if !told[l] {
				told[l] = l.post(func() { l.match.Terminate(grace) })
			}
		}
	}
	m.crash()
}

// awaitThaw is in every way into and out of a process, since Go cannot stop its goroutines.
func (p *process) awaitThaw() {
	for p.frozenUntil.left() > 0 {
		time.Sleep(p.frozenUntil.left() + p.sim.dice(p.machine.name+" thaw").upTo(5*time.Millisecond))
	}
}

// log goes to the trace. Some lines count as reached, and a panic fails the run.
type log struct {
	sim    *sim
	prefix string
}

func (l log) Info(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	l.sim.trace("%s: %s", l.prefix, line)
	for part, name := range map[string]string{
		"match resumed": "resume", "replaces a referee": "referee replaced", "no node still holds": "zone went back", "claimed by another": "fenced",
	} {
		if strings.Contains(line, part) {
			l.sim.reach(name)
		}
	}
	if strings.Contains(line, "has lost some of its saves") {
		l.sim.losses.Add(1)
	}
	if strings.Contains(line, "a bug in the shop") {
		l.sim.reach("rules panicked")
	} else if strings.Contains(line, "panic") && !strings.Contains(line, "referee") {
		l.sim.fail("%s: %s", l.prefix, line)
	}
}

func (l log) Warn(format string, args ...any)  { l.Info(format, args...) }
func (l log) Error(format string, args ...any) { l.Info(format, args...) }

func (l log) With(fields telemetry.Fields) telemetry.Log {
	return log{l.sim, fmt.Sprint(l.prefix, " ", fields)}
}

type metrics struct{}

func (metrics) Count(string, int)          {}
func (metrics) Gauge(string, int)          {}
func (metrics) Time(string, time.Duration) {}
