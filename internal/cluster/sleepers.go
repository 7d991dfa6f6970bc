package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
)

const (
	// Every rouseInterval, a node wakes up to maxRoused zones that have mail or have expired.
	rouseInterval = 3 * time.Second
	maxRoused     = 8
	maxSamples    = 256
)

// CheckStored fails if this node could not wake a stored zone. It tries the latest of each kind.
func (z Zones) CheckStored(ctx context.Context) error {
	samples, err := z.node.Store.SampleZones(ctx, maxSamples)
	if err != nil {
		return fmt.Errorf("reading the stored zones: %w", err)
	}
	var faults []error
	for _, saved := range samples {
		// One that a later release has saved is that release's to run.
		// A published game is checked when it is activated, and may need a worker to migrate.
		if c, err := journal.DecodeCheckpoint(saved.State); err == nil && (z.node.Workers == nil || !z.node.Workers.Owns(c.Config.Match().Game, "")) {
			if err := z.node.Local.factory.CheckStored(saved); err != nil {
				faults = append(faults, fmt.Errorf("the stored zone %q could not wake: %w", c.Config.Zone, err))
			}
		}
	}
	return errors.Join(faults...)
}

// rouse wakes the sleeping zones that have something to do, until ctx ends.
func (z Zones) rouse(ctx context.Context) {
	for tick := time.Tick(rouseInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if z.node.hasRoom() {
				z.rouseDue(ctx)
			}
		}
	}
}

func (z Zones) rouseDue(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	n, expireSec := z.node, map[string]int{}
	for _, preset := range n.Settings.Presets.All() {
		expireSec[preset.Preset] = preset.ExpireSec
	}
	keys, _ := n.Store.DueZones(ctx, expireSec, maxRoused) // The heartbeat reports a database that is away.
	for _, key := range keys {
		if _, err := n.waker.wake(ctx, key, "", nil); err != nil {
			continue // A zone that cannot start has said so in the log.
		}
		if m := n.Local.Get(key); m != nil {
			m.Expire(ctx)
		}
	}
}

// ownExpireSec is nil unless a zone's expire_sec differs from its preset's.
func (z Zones) ownExpireSec(preset string, expireSec int) *int {
	if usual, _ := z.node.Settings.Presets.Named(preset); usual.ExpireSec != expireSec {
		return &expireSec
	}
	return nil
}
