package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
)

// playInBrowser is play with the TypeScript client in Chromium, whose other path is WebTransport.
func playInBrowser(ctx context.Context, p plan, l *link, how loss, nakamaPID int) (r round, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.seconds)*time.Second+patience)
	defer cancel()
	if err := l.impose(ctx, noLoss); err != nil {
		return r, err
	}
	scratch, err := os.MkdirTemp("", "douki-page-")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	browser, err := browserCommand(ctx, p, scratch)
	if err != nil {
		return r, err
	}
	starter, noInput := browser.StdinPipe()
	said, noOutput := browser.StdoutPipe()
	if err := errors.Join(noInput, noOutput); err != nil {
		return r, err
	}
	if err := browser.Start(); err != nil {
		return r, err
	}
	defer func() {
		cancel()
		_ = browser.Wait() // If it failed, it has said why, and its output is cut short.
	}()

	answers := json.NewDecoder(said)
	if err := answers.Decode(new(bool)); err != nil {
		return r, err
	}
	pids, err := l.pids(ctx, playerSide)
	sockets := 2 * p.matches
	if err := errors.Join(err, confirmNoDelay(sockets, nakamaPID), confirmNoDelay(sockets, pids...), l.impose(ctx, how)); err != nil {
		return r, err
	}
	var milliseconds struct{ Socket, WebTransport []float64 }
	if err := errors.Join(starter.Close(), answers.Decode(&milliseconds)); err != nil {
		return r, err
	}
	counters, err := l.counters(ctx)
	return round{loss: how, lostShare: lostShare(counters), socket: measure(durations(milliseconds.Socket), 0), datagrams: measure(durations(milliseconds.WebTransport), 0)}, err
}

func browserCommand(ctx context.Context, p plan, scratch string) (*exec.Cmd, error) {
	root, noRoot := devserver.Root()
	chromium, noChromium := exec.LookPath("chromium")
	bundle := filepath.Join(scratch, "page.js")
	settings, err := json.Marshal(map[string]any{
		"host": serverIP, "port": apiPort, "config": matchConfig(2), "matches": p.matches,
		"inputs": p.seconds * turnsPerSecond, "turnsPerSecond": turnsPerSecond, "headStartTurns": headStartTurns,
	})
	cmd := exec.CommandContext(ctx, "node", filepath.Join(root, "client/js/test/bench/chromium.mjs"), chromium, bundle, string(settings))
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // So that it closes Chromium.
	return cmd, errors.Join(noRoot, noChromium, err, nodejs.Bundle(ctx, "test/bench/page.ts", bundle, "--global-name=players"))
}

func durations(milliseconds []float64) (all []time.Duration) {
	for _, ms := range milliseconds {
		all = append(all, time.Duration(ms*float64(time.Millisecond)))
	}
	return all
}
