package world

import (
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// sights keeps the views of the players who cannot share the grid's, and tells the rules what players see.
type sights struct {
	world *World
	// filtered are the present players who have a view of their own, and stale says that the list must be made again.
	filtered      []*player
	filteredStale bool
}

// sighting is a change in what a player sees. It waits for the tick, since the rules may change
// the grid and so cannot be called from inside it.
type sighting struct {
	viewer wire.Slot
	other  wire.EntityID
	sees   bool
}

func (s *Stage) noteSighting(sees bool) func(a, b *aoi.Entity[*entity]) {
	note := func(viewer, other *entity) {
		if viewer.Slot != 0 && s.world.seats.find(viewer.Slot).sighted == nil {
			s.sightings = append(s.sightings, sighting{viewer.Slot, other.ID, sees})
		}
	}
	return func(a, b *aoi.Entity[*entity]) {
		note(a.Value, b.Value)
		note(b.Value, a.Value)
	}
}

// resight does for a player with a view of their own what the grid does for the others.
func (t *sights) resight(p *player) {
	w := t.world
	if p.sighted == nil {
		return
	}
	now := t.sightOf(p)
	note := func(ids, except []wire.EntityID, sees bool) {
		for _, id := range ids {
			if _, found := slices.BinarySearch(except, id); !found {
				w.stage.sightings = append(w.stage.sightings, sighting{p.Slot, id, sees})
			}
		}
	}
	note(p.sighted, now, false)
	note(now, p.sighted, true)
	p.sighted = now
}

// sightOf lists the other entities that a player sees now. It is never nil.
func (t *sights) sightOf(p *player) []wire.EntityID {
	ids := []wire.EntityID{}
	for _, e := range t.world.stage.View(p.ID) {
		if e.ID != p.ID {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// reportSightings leaves those that the rules cause meanwhile for the next tick, so that it ends.
func (t *sights) reportSightings() {
	w := t.world
	if w.rules.Sight == nil {
		return
	}
	for _, p := range w.present {
		t.resight(p)
	}
	due := w.stage.sightings
	for _, s := range due {
		w.rules.Sight(s.viewer, s.other, s.sees)
	}
	w.stage.sightings = slices.Delete(w.stage.sightings, 0, len(due))
}
