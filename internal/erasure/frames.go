package erasure

import (
	"bytes"
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/wire"
)

// Roster takes a wire.Roster in protobuf. One that is damaged loses its players.
func (e Erasure) Roster(data []byte) []byte {
	if !e.IsIn(data) {
		return data
	}
	var roster wire.Roster
	_ = wire.Protobuf.Unmarshal(data, &roster)
	return append([]byte{}, e.Bytes(wire.Protobuf.Marshal(&wire.Roster{Joined: e.Players(roster.Joined)}))...)
}

// NameIn finds the user's name in a wire.Roster in protobuf, or gives "".
func (e Erasure) NameIn(data []byte) string {
	var roster wire.Roster
	if !e.IsIn(data) || wire.Protobuf.Unmarshal(data, &roster) != nil {
		return ""
	}
	for _, who := range roster.Joined {
		if who.UserId == e.UserID {
			return who.Username
		}
	}
	return ""
}

// Frames takes a wire.Frames in protobuf. Besides the id, it blots out each field of a state or an event that is exactly the user's name.
// Nothing changes its length, so the deltas still fit.
func (e Erasure) Frames(data []byte, name string) []byte {
	var all wire.Frames
	if data = e.Bytes(data); name == "" || !bytes.Contains(data, []byte(name)) || wire.Protobuf.Unmarshal(data, &all) != nil {
		return data
	}
	blot := func(message []byte) {
		for field := range protoscan.Records(message) {
			if field.Type == protowire.BytesType && string(field.Value) == name {
				copy(field.Value, bytes.Repeat([]byte{'*'}, len(name)))
			}
		}
	}
	for _, frame := range all.Frames {
		eachState(frame.World.GetPacked(), blot)
		blot(frame.World.GetMatchState())
		for _, sight := range frame.Sights {
			blot(sight.PrivateState)
		}
		for _, notice := range frame.Notices {
			blot(notice.Event.GetData())
		}
	}
	return wire.Protobuf.Marshal(&all)
}

// eachState visits the states and deltas in a packed World, whose records docs/protocol.md describes.
func eachState(packed []byte, visit func([]byte)) {
	const left, entered, crossed, changed = 0, 1, 2, 3
	number := func() uint64 {
		n, size := binary.Uvarint(packed)
		if size <= 0 {
			size = len(packed)
		}
		packed = packed[size:]
		return n
	}
	for len(packed) > 0 {
		kind := number()
		for range [...]int{left: 1, entered: 5, crossed: 3, changed: 1, 1}[min(kind, changed+1)] {
			number()
		}
		if kind == entered || kind == changed {
			size := number()
			size = min(size, uint64(len(packed)))
			visit(packed[:size])
			packed = packed[size:]
		}
	}
}
