package workers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/tiled"
)

// maxSamples is how many kinds of stored zone an activation looks at.
const maxSamples = 256

// checkZones refuses a version whose presets or maps would leave a stored zone unable to wake.
// A zone that cannot wake today either is not that version's fault. In development it only says so, since games come and go there.
func (h *Hub) checkZones(ctx context.Context, next *Version) error {
	samples, err := h.Store.SampleZones(ctx, maxSamples)
	if err != nil {
		return fmt.Errorf("reading the stored zones: %w", err)
	}
	today := h.published.Load()
	others := slices.DeleteFunc(slices.Clone(today.list), func(v *Version) bool { return v.game == next.game })
	after, presets := h.combine(append(others, next))
	var faults []error
	for _, saved := range samples {
		if err := checkZone(saved, presets, after.maps); err != nil && checkZone(saved, *h.presets.Load(), today.maps) == nil {
			faults = append(faults, err)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	err = failure.New(failure.FailedPrecondition, "version %s leaves a stored zone unable to wake: %v; put back what it needs, or delete it with douki match delete-zone",
		next.version, errors.Join(faults...))
	if h.Development {
		h.Log.Error("Douki: %v", err)
		return nil
	}
	return err
}

func checkZone(saved journal.Saved, presets parser.Presets, maps tiled.Maps) error {
	stored, err := journal.DecodeCheckpoint(saved.State)
	if err != nil {
		return err
	}
	c, _, err := presets.Follow(stored.Config.Match(), stored.Own)
	if err != nil {
		return err
	}
	if _, err := maps.Find(c.MapName()); err != nil {
		return fmt.Errorf("zone %q: world.map: %w", c.Zone, err)
	}
	return nil
}
