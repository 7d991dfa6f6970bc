package world

import "github.com/douki/douki/wire"

// audience is the players who came to one area from the same one, or stayed there. Their views
// change in the same way, so they share a message.
type audience struct {
	from    *area // Nil: they have seen nothing yet.
	viewers list[viewer]
}

type viewer struct {
	slot wire.Slot
	steering
}

// sendViews sends each player what changed in their view.
func (w *World) sendViews() {
	v := &w.views
	for _, p := range w.present {
		group := v.audienceFor(p.viewpoint, p.shown.area)
		v.viewers.push(&group.viewers, viewer{p.Slot, p.steering})
		p.viewpoint, p.turned = p.shown.area, false
	}
	for _, a := range v.touched {
		for group := range v.audiences.all(a.audiences) {
			v.compose(group.from, a)
			w.address(group.viewers, &v.message)
		}
	}
}

func (v *views) audienceFor(from, to *area) *audience {
	for group := range v.audiences.all(to.audiences) {
		if group.from == from {
			return group
		}
	}
	return v.audiences.push(&v.newsOf(to).audiences, audience{from: from})
}

// address sends a message once to all who have never steered, and to each other with their own seq.
func (w *World) address(viewers list[viewer], m *message) {
	w.recipients = w.recipients[:0]
	for p := range w.views.viewers.all(viewers) {
		switch {
		case m.empty():
			if p.turned { // A player who stops gets no World, yet must learn where that left them.
				w.correct(w.seats.find(p.slot))
			}
		case p.seqTick == 0:
			w.recipients = append(w.recipients, p.slot)
		default:
			m.seq, m.seqTick = p.seq, p.seqTick
			w.sendTo(p.slot, wire.OpWorld, m)
		}
	}
	if len(w.recipients) > 0 {
		m.seq, m.seqTick = 0, 0
		w.out.Send(wire.OpWorld, w.recipients, m)
	}
}

// compose makes the message for those who looked from one area and now look from another.
// Most of it is the areas' own pieces; only what crossed a border depends on the viewer.
func (v *views) compose(from, to *area) {
	v.message.reset(v)
	if from != nil {
		v.addLosses(from, to)
	}
	v.addGains(from, to)
}

// addLosses covers the entities of the old view that are not in the new one.
func (v *views) addLosses(from, to *area) {
	for _, a := range &from.around {
		if a == nil {
			continue
		}
		if from != to && !to.sees(a) {
			v.addSettled(recordLeft, a)
		}
		for c := range v.crossings.all(a.departures) {
			if !to.sees(c.to) {
				v.message.add(c.as(recordLeft))
			}
		}
	}
}

// addGains covers the entities of the new view.
func (v *views) addGains(from, to *area) {
	for _, a := range &to.around {
		if a == nil {
			continue
		}
		if from != to && !from.sees(a) {
			v.addSettled(recordEntered, a)
		} else if !a.changes.empty() {
			v.message.areas = append(v.message.areas, a)
		}
		for c := range v.crossings.all(a.arrivals) {
			v.addArrival(c, from.sees(c.from))
		}
		for c := range v.crossings.all(a.jumps) {
			if from.sees(c.from) {
				v.message.jumped = append(v.message.jumped, uint32(c.entity.ID))
			}
		}
	}
}

func (v *views) addArrival(c *crossing, wasSeen bool) {
	if !wasSeen {
		v.message.add(c.as(recordEntered))
		return
	}
	if v.message.add(c.record); c.restated {
		v.message.add(c.as(recordChanged))
	}
}

// addSettled adds a record for each resident of an area who has not just arrived.
func (v *views) addSettled(kind recordKind, a *area) {
	for _, e := range a.residents {
		if e != nil && e.shown.since != v.tick {
			v.message.add(record{entity: e, kind: kind, handle: e.shown.handle})
		}
	}
}
