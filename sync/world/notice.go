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
	sender      *player     // and this player wherever they are.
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
	return s.post(eventFrom(e, bytes.Clone(data)), data)
}

// SendAt is like Send for the players who see a point. The Event's entity is 0.
func (s *Stage) SendAt(at aoi.Point, data []byte) error {
	cell := s.grid.CellAt(at)
	return s.post(notice{op: wire.OpEvent, message: &wire.Event{Data: bytes.Clone(data)}, cell: &cell}, data)
}

func (s *Stage) post(n notice, data []byte) error {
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
func (w *World) findLastViewers() {
	for i := range w.stage.notices {
		n := &w.stage.notices[i]
		if n.about == nil || n.about.inWorld() || n.about.shown.area == nil {
			continue
		}
		for _, p := range w.present {
			if p.viewpoint != nil && p.viewpoint.cell.Sees(n.about.shown.area.cell) {
				n.lastViewers = append(n.lastViewers, p.Slot)
			}
		}
	}
}

func (w *World) sendNotices() {
	for _, n := range w.stage.notices {
		if n.about != nil && n.about.inWorld() {
			n.cell = &n.about.shown.area.cell
		}
		to := append(w.recipients[:0], n.lastViewers...)
		if n.cell != nil {
			to = w.views.appendViewers(to, *n.cell)
		}
		if n.sender != nil && n.sender.inWorld() && !slices.Contains(to, n.sender.Slot) {
			to = append(to, n.sender.Slot)
		}
		if w.recipients = to; len(to) > 0 {
			w.out.Send(n.op, to, wire.PayloadOf(n.message))
		}
	}
	w.stage.notices, w.stage.ruleEvents = emptied(w.stage.notices), 0
}
