package world

import (
	"bytes"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

const (
	// maxEventBytes keeps a client's event within Nakama's 4 KB, even as base64 inside base64.
	maxEventBytes = 2048
	// maxRuleEventsPerTick bounds what a game's rules may send. Past it, sending fails.
	maxRuleEventsPerTick = 4096
)

// notice is an Event or a Verdict that waits for its tick's World, so that those who get it
// already know the entity that it is about.
type notice struct {
	op          wire.Op
	message     proto.Message
	about       *entity     // It reaches those who see this entity,
	cell        *aoi.Cell   // or this cell,
	lastViewers []wire.Slot // or who saw the entity until it went,
	everyone    bool        // or all,
	addressee   *player     // and this player wherever they are.
	// attacker keeps it from those to whom that entity is hidden.
	attacker wire.EntityID
	at       aoi.Point // In the cell.
	gone     bool      // The entity that it is about has left the world.

	encoded [2][]byte // By encoding, once needed.
	// direct is the run of Stage.addressees who get it as a message of its own.
	direct [2]int
}

// Encode does its work once for each encoding.
func (n *notice) Encode(encoding wire.Encoding) []byte {
	if n.encoded[encoding] == nil {
		n.encoded[encoding] = encoding.Marshal(n.message)
	}
	return n.encoded[encoding]
}

// Event passes a player's bytes, after the next tick's World, to those who then see the player.
func (w *World) Event(slot wire.Slot, message *wire.ClientEvent) *wire.Refusal {
	p, refusal := w.actor(slot)
	if refusal != nil {
		return refusal
	}
	if err := checkSize("event", message.Data, maxEventBytes); err != nil {
		return wire.Refuse(wire.TooLarge, "%v", err)
	}
	data := bytes.Clone(message.Data)
	// The event takes its place first, so that it precedes any that the rules send in answer.
	place := len(w.stage.notices)
	w.stage.notices = append(w.stage.notices, eventFrom(&p.entity, data))
	if allow := w.rules.AllowEvent; allow != nil && !allow(p.Entity, data) {
		w.stage.notices = slices.Delete(w.stage.notices, place, place+1)
		return wire.Refuse(wire.NotAllowed, "the game's rules refused this event")
	}
	return nil
}

// Send passes at most 2,048 bytes, as an Event, to the players who see an entity at the end of
// the tick or, if it is gone by then, saw it last.
func (s *Stage) Send(id wire.EntityID, data []byte) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	return s.queue(eventFrom(e, bytes.Clone(data)), data)
}

// SendAt is like Send for the players who see a point. The Event's entity is 0.
func (s *Stage) SendAt(at aoi.Point, data []byte) error {
	cell := s.grid.CellAt(at)
	return s.queue(notice{op: wire.OpEvent, message: &wire.Event{Data: bytes.Clone(data)}, cell: &cell, at: at}, data)
}

// SendTo is like Send for one player, wherever they are. The Event's entity is 0, and no spectator gets it.
func (s *Stage) SendTo(slot wire.Slot, data []byte) error {
	p := s.world.seats.find(slot)
	if p == nil || !p.isConnected() {
		return fmt.Errorf("the player of slot %d is not in the world", slot)
	}
	return s.queue(notice{op: wire.OpEvent, message: &wire.Event{Data: bytes.Clone(data)}, addressee: p}, data)
}

// Broadcast is like Send for every player and spectator. The Event's entity is 0.
func (s *Stage) Broadcast(data []byte) error {
	return s.queue(notice{op: wire.OpEvent, message: &wire.Event{Data: bytes.Clone(data)}, everyone: true}, data)
}

func (s *Stage) queue(n notice, data []byte) error {
	if err := checkSize("event", data, maxEventBytes); err != nil {
		return err
	}
	if s.ruleEvents == maxRuleEventsPerTick {
		return fmt.Errorf("the rules have sent %d events in this tick, which is the limit", s.ruleEvents)
	}
	s.ruleEvents++
	s.notices = append(s.notices, n)
	return nil
}

func eventFrom(e *entity, data []byte) notice {
	return notice{op: wire.OpEvent, message: &wire.Event{Entity: uint32(e.ID), Data: data}, about: e}
}

func checkSize(what string, data []byte, limit int) error {
	if len(data) > limit {
		return fmt.Errorf("the %s has %d bytes; at most %d fit", what, len(data), limit)
	}
	return nil
}

// findLastViewers addresses the notices about entities that have gone, while the views are still the last tick's.
func (d *dispatch) findLastViewers() {
	w := d.world
	for i := range w.stage.notices {
		n := &w.stage.notices[i]
		if n.gone = n.about != nil && !n.about.inWorld(); !n.gone || n.about.shown.area == nil {
			continue
		}
		for _, p := range w.present {
			if p.view == nil && p.viewpoint != nil && p.viewpoint.cell.Sees(n.about.shown.area.cell) {
				n.lastViewers = append(n.lastViewers, p.Slot)
			}
		}
	}
}

// addressNotices puts each notice in its hearers' Worlds, or notes that it must follow those.
func (d *dispatch) addressNotices() {
	s := &d.world.stage
	for i := range s.notices {
		n := &s.notices[i]
		n.direct[0] = len(s.addressees)
		told := n.addressee == nil || !n.addressee.isConnected()
		tell := func(p *player) {
			d.world.camera.noteHearer(i, p)
			if told = told || p == n.addressee; !p.post.add(n) {
				s.addressees = append(s.addressees, p.Slot)
			}
		}
		if d.tellHearers(n, tell); !told {
			tell(n.addressee)
		}
		n.direct[1] = len(s.addressees)
	}
}

func (d *dispatch) tellHearers(n *notice, tell func(*player)) {
	w := d.world
	if n.everyone {
		for _, p := range w.present {
			tell(p)
		}
		return
	}
	for _, p := range w.sights.filtered {
		if p.view.hears(n) {
			tell(p)
		}
	}
	for _, slot := range n.lastViewers {
		tell(w.seats.find(slot))
	}
	cell := n.cell
	if n.about != nil && !n.gone {
		cell = &n.about.shown.area.cell
	}
	if cell == nil || len(w.sights.filtered) == len(w.present) {
		return
	}
	for _, a := range w.views.neighbours(*cell) {
		for _, e := range a.residents {
			if e == nil || e.Slot == 0 {
				continue
			}
			if p := w.seats.find(e.Slot); p.view == nil && p.isConnected() {
				tell(p)
			}
		}
	}
}

func (d *dispatch) sendNotices() {
	s := &d.world.stage
	for i := range s.notices {
		if n := &s.notices[i]; n.direct[0] < n.direct[1] {
			d.out.Send(n.op, s.addressees[n.direct[0]:n.direct[1]], n)
		}
	}
	s.notices, s.addressees, s.ruleEvents = emptied(s.notices), s.addressees[:0], 0
}
