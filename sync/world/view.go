package world

import (
	"slices"

	"github.com/douki/douki/wire"
)

// audience is the players who came to one area from the same one, or stayed there. Their views
// change in the same way, so they share a message.
type audience struct {
	from   *area // Nil: they have seen nothing yet.
	slots  []wire.Slot
	pilots []*player // Those who have steered get a copy with their own seq.
}

// sendViews sends each player what changed in their view.
func (w *World) sendViews() {
	v := &w.views
	for _, p := range w.present {
		v.enrol(p)
	}
	for _, a := range v.watched {
		for i := range a.audiences {
			v.message.compose(w.tick, a.audiences[i].from, a)
			w.address(&a.audiences[i], &v.message)
		}
		a.audiences = a.audiences[:0]
	}
	v.watched = emptied(v.watched)
}

// enrol adds a player to the audience for the way that they have come.
func (v *views) enrol(p *player) {
	a := p.is.area
	if len(a.audiences) == 0 {
		v.watched = append(v.watched, a)
	}
	i := 0
	for i < len(a.audiences) && a.audiences[i].from != p.viewpoint {
		i++
	}
	if i == len(a.audiences) {
		a.audiences = slices.Grow(a.audiences, 1)[:i+1] // With the room that its lists had before.
	}
	group := &a.audiences[i]
	group.from, p.viewpoint = p.viewpoint, a
	if p.seqTick == 0 {
		group.slots = append(group.slots, p.Slot)
	} else {
		group.pilots = append(group.pilots, p)
	}
}

func (w *World) address(group *audience, m *message) {
	changed := len(m.pieces) > 0
	if changed && len(group.slots) > 0 {
		w.out.Send(wire.OpWorld, group.slots, m)
	}
	for _, p := range group.pilots {
		if changed {
			m.seq, m.seqTick = p.seq, p.seqTick
			w.sendTo(p, wire.OpWorld, m)
		} else if p.turned {
			// A player who stops gets no World, yet must learn where the Steer left them.
			w.correct(p)
		}
		p.turned = false
	}
	*group = audience{slots: group.slots[:0], pilots: emptied(group.pilots)}
}

// compose makes the message for those who looked from one area and now look from another.
// Most of it is the areas' own pieces; only crossings depend on the viewer.
func (m *message) compose(tick uint32, from, to *area) {
	m.tick, m.seq, m.seqTick, m.pieces = tick, 0, 0, m.pieces[:0]
	m.crossings.reset()
	if from != nil {
		m.addLosses(from, to)
	}
	m.addGains(from, to)
	m.include(&m.crossings)
}

// addLosses covers the entities of the old view that are not in the new one.
func (m *message) addLosses(from, to *area) {
	for _, a := range from.around {
		if a == nil {
			continue
		}
		if from != to && !sees(to, a) {
			m.crossings.addSettled(recordLeft, a)
		}
		for _, e := range a.departures {
			if !sees(to, e.is.area) {
				m.crossings.add(recordLeft, e)
			}
		}
	}
}

// addGains covers the entities of the new view.
func (m *message) addGains(from, to *area) {
	for _, a := range to.around {
		if a == nil {
			continue
		}
		if from == to || sees(from, a) {
			m.include(&a.changes)
		} else {
			m.crossings.addSettled(recordEntered, a)
		}
		for _, e := range a.arrivals {
			if sees(from, e.was.area) {
				m.crossings.addDifferences(e)
			} else {
				m.crossings.add(recordEntered, e)
			}
		}
	}
}

func sees(viewpoint, a *area) bool {
	return viewpoint != nil && a != nil && viewpoint.cell.Sees(a.cell)
}
