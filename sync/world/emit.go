package world

import (
	"fmt"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// maxEventJSONBytes keeps a declared event within a small frame, though JSON writes out its names and zeros.
const maxEventJSONBytes = maxBatchBytes

// Emit is Send for an event of game.proto. Its hearers get the fields that everyone sees.
func (s *Stage) Emit(id wire.EntityID, event declared.Message) error {
	return s.emit(event, schema.Everyone, func(data []byte) error { return s.Send(id, data) })
}

// EmitAt is SendAt for one.
func (s *Stage) EmitAt(at aoi.Point, event declared.Message) error {
	return s.emit(event, schema.Everyone, func(data []byte) error { return s.SendAt(at, data) })
}

// EmitTo is SendTo for one. That player also gets the fields that an owner sees.
func (s *Stage) EmitTo(slot wire.Slot, event declared.Message) error {
	return s.emit(event, schema.Owner, func(data []byte) error { return s.SendTo(slot, data) })
}

// EmitAll is Broadcast for one.
func (s *Stage) EmitAll(event declared.Message) error {
	return s.emit(event, schema.Everyone, s.Broadcast)
}

// emit sends the hearer's view as plain bytes, and then names the notice that this has made.
func (s *Stage) emit(event declared.Message, hearer schema.Party, send func([]byte) error) error {
	of := event.Declaration()
	if !of.IsEvent {
		return fmt.Errorf("%s is no event; give it option (douki.event)", of.Name)
	}
	data, err := of.AppendView(nil, event.Append(nil), hearer)
	if err != nil {
		return err
	}
	fields := of.AppendJSON(nil, data, hearer)
	if err := checkSize("event in JSON", fields, maxEventJSONBytes); err != nil {
		return err
	}
	if err := send(data); err != nil {
		return err
	}
	n := &s.notices[len(s.notices)-1]
	n.message.(*wire.Event).Name = &of.Name
	n.encoded[wire.JSON] = wire.WithFields(wire.JSON.Marshal(n.message), fields)
	return nil
}
