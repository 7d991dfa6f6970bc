package rules

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/limit"
)

const (
	// failingSeconds is how long every tick may fail before the match stops.
	failingSeconds = 2
	// trialTicks is how many in a row may fail before rules on trial are given up.
	trialTicks = 2
)

// faultRate keeps a hook that fails on every tick from filling the log.
var faultRate = limit.Rate{Burst: 10, Interval: time.Second}

// health is what has gone wrong with remote rules, and whether their match can go on.
type health struct {
	match       *game.Match
	failedTicks int
	failed      bool
	// onTrial is set while the match can go back to its last rules, and misstep is then why it should.
	onTrial bool
	misstep error
	// hasStarted is set if these rules have started the match, and hasTicked once a tick of theirs has succeeded with a player in it.
	hasStarted, hasTicked bool

	faults []string
	logged limit.Bucket
}

func (h *health) noteTick(a Answer) {
	if h.failedTicks++; a.Err == nil {
		h.failedTicks, h.hasTicked = 0, h.hasTicked || len(h.match.Players) > 0
	}
	isStuck := errors.Is(a.Err, errStuck)
	if (isStuck || h.failedTicks >= trialTicks) && h.stumble(Tick, a.Err) {
		return
	}
	h.failed = h.failed || isStuck || h.failedTicks >= failingSeconds*h.match.TickRate
}

// stumble ends the trial with a misstep. It reports false if there is no trial.
func (h *health) stumble(hook Hook, cause error) bool {
	if !h.onTrial {
		return false
	}
	h.onTrial, h.misstep = false, fmt.Errorf("%s fails: %w", strings.ToLower(hook.String()), cause)
	return true
}

// fault is for the log.
func (h *health) fault(format string, args ...any) {
	if h.logged.Take(faultRate, time.Duration(h.match.Tick)*time.Second/time.Duration(h.match.TickRate)) {
		h.faults = append(h.faults, fmt.Sprintf(format, args...))
	}
}

// fail is a fault that stops the match, and so is always logged.
func (h *health) fail(format string, args ...any) {
	h.faults, h.failed = append(h.faults, fmt.Sprintf(format, args...)), true
}

// SetTrial says whether the match has other rules to go back to. If so, the first time that Start fails or the tick keeps failing is a misstep, and does not stop it.
func (r *Remote) SetTrial(on bool) { r.health.onTrial = on }

// HasStarted reports whether the present rules are those that started the match.
func (r *Remote) HasStarted() bool { return r.health.hasStarted }

// HasTicked reports whether a tick of the present rules has succeeded with a player in the match.
func (r *Remote) HasTicked() bool { return r.health.hasTicked }

// TakeMisstep gives its error once, or nil.
func (r *Remote) TakeMisstep() (err error) {
	err, r.health.misstep = r.health.misstep, nil
	return err
}

// HasFailed reports whether the match should stop.
func (r *Remote) HasFailed() bool { return r.health.failed }

// DrainFaults gives the errors of hooks, for the log.
func (r *Remote) DrainFaults() (faults []string) {
	if r != nil {
		faults, r.health.faults = r.health.faults, nil
	}
	return faults
}
