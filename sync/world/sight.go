package world

import (
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// sighting is a change in what a player sees. It waits for the tick, since the rules may change
// the grid and so cannot be called from inside it.
type sighting struct {
	viewer wire.Slot
	other  wire.EntityID
	sees   bool
}

func (s *Stage) noteSighting(sees bool) func(a, b *aoi.Entity[*entity]) {
	note := func(viewer, other *entity) {
		if viewer.Slot != 0 {
			s.sightings = append(s.sightings, sighting{viewer.Slot, other.ID, sees})
		}
	}
	return func(a, b *aoi.Entity[*entity]) {
		note(a.Value, b.Value)
		note(b.Value, a.Value)
	}
}

// reportSightings leaves those that the rules cause meanwhile for the next tick, so that it ends.
func (w *World) reportSightings() {
	due := w.stage.sightings
	for _, s := range due {
		w.rules.Sight(s.viewer, s.other, s.sees)
	}
	w.stage.sightings = slices.Delete(w.stage.sightings, 0, len(due))
}
