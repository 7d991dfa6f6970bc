// Package terms works out from a match's settings how its lockstep game is run. Every runner and referee arrives
// at the same terms, so their checksums and snapshots are of the same turns.
package terms

import (
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/fixed"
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

// Terms are one match's.
type Terms struct {
	Interval      time.Duration // Between turns.
	Strict        bool
	LeadTurns     uint32
	LateTurns     uint32 // 0 when strict.
	LevelTurns    uint32 // A game further behind than this is catching up.
	ChecksumEvery uint32
	SnapshotEvery uint32 // 0 is never.
}

// Parse reads a label.
func Parse(label string) (Terms, error) {
	match, err := config.ParseLabel(label)
	if err != nil {
		return Terms{}, fmt.Errorf("reading the match's label: %w", err)
	}
	if match.Lockstep == nil {
		return Terms{}, errors.New("the match has no lockstep section, so there are no turns to run")
	}
	if every := match.Lockstep.SnapshotTurns; match.TickRate > maxTickRate || every < 0 || every > maxSnapshotTurns {
		return Terms{}, fmt.Errorf("the match's label has tick_rate %d and snapshot_turns %d, which no server gives", match.TickRate, every)
	}
	rate := uint32(match.TickRate)
	t := Terms{
		Interval:      time.Second / time.Duration(rate),
		Strict:        match.Lockstep.Mode == config.Strict,
		LeadTurns:     uint32(match.Lockstep.LeadTurns),
		LevelTurns:    max(rate/2, 4),
		ChecksumEvery: divideUp(rate, maxChecksumsPerSecond),
	}
	if !t.Strict {
		t.LateTurns = uint32(match.Lockstep.LateTurns)
	}
	if every := uint32(match.Lockstep.SnapshotTurns); every > 0 {
		t.SnapshotEvery = every * divideUp(rate, every*maxVouchersPerSecond)
	}
	return t, nil
}

// Turns is how many go out in a length of time.
func (t Terms) Turns(length time.Duration) uint32 { return uint32(length / t.Interval) }

// Checksum is the value that is reported for a state.
func Checksum(state []byte) uint32 {
	var checksum fixed.Checksum
	checksum.Bytes(state)
	return checksum.Sum()
}

func divideUp(a, b uint32) uint32 { return (a + b - 1) / b }
