package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// scenery is the walls with the doors as they stand. It is replaced and never changed, so that the gallery can keep a late one.
type scenery struct {
	config *Config
	walls  *walls.Map
	open   []bool // By door.
	// leaves are the walls of each door.
	leaves [][]leaf
}

// leaf is a circle around one wall of a door.
type leaf struct {
	at     aoi.Point
	radius float64
}

func newScenery(c *Config) *scenery {
	names := c.Walls.Doors()
	s := &scenery{config: c, walls: c.Walls, open: make([]bool, len(names)), leaves: make([][]leaf, len(names))}
	for i := 0; len(names) > 0 && i < len(c.Walls.Walls()); i++ {
		if wall := c.Walls.Walls()[i]; wall.Door != "" && len(wall.Points) > 0 {
			box, door := boxAround(wall.Points), slices.Index(names, wall.Door)
			s.leaves[door] = append(s.leaves[door], leaf{offsetBetween(box[0], box[1]).from(box[0], 0.5), distance(box[0], box[1]) / 2})
		}
	}
	return s
}

// SetDoor opens or closes a door of the map. Doors start closed. A body that one closes on is pushed out, walkers look
// for new paths, and clients are told, so that their predictors follow.
func (s *Stage) SetDoor(name string, open bool) error {
	now := s.world.config.Walls
	changed, exists := now.WithDoor(name, open)
	switch {
	case !exists && len(now.Doors()) == 0:
		return fmt.Errorf(`%.70q is not a door; the map has no solid object of the class "door"`, name)
	case !exists:
		return fmt.Errorf("%.70q is not a door; use one of %.300s", name, strings.Join(now.Doors(), ", "))
	}
	s.world.bodies.setWalls(changed)
	return nil
}

// setWalls takes the same walls with other doors open.
func (b *bodies) setWalls(m *walls.Map) {
	w, before := b.world, b.world.visibility.scenery
	if m == w.config.Walls {
		return
	}
	after := &scenery{before.config, m, make([]bool, len(before.open)), before.leaves}
	for _, door := range m.Open() {
		after.open[door] = true
	}
	w.config.Walls = m
	w.sights.changeVisibility(func(v *visibility) { v.scenery = after })
	var closed []leaf
	for door, name := range m.Doors() {
		if after.open[door] != before.open[door] {
			b.space.SetDoor(name, after.open[door])
		}
		if before.open[door] && !after.open[door] {
			closed = append(closed, after.leaves[door]...)
		}
	}
	var caught []wire.EntityID
	for _, l := range closed {
		for spot := range w.stage.grid.Within(l.at, int64(l.radius)+2+int64(b.largest)) {
			caught = append(caught, spot.Value.ID)
		}
	}
	slices.Sort(caught)
	for _, id := range caught {
		b.free(w.stage.entities.find(id))
	}
}

// knownDoors is what one client has been told. It is nil before its first World.
type knownDoors []bool

// update tells a viewer of the doors that differ. Where walls hide things, a door that they cannot see stays as they knew it.
func (k *knownDoors) update(l lens, to *post) {
	first := *k == nil
	if first {
		*k = make(knownDoors, len(l.scenery.open))
	}
	for door, open := range l.scenery.open {
		differs := open != (*k)[door] && l.seesDoor(door)
		if differs {
			(*k)[door] = open
		}
		if (differs || first) && (*k)[door] {
			to.opened = append(to.opened, uint32(door))
		} else if differs || first {
			to.closed = append(to.closed, uint32(door))
		}
	}
}

func (b *bodies) tellDoors() {
	w := b.world
	for i := 0; len(w.visibility.scenery.open) > 0 && i < len(w.present); i++ {
		if p := w.present[i]; p.doors == nil || !slices.Equal(p.doors, w.visibility.scenery.open) {
			l, _ := w.visibility.lensOf(p.Slot, w.stage.entities)
			p.doors.update(l, &p.post)
		}
	}
}
