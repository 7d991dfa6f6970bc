// Command benchnet measures UDP and WebTransport beside WebSocket, with real Nakama, the Go client and
// Chromium, across a lossy link between two network namespaces. It is what `make bench-net` runs.
//
// A process lives in one namespace, so the command runs itself twice more: once as the server and
// once as the players.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
)

// roleVariable tells a run of this command inside a namespace what it is there for.
const roleVariable = "DOUKI_BENCHNET_ROLE"

// A plan is the size of a run.
type plan struct {
	matches, seconds int
	onlyHandover     bool
}

func main() {
	var p plan
	flag.IntVar(&p.matches, "matches", 8, "matches at once, each with one player on each path")
	flag.IntVar(&p.seconds, "seconds", 30, "how long to play under each kind of loss; use 5 for a trial")
	flag.BoolVar(&p.onlyHandover, "handover", false, "measure only the pause after a change of network")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, p)
	if ctx.Err() != nil {
		err = errInterrupted
	}
	stop()
	if err != nil {
		if !errors.Is(err, errReported) && (os.Getenv(roleVariable) == "" || !errors.Is(err, errInterrupted)) {
			fmt.Fprintln(os.Stderr, "bench-net:", err)
		}
		os.Exit(1)
	}
}

var (
	errInterrupted = errors.New("interrupted")
	errReported    = errors.New("a run inside a namespace has said why it failed")
)

func run(ctx context.Context, p plan) error {
	switch role := strings.Fields(os.Getenv(roleVariable)); {
	case len(role) == 1 && role[0] == "server":
		return serve(ctx)
	case len(role) == 4 && role[0] == "players":
		return compare(ctx, p, link{name: role[1], folder: role[2]}, role[3])
	case p.matches < 1 || p.seconds < 1 || flag.NArg() > 0:
		return errors.New("it takes only -handover, and -matches and -seconds of at least 1")
	case os.Geteuid() != 0:
		return errors.New("making network namespaces needs root; run `sudo env \"PATH=$PATH\" make bench-net`")
	}
	return conduct(ctx)
}

// conduct builds the link, starts the server at one end of it, and runs the players at the other.
func conduct(ctx context.Context) (err error) {
	if err := installTools(ctx); err != nil {
		return err
	}
	// Building may need the network, which the namespaces lack.
	if _, err := devserver.Build(ctx, os.Stderr); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	l := link{name: "douki-" + strconv.Itoa(os.Getpid())}
	defer func() {
		if failure := l.remove(); failure != nil {
			err = errors.Join(err, failure)
		}
	}()
	if err := l.make(ctx); err != nil {
		return err
	}

	server := l.command(ctx, serverSide, self)
	server.Env, server.Stderr = append(os.Environ(), roleVariable+"=server"), os.Stderr
	said, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := l.start(server); err != nil {
		return err
	}
	nakamaPID, err := bufio.NewReader(said).ReadString('\n')
	if err != nil {
		return errReported
	}

	players := l.command(ctx, playerSide, self, os.Args[1:]...)
	players.Env = append(os.Environ(), roleVariable+"=players "+l.name+" "+l.folder+" "+nakamaPID)
	players.Stdout, players.Stderr = os.Stdout, os.Stderr
	if err = players.Run(); players.ProcessState != nil && players.ProcessState.ExitCode() == 1 {
		return errReported
	}
	return err
}

// serve prints Nakama's process id once it is ready, and runs until it is told to stop.
func serve(ctx context.Context) error {
	server, err := devserver.Start(ctx, devserver.Options{Host: serverIP, Port: apiPort})
	if err != nil {
		return err
	}
	defer server.Stop()
	fmt.Println(server.PID())
	return server.Wait(ctx)
}
