package world

import "github.com/douki/douki/wire"

// dispatch sends the players their views and notices.
type dispatch struct {
	world *World
	out   Outbox
	// Room for the lists that the Outbox is given.
	recipient                  [1]wire.Slot
	recipients, postRecipients []wire.Slot
}

// sendTo sends a message to one player at once.
func (d *dispatch) sendTo(slot wire.Slot, op wire.Op, payload wire.Payload) {
	d.recipient[0] = slot
	d.out.Send(op, d.recipient[:], payload)
}

// audience is the players who came to one area from the same one, or stayed there. Their views
// change in the same way, so they share a message.
type audience struct {
	from    *area // Nil: they have seen nothing yet.
	viewers list[viewer]
	deltas  bool
}

type viewer struct {
	slot wire.Slot
	steering
	post *post // Nil if there is none.
}

// sendViews sends each player what changed in their view.
func (d *dispatch) sendViews() {
	w := d.world
	v := &w.views
	for _, p := range w.present {
		to := viewer{p.Slot, p.steering, p.pendingPost()}
		if p.view != nil {
			p.view.compose(v, p.deltas)
			d.sendOwn(to, &v.message)
		} else {
			v.viewers.push(&v.audienceFor(p.viewpoint, p.shown.area, p.deltas).viewers, to)
		}
		p.viewpoint, p.turned = p.shown.area, false
	}
	for _, a := range v.touched {
		for group := range v.audiences.all(a.audiences) {
			v.compose(group.from, a, group.deltas)
			d.address(group.viewers, &v.message)
		}
	}
}

func (v *views) audienceFor(from, to *area, deltas bool) *audience {
	for group := range v.audiences.all(to.audiences) {
		if group.from == from && group.deltas == deltas {
			return group
		}
	}
	return v.audiences.push(&v.newsOf(to).audiences, audience{from: from, deltas: deltas})
}

// address sends a message once to all who need the same bytes. Those who steer need their own seq.
func (d *dispatch) address(viewers list[viewer], m *message) {
	w := d.world
	var common *post
	plain, posted := d.recipients[:0], d.postRecipients[:0]
	for p := range w.views.viewers.all(viewers) {
		switch {
		case p.seqTick != 0:
			d.sendOwn(*p, m)
		case p.post == nil:
			plain = append(plain, p.slot)
		case common == nil || common.equals(p.post):
			common, posted = p.post, append(posted, p.slot)
		default:
			d.sendOwn(*p, m)
		}
	}
	d.recipients, d.postRecipients = plain, posted
	if m.seq, m.seqTick, m.post = 0, 0, nil; len(plain) > 0 && !m.empty() {
		d.out.Send(wire.OpWorld, plain, m)
	}
	if m.post = common; common != nil {
		d.out.Send(wire.OpWorld, posted, m)
		for _, slot := range posted {
			w.seats.find(slot).post.reset()
		}
	}
}

func (d *dispatch) sendOwn(to viewer, m *message) {
	if !m.hasView() && to.turned { // A player who stops gets no news of their view, yet must learn where that left them.
		d.correct(d.world.seats.find(to.slot))
	}
	if m.seq, m.seqTick, m.post = 0, to.seqTick, to.post; to.seqTick != 0 {
		m.seq = to.seq
	}
	if !m.empty() || to.post != nil {
		d.sendTo(to.slot, wire.OpWorld, m)
		to.post.reset()
	}
}

// compose makes the message for those who looked from one area and now look from another.
// Most of it is the areas' own pieces; only what crossed a border depends on the viewer.
func (v *views) compose(from, to *area, deltas bool) {
	v.message.reset(v, from == nil, deltas)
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
		v.message.add(record{entity: c.entity, kind: recordEntered, handle: c.entity.shown.handle})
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
