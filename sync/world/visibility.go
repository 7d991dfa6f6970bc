package world

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// Visibility says when a player sees an entity.
type Visibility uint8

// The visibilities.
const (
	Nearby Visibility = iota // Within the player's sight, which is the nine grid unless SetSight has widened it.
	Never
	Always
)

// maxSightCells bounds the cells that one view is gathered from to 33 by 33.
const maxSightCells = 16

// visibility is all that the rules have said about who sees what. It holds only ids, so the gallery can keep a late copy.
type visibility struct {
	entities map[wire.EntityID]*exposure
	// always lists the entities that a slot may see from afar, in order. Slot 0 has those that all may.
	always    map[wire.Slot][]wire.EntityID
	cells     map[wire.Slot]int64
	following map[wire.Slot]wire.Slot
	// A viewer stays in special, and forAll stays set, since a view of one's own is not given back in mid-connection.
	special map[wire.Slot]bool
	forAll  bool

	scenery    *scenery
	roundTrips map[wire.Slot]time.Duration
}

// exposure is one entity's visibility.
type exposure struct {
	usual  Visibility
	except map[wire.Slot]Visibility
}

func newVisibility(c *Config) visibility {
	return visibility{
		entities: map[wire.EntityID]*exposure{}, always: map[wire.Slot][]wire.EntityID{}, cells: map[wire.Slot]int64{},
		following: map[wire.Slot]wire.Slot{}, special: map[wire.Slot]bool{},
		forAll: c.LineOfSight, scenery: newScenery(c), roundTrips: map[wire.Slot]time.Duration{},
	}
}

// concerns reports whether a viewer may see anything other than their nine cells.
func (v *visibility) concerns(viewer wire.Slot) bool { return v.forAll || v.special[viewer] }

func (v *visibility) of(id wire.EntityID, viewer wire.Slot) Visibility {
	x := v.entities[id]
	if x == nil {
		return Nearby
	}
	if own, differs := x.except[viewer]; differs {
		return own
	}
	return x.usual
}

func (v *visibility) set(id wire.EntityID, viewer wire.Slot, to Visibility) {
	x := v.entities[id]
	if x == nil {
		x = &exposure{except: map[wire.Slot]Visibility{}}
		v.entities[id] = x
	}
	if delete(x.except, viewer); to != x.usual {
		x.except[viewer] = to
	}
	v.special[viewer] = true
	v.list(id, viewer, to == Always)
}

func (v *visibility) setForAll(id wire.EntityID, to Visibility) {
	if v.forgetEntity(id); to != Nearby {
		v.entities[id], v.forAll = &exposure{to, map[wire.Slot]Visibility{}}, true
		v.list(id, 0, to == Always)
	}
}

// restorerOf gives the change that makes an entity's visibility what it is now.
func (v *visibility) restorerOf(id wire.EntityID) func(*visibility) {
	var old exposure
	if x := v.entities[id]; x != nil {
		old = exposure{x.usual, maps.Clone(x.except)}
	}
	return func(v *visibility) {
		v.setForAll(id, old.usual)
		for viewer, own := range old.except {
			v.set(id, viewer, own)
		}
	}
}

func (v *visibility) list(id wire.EntityID, viewer wire.Slot, listed bool) {
	switch i, found := slices.BinarySearch(v.always[viewer], id); {
	case listed && !found:
		v.always[viewer] = slices.Insert(v.always[viewer], i, id)
	case found && !listed:
		v.always[viewer] = slices.Delete(v.always[viewer], i, i+1)
	}
}

func (v *visibility) forgetEntity(id wire.EntityID) {
	if x := v.entities[id]; x != nil {
		for viewer := range x.except {
			v.list(id, viewer, false)
		}
		v.list(id, 0, false)
		delete(v.entities, id)
	}
}

func (v *visibility) forgetViewer(viewer wire.Slot) {
	if delete(v.roundTrips, viewer); !v.special[viewer] {
		return
	}
	for _, x := range v.entities {
		delete(x.except, viewer)
	}
	delete(v.always, viewer)
	delete(v.cells, viewer)
	delete(v.following, viewer)
	delete(v.special, viewer)
}

// lens is how one player looks at the world in one tick.
type lens struct {
	*visibility
	// eye is the entity that the view is from: their own, or that of the player whom they follow.
	own, eye *entity
	cells    int64
	// walled is set if walls hide things, from this viewpoint.
	walled    bool
	viewpoint outlook
}

// lensOf reports false for a player who is not in the world.
func (v *visibility) lensOf(slot wire.Slot, entities *entityIndex) (lens, bool) {
	own := entities.find(playerID(slot))
	if own == nil {
		return lens{visibility: v}, false
	}
	l := lens{visibility: v, own: own, eye: own}
	if target := v.following[slot]; target != 0 && entities.find(playerID(target)) != nil {
		l.eye = entities.find(playerID(target))
	}
	l.cells = max(1, v.cells[l.eye.Slot])
	if l.walled = v.scenery.config.LineOfSight; l.walled {
		l.viewpoint = v.scenery.viewpointOf(l.eye, v.roundTrips[l.eye.Slot])
	}
	return l, true
}

func (l *lens) hides(id wire.EntityID) bool {
	return id != l.own.ID && id != l.eye.ID && l.of(id, l.eye.Slot) == Never
}

func (l *lens) shows(e *entity, eyeCell, cell aoi.Cell) bool {
	if e == l.own || e == l.eye {
		return true
	}
	if e.ruled {
		if v := l.of(e.ID, l.eye.Slot); v != Nearby {
			return v == Always
		}
	}
	return l.reaches(eyeCell, cell) && (!l.walled || l.sees(l.scenery.outlineOf(e)))
}

func (l *lens) reaches(from, to aoi.Cell) bool {
	return int64(max(magnitude(int64(from.X)-int64(to.X)), magnitude(int64(from.Y)-int64(to.Y)))) <= l.cells
}

// eachDistant visits all that the lens might show beyond its reach.
func (l *lens) eachDistant(entities *entityIndex, visit func(*entity)) {
	visit(l.own)
	for _, ids := range [...][]wire.EntityID{l.always[0], l.always[l.eye.Slot]} {
		for _, id := range ids {
			if e := entities.find(id); e != nil {
				visit(e)
			}
		}
	}
}

// SetVisibility says when one player sees an entity. What is hidden leaks nothing: no move, event or verdict.
// The setting lasts while either is away. A player always sees their own entity.
func (s *Stage) SetVisibility(id wire.EntityID, viewer wire.Slot, v Visibility) error {
	p, err := s.findSeat(viewer)
	if err != nil {
		return err
	}
	e, err := s.findRuled(id, v)
	if err == nil && e.Slot != viewer && s.world.visibility.of(id, viewer) != v {
		s.world.sights.filter(p)
		s.rule(e, v, func(all *visibility) { all.set(id, viewer, v) })
	}
	return err
}

// SetVisibilityForAll is SetVisibility for every player, also those who join later. It replaces what was set for the entity before.
func (s *Stage) SetVisibilityForAll(id wire.EntityID, v Visibility) error {
	e, err := s.findRuled(id, v)
	if err != nil || v == Nearby && !e.ruled {
		return err
	}
	if v != Nearby && !s.world.visibility.forAll {
		for _, p := range s.world.seats.all {
			s.world.sights.filter(p)
		}
	}
	s.rule(e, v, func(all *visibility) { all.setForAll(id, v) })
	return nil
}

// SetSight lets a player see so many cells in each direction, from 1, which is the nine grid, to 16.
func (s *Stage) SetSight(viewer wire.Slot, cells int) error {
	p, err := s.findSeat(viewer)
	if err == nil && (cells < 1 || cells > maxSightCells) {
		err = fmt.Errorf("a sight of %d cells is not from 1 to %d", cells, maxSightCells)
	}
	if old := s.world.visibility.cells[viewer]; err == nil && int64(cells) != max(1, old) {
		s.ifUndone(func() { s.world.sights.changeVisibility(func(v *visibility) { v.cells[viewer] = old }) })
		s.world.sights.filter(p)
		s.world.sights.changeVisibility(func(v *visibility) { v.cells[viewer], v.special[viewer] = int64(cells), true })
	}
	return err
}

// Follow gives a player the view of another, such as a teammate who is still alive, with no delay. They also keep seeing their
// own entity. While the target is away they have their own view, and a target of 0 gives it back for good.
func (s *Stage) Follow(viewer, target wire.Slot) error {
	p, err := s.findSeat(viewer)
	if err == nil && target != 0 {
		_, err = s.findSeat(target)
	}
	if old := s.world.visibility.following[viewer]; err == nil && target != old {
		untold := p.post.following
		s.ifUndone(func() {
			s.world.sights.changeVisibility(func(v *visibility) { v.following[viewer] = old })
			p.post.following = untold
		})
		s.world.sights.filter(p)
		s.world.sights.changeVisibility(func(v *visibility) { v.following[viewer], v.special[viewer] = target, true })
		p.post.following = &target
	}
	return err
}

// findRuled also finds the entity of a player who is away.
func (s *Stage) findRuled(id wire.EntityID, v Visibility) (*entity, error) {
	if v > Always {
		return nil, fmt.Errorf("%d is not a visibility; use Nearby, Never or Always", v)
	}
	if p := s.world.seats.find(wire.Slot(id/2 + 1)); p != nil && p.ID == id {
		return &p.entity, nil
	}
	return s.find(id)
}

func (s *Stage) rule(e *entity, v Visibility, change func(*visibility)) {
	if s.attempt.open {
		restore := s.world.visibility.restorerOf(e.ID)
		s.ifUndone(func() { s.world.sights.changeVisibility(restore) })
	}
	e.ruled, e.everHidden = true, e.everHidden || v == Never
	s.touch(e) // For the gallery.
	s.world.sights.changeVisibility(change)
}

func (t *sights) changeVisibility(change func(*visibility)) {
	w := t.world
	change(&w.visibility)
	if w.gallery != nil {
		w.gallery.changes = append(w.gallery.changes, change)
	}
}

// forgetRemoved waits for the end of the tick, so that the last events of a hidden entity stay hidden.
func (t *sights) forgetRemoved() {
	w := t.world
	for _, id := range w.stage.removed {
		t.changeVisibility(func(v *visibility) { v.forgetEntity(id) })
	}
	w.stage.removed = w.stage.removed[:0]
}

// filter takes a player off the shared path. It must come before the change that calls for that.
func (t *sights) filter(p *player) {
	if t.world.rules.Sight != nil && p.sighted == nil {
		p.sighted = t.sightOf(p)
	}
	if p.isConnected() && p.view == nil {
		p.view, t.filteredStale = ownViewFrom(p.viewpoint), true
	}
}

func (t *sights) refreshFiltered() {
	w := t.world
	if t.filteredStale {
		t.filtered, t.filteredStale = emptied(t.filtered), false
		for _, p := range w.present {
			if p.view != nil {
				t.filtered = append(t.filtered, p)
			}
		}
	}
	memory := uint32(w.history.rewindTicks(w.config.Rewind, w.tickedAt))
	for _, p := range t.filtered {
		l, _ := w.visibility.lensOf(p.Slot, w.stage.entities)
		p.view.refresh(&w.views, w.stage.entities, l, w.config.MovesPerTick, memory)
	}
}
