package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/config"
)

// A runner's share of the 120 messages a second that a client may send: at most 60 inputs,
// 33 snapshot parts, these, and a ping.
const (
	maxChecksumsPerSecond = 5
	maxVouchersPerSecond  = 2
)

// Far beyond what a server allows, these keep the label of a crafted replay from overflowing the terms.
const (
	maxTickRate      = 1000
	maxSnapshotTurns = 1 << 30
)

// terms is what a runner needs from a match's label. Every client works out the same ones,
// so that their checksums and snapshots are of the same turns.
type terms struct {
	interval      time.Duration // Between turns.
	strict        bool
	leadTurns     uint32
	lateTurns     uint32 // 0 when strict.
	levelTurns    uint32 // A game further behind than this is catching up.
	checksumEvery uint32
	snapshotEvery uint32 // 0 is never.
}

func parseTerms(label string) (terms, error) {
	match, err := config.ParseLabel(label)
	if err != nil {
		return terms{}, fmt.Errorf("reading the match's label: %w", err)
	}
	if match.Lockstep == nil {
		return terms{}, errors.New("the match has no lockstep section, so there are no turns to run")
	}
	if every := match.Lockstep.SnapshotTurns; match.TickRate > maxTickRate || every < 0 || every > maxSnapshotTurns {
		return terms{}, fmt.Errorf("the match's label has tick_rate %d and snapshot_turns %d, which no server gives", match.TickRate, every)
	}
	rate := uint32(match.TickRate)
	t := terms{
		interval:      time.Second / time.Duration(rate),
		strict:        match.Lockstep.Mode == config.Strict,
		leadTurns:     uint32(match.Lockstep.LeadTurns),
		levelTurns:    max(rate/2, 4),
		checksumEvery: divideUp(rate, maxChecksumsPerSecond),
	}
	if !t.strict {
		t.lateTurns = uint32(match.Lockstep.LateTurns)
	}
	if every := uint32(match.Lockstep.SnapshotTurns); every > 0 {
		t.snapshotEvery = every * divideUp(rate, every*maxVouchersPerSecond)
	}
	return t, nil
}

func isDurable(label string) bool {
	match, err := config.ParseLabel(label)
	return err == nil && match.Durable
}

func divideUp(a, b uint32) uint32 { return (a + b - 1) / b }

func keyOf(label string) string {
	var fields struct{ Key string }
	_ = json.Unmarshal([]byte(label), &fields) // A label without one leaves it empty.
	return fields.Key
}
