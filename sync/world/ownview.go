package world

import (
	"bytes"
	"math"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// ownView is the view of one who cannot share their neighbours': it remembers what they have been told of each entity,
// and compares that with the world on every tick.
type ownView struct {
	entries []entry
	places  map[wire.EntityID]int // In entries.
	// Handles are the view's own. The areas' would show how many entities are hidden.
	freeHandles []uint32
	nextHandle  uint32
	// lost are the entities that left it lately, since hits are judged in the past.
	lost []stay
	// begun is set once the viewer has had a World.
	begun bool

	// These are of the last refresh. The lens has no eye if there is nobody to look from.
	lens          lens
	tick          uint32
	records       []record
	jumped, waits []uint32
	moving        []candidate
}

// entry is an entity as the viewer knows it.
type entry struct {
	entity *entity
	handle uint32
	at     aoi.Point
	pose   Pose
	state  []byte
	// These are ticks: when it entered, when it was last in sight, and since when a move has waited.
	since, seenAt, waitingSince uint32
	jumped                      bool
}

// stay is the ticks from which and before which an entity was in a view.
type stay struct {
	id           wire.EntityID
	since, until uint32
}

func newOwnView() *ownView { return &ownView{places: map[wire.EntityID]int{}, nextHandle: firstHandle} }

// ownViewFrom takes over the shared view that was last drawn from an area, if any.
func ownViewFrom(viewpoint *area) *ownView {
	o := newOwnView()
	if viewpoint == nil {
		return o
	}
	o.begun = true
	taken := map[uint32]bool{}
	for _, a := range viewpoint.around {
		for i := 0; a != nil && i < len(a.residents); i++ {
			if e := a.residents[i]; e != nil {
				o.add(e, e.shown.handle, 0)
				taken[e.shown.handle], o.nextHandle = true, max(o.nextHandle, e.shown.handle+1)
			}
		}
	}
	for handle := o.nextHandle - 1; handle >= firstHandle; handle-- {
		if !taken[handle] {
			o.freeHandles = append(o.freeHandles, handle)
		}
	}
	return o
}

func (o *ownView) add(e *entity, handle, tick uint32) {
	o.places[e.ID] = len(o.entries)
	o.entries = append(o.entries, entry{entity: e, handle: handle, at: e.shown.at, pose: e.shown.pose, state: e.shown.state, since: tick, seenAt: tick})
}

// refresh works out this tick's records. It remembers for so many ticks what has left.
func (o *ownView) refresh(v *views, entities *entityIndex, l lens, maxMoves int, memory uint32) {
	o.lens, o.tick = l, v.tick
	o.records, o.jumped, o.waits, o.moving = emptied(o.records), o.jumped[:0], o.waits[:0], o.moving[:0]
	o.lost = slices.DeleteFunc(o.lost, func(s stay) bool { return s.until+memory < o.tick })
	if l.eye != nil {
		v.eachWithin(l.eye.shown.area, l.cells, o.consider)
		l.eachDistant(entities, o.consider)
	}
	for i := 0; i < len(o.entries); {
		if o.entries[i].seenAt != o.tick {
			o.drop(i)
		} else {
			o.compare(i)
			i++
		}
	}
	for _, c := range o.choose(maxMoves) {
		o.move(&o.entries[c.index()])
	}
	if !slices.ContainsFunc(o.waits, func(wait uint32) bool { return wait > 0 }) {
		o.waits = o.waits[:0]
	}
}

func (o *ownView) consider(e *entity) {
	if !o.lens.shows(e, o.lens.eye.shown.area.cell, e.shown.area.cell) {
		return
	}
	if i, known := o.places[e.ID]; known {
		o.entries[i].entity, o.entries[i].seenAt = e, o.tick
		return
	}
	handle := o.nextHandle
	if last := len(o.freeHandles) - 1; last >= 0 {
		handle, o.freeHandles = o.freeHandles[last], o.freeHandles[:last]
	} else {
		o.nextHandle++
	}
	o.add(e, handle, o.tick)
	o.records = append(o.records, record{entity: e, kind: recordEntered, handle: handle})
}

// drop puts the last entry in the place of one that has left.
func (o *ownView) drop(i int) {
	gone, last := o.entries[i], len(o.entries)-1
	o.records = append(o.records, record{entity: gone.entity, kind: recordLeft, handle: gone.handle})
	o.freeHandles, o.lost = append(o.freeHandles, gone.handle), append(o.lost, stay{gone.entity.ID, gone.since, o.tick})
	o.entries[i], o.places[o.entries[last].entity.ID] = o.entries[last], i
	o.entries[last], o.entries = entry{}, o.entries[:last]
	delete(o.places, gone.entity.ID)
}

func (o *ownView) compare(i int) {
	known := &o.entries[i]
	e := known.entity
	if !bytes.Equal(known.state, e.State) {
		known.state = e.State
		o.records = append(o.records, record{entity: e, kind: recordChanged, handle: known.handle})
	}
	if known.at == e.At && known.pose == e.pose {
		known.waitingSince, known.jumped = 0, false
		return
	}
	if known.waitingSince == 0 {
		known.waitingSince = o.tick
	}
	known.jumped = known.jumped || e.shown.jumpedAt == o.tick
	o.moving = append(o.moving, candidate(i))
}

func (o *ownView) move(known *entry) {
	e := known.entity
	step := aoi.Point{X: e.At.X - known.at.X, Y: e.At.Y - known.at.Y}
	o.records = append(o.records, record{entity: e, kind: recordMoved, handle: known.handle, step: step, turn: e.pose.minus(known.pose)})
	if o.waits = append(o.waits, o.tick-known.waitingSince); known.jumped {
		o.jumped = append(o.jumped, uint32(e.ID))
	}
	known.at, known.pose, known.waitingSince, known.jumped = e.At, e.pose, 0, false
}

// candidate is an index in entries, below a rank, so that sorting numbers puts the most urgent first.
type candidate uint64

func (c candidate) index() int { return int(uint32(c)) }

// choose gives half of a budget to the moves that have waited longest, and the rest to those that are near for their wait.
func (o *ownView) choose(budget int) []candidate {
	if budget == 0 || len(o.moving) <= budget {
		return o.moving
	}
	rank := func(list []candidate, by func(*entry) uint32) {
		for i, c := range list {
			list[i] = candidate(by(&o.entries[c.index()]))<<32 | candidate(c.index())
		}
		slices.Sort(list)
	}
	rank(o.moving, func(known *entry) uint32 { return known.waitingSince })
	rank(o.moving[(budget+1)/2:], func(known *entry) uint32 {
		if known.entity == o.lens.own { // Its predictor needs every tick.
			return 0
		}
		return math.Float32bits(float32(1+distance(o.lens.eye.At, known.entity.At)) / float32(1+o.tick-known.waitingSince))
	})
	return o.moving[:budget]
}

// compose makes the last refresh the message that is being sent.
func (o *ownView) compose(v *views, deltas bool) {
	m := &v.message
	m.reset(v, !o.begun, deltas)
	o.begun = true
	m.records, m.jumped, m.waits = append(m.records, o.records...), append(m.jumped, o.jumped...), append(m.waits, o.waits...)
}

// showed reports whether an entity was in the view at a recent tick.
func (o *ownView) showed(id wire.EntityID, tick uint32) bool {
	if i, known := o.places[id]; known && o.entries[i].since <= tick {
		return true
	}
	return slices.ContainsFunc(o.lost, func(s stay) bool { return s.id == id && s.since <= tick && tick < s.until })
}

// hears reports whether a notice of this tick is about something in the view.
func (o *ownView) hears(n *notice) bool {
	switch l := o.lens; {
	case l.eye == nil || n.attacker != 0 && l.hides(n.attacker):
		return false
	case l.walled && n.attacker != 0 && n.about != l.eye && !o.showed(n.attacker, o.tick):
		return false
	case n.cell != nil:
		return l.reaches(l.eye.shown.area.cell, *n.cell) && (!l.walled || l.sees(l.spotAt(n.at)))
	case n.about == nil:
		return false
	case n.gone:
		return !l.hides(n.about.ID) && slices.ContainsFunc(o.lost, func(s stay) bool { return s.id == n.about.ID && s.until == o.tick })
	}
	_, known := o.places[n.about.ID]
	return known
}
