package room

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// maxBatchBytes keeps a message, as base64, under the 256 KB that Nakama's .NET SDK reads by default.
// A batch ends with the turn that reaches it.
const maxBatchBytes = 128 << 10

// batch encodes runs of logged turns as wire.Turns messages.
type batch struct {
	scratch, repacked, ops []byte
	turn                   wire.Turn
}

// form is how one client gets its turns.
type form int

const (
	plainForm form = iota
	packedForm
	jsonForm
	formCount
)

// encode returns the turns from first on, up to horizon or maxBatchBytes, and the last one that it took.
func (b *batch) encode(log *lockstep.Log, first, horizon lockstep.Turn, form form) ([]byte, lockstep.Turn) {
	data, last := b.scratch[:0], first-1
	if form == jsonForm {
		data = append(data, `{"turns":[`...)
	}
	for last < horizon && len(data) < maxBatchBytes {
		last++
		switch form {
		case jsonForm:
			data = b.appendJSON(comma(data, int(last-first)), log.At(last))
		case packedForm:
			data = appendLogged(data, b.pack(log.At(last)))
		default:
			data = appendLogged(data, log.At(last))
		}
	}
	switch behind := uint64(horizon - last); {
	case form == jsonForm:
		data = append(strconv.AppendUint(append(data, `],"behind":`...), behind, 10), '}')
	case behind > 0:
		data = protowire.AppendVarint(protowire.AppendTag(data, 2, protowire.VarintType), behind)
	}
	if len(data) >= maxBatchBytes/8 {
		b.scratch = nil // Not worth keeping for the live turns that follow a catch-up.
		return data, last
	}
	b.scratch = data
	return slices.Clone(data), last
}

func appendLogged(turns, turn []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(turns, 1, protowire.BytesType), turn)
}

// appendJSON writes a logged turn. protojson is several times slower, and a catch-up runs in the match loop.
func (b *batch) appendJSON(data, logged []byte) []byte {
	turn := &b.turn
	if err := proto.Unmarshal(logged, turn); err != nil {
		panic(fmt.Sprintf("room: the turn log is damaged: %v", err))
	}
	if len(turn.Joined)+len(turn.Left)+len(turn.Draws) > 0 {
		return append(data, wire.JSON.Marshal(turn)...)
	}
	data = strconv.AppendUint(append(data, `{"turn":`...), uint64(turn.Turn), 10)
	data = append(data, `,"inputs":[`...)
	for i, input := range turn.Inputs {
		data = strconv.AppendUint(append(comma(data, i), `{"slot":`...), uint64(input.Slot), 10)
		data = append(data, `,"ops":[`...)
		for j, op := range input.Ops {
			data = append(base64.StdEncoding.AppendEncode(append(comma(data, j), '"'), op), '"')
		}
		data = append(data, "]}"...)
	}
	return append(data, `],"joined":[],"left":[],"draws":[]}`...)
}

func comma(data []byte, index int) []byte {
	if index > 0 {
		return append(data, ',')
	}
	return data
}
