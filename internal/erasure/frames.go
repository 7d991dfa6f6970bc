package erasure

import (
	"bytes"
	"encoding/binary"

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

// Frames takes a wire.Frames in protobuf, and treats each state, event and verdict as Value does.
// Nothing changes its length, so the deltas still fit.
func (e Erasure) Frames(data []byte) []byte {
	var all wire.Frames
	if data = e.Bytes(data); e.Name == "" || !bytes.Contains(data, []byte(e.Name)) || wire.Protobuf.Unmarshal(data, &all) != nil {
		return data
	}
	blot := func(value []byte) { e.blot(value, 0) }
	for _, frame := range all.Frames {
		eachState(frame.World.GetPacked(), blot)
		blot(frame.World.GetMatchState())
		for _, sight := range frame.Sights {
			blot(sight.PrivateState)
		}
		for _, notice := range frame.Notices {
			if blot(notice.Event.GetData()); notice.Verdict != nil {
				notice.Verdict.Reason = string(e.Value([]byte(notice.Verdict.Reason)))
			}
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
