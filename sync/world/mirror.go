package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// Mirror is the world as rules in another process need it: to copy, and to be handed to their next version.
type Mirror struct{ world *World }

// Mirror gives the world's, which from then on keeps track of what changes.
func (w *World) Mirror() Mirror {
	w.stage.backlog.isKept = true
	return Mirror{w}
}

// Sample is what such rules know of an entity, beside its Place.
type Sample struct {
	Kind   uint32
	Slot   wire.Slot
	Radius int32
	Fields []byte // It is shared, so do not write to it.
}

// Place is the part of an entity that changes on most ticks.
type Place struct {
	ID      wire.EntityID
	At      aoi.Point
	Pose    Pose
	Walking bool
}

func (e *entity) place() Place { return Place{e.ID, e.At, e.pose, e.walking} }

// Ref follows one entity, so that looking at it needs no search.
type Ref struct {
	ID     wire.EntityID
	entity *entity
}

// Has reports whether a Ref's entity is in the world. Once it has been, it may be sampled.
func (m Mirror) Has(r *Ref) bool {
	if r.entity == nil || !r.entity.inWorld() { // Another player may have the slot by now.
		r.entity = cmp.Or(m.world.stage.entities.find(r.ID), r.entity)
	}
	return r.entity != nil && r.entity.inWorld()
}

// Sample gives the entity as it is now.
func (r *Ref) Sample() Sample {
	e := r.entity
	return Sample{e.Kind, e.Slot, e.radius(), e.fields.all}
}

// Place gives where it is, or last was.
func (r *Ref) Place() Place { return r.entity.place() }

// View gives the entity's cell. If it sees anything but the nine around that, it also gives all that it does see.
func (m Mirror) View(r *Ref) (_ aoi.Cell, sees []uint32) {
	if e := r.entity; e.Slot != 0 && m.world.visibility.concerns(e.Slot) {
		for _, other := range m.world.stage.View(e.ID) {
			sees = append(sees, uint32(other.ID))
		}
	}
	return r.entity.spot.Cell(), sees
}

// Count is that of the entities in the world.
func (m Mirror) Count() int { return len(m.world.stage.entities.all) }

// NextID is the one that the next Spawn gives.
func (m Mirror) NextID() wire.EntityID { return m.world.stage.lastID + 2 }

// EyeHeight is the match's.
func (m Mirror) EyeHeight() int32 { return m.world.config.EyeHeight }

// Strike casts a shot's line past its attacker. An entity with no radius has the match's hit_radius.
func (m Mirror) Strike(shot Shot) (Impact, bool) {
	w, ray := m.world, shot.Line
	ray.MaxRadius, ray.Radius = w.bodies.largest, func(e Entity) int32 {
		if body := w.stage.Body(e.ID); e.ID != shot.Attacker.ID && !body.Sensor {
			return cmp.Or(body.Radius, w.config.HitRadius)
		}
		return -1
	}
	return w.stage.Cast(ray)
}

// Redeclare gives a running world another declaration, and other rules. It fails, and changes nothing, if that cannot read the state as it is.
func (m Mirror) Redeclare(next *schema.Schema, rules *Rules) error {
	w := m.world
	holders := []*entity{&w.stage.match}
	for _, slot := range slices.Sorted(maps.Keys(w.seats.all)) {
		holders = append(holders, &w.seats.all[slot].entity)
	}
	for _, id := range slices.Sorted(maps.Keys(w.stage.entities.all)) {
		if e := w.stage.entities.find(id); e.Slot == 0 {
			holders = append(holders, e)
		}
	}
	config := Config{Schema: next}
	layouts, characters, states := map[int64]*storedLayout{}, map[*player][]byte{}, make([][]byte, len(holders))
	for i, e := range holders {
		key := int64(e.Kind)
		if i == 0 {
			key = matchKey
		}
		declaration := config.declarationOf(key)
		if layouts[key] == nil {
			stored := e.fields.declaration.Layout().Append(nil)
			if known := w.layouts[key]; known != nil {
				stored = known.next
			}
			layouts[key] = readLayout(declaration, stored)
		}
		layout := layouts[key]
		if p := w.seats.find(e.Slot); p != nil && p.layout != nil {
			layout = readLayout(declaration, p.layout)
			characters[p] = layout.next
		}
		var err error
		if states[i], err = declaration.Restore(e.fields.all); cmp.Or(layout.err, err) != nil {
			return cmp.Or(layout.err, err)
		}
	}

	w.config.Schema, w.views.schema, w.layouts = next, next, layouts
	if w.gallery != nil {
		w.gallery.views.schema = next
	}
	if w.config.Characters {
		delete(layouts, 0) // Each character has its own.
	}
	for p, layout := range characters {
		p.layout = layout
	}
	for i, e := range holders {
		if e.fields.declaration = next.Kind(e.Kind); i == 0 {
			e.fields.declaration = next.MatchState()
		}
		_ = w.stage.replace(e, states[i]) // Restore has checked it.
	}
	m.listen(rules, holders[1:])
	return nil
}

// listen starts the senses afresh for other hooks and radii. What already touches, or is in an area, is no news.
func (m Mirror) listen(rules *Rules, entities []*entity) {
	w := m.world
	w.rules, w.senses = *rules, senses{}
	w.stage.listenForSight()
	w.senses.init(w)
	w.bodies.declare()
	for _, e := range entities {
		if e.body != nil {
			e.body.sensed = sensed{from: e.At}
		}
	}
	for _, e := range entities {
		if e.inWorld() && w.bodies.concern(e) {
			w.bodies.resize(e)
		}
	}
	w.senses.look()
}
