package room

import (
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// maxBatchBytes keeps a message, as base64, under the 256 KB that Nakama's .NET SDK reads by default.
// A batch ends with the turn that reaches it.
const maxBatchBytes = 128 << 10

// batch encodes runs of logged turns as wire.Turns messages.
type batch struct {
	scratch []byte
	packer  turncodec.Packer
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
			if last > first {
				data = append(data, ',')
			}
			data = appendJSON(data, log.At(last))
		case packedForm:
			data = turncodec.AppendTurn(data, b.packer.Pack(log.At(last)))
		default:
			data = turncodec.AppendTurn(data, log.At(last))
		}
	}
	if behind := uint32(horizon - last); form == jsonForm {
		data = append(strconv.AppendUint(append(data, `],"behind":`...), uint64(behind), 10), '}')
	} else {
		data = turncodec.AppendBehind(data, behind)
	}
	if len(data) >= maxBatchBytes/8 {
		b.scratch = nil // Not worth keeping for the live turns that follow a catch-up.
		return data, last
	}
	b.scratch = data
	return slices.Clone(data), last
}

// appendJSON leaves to protojson only the turns that the codec does not write: a catch-up runs in the match loop.
func appendJSON(data, logged []byte) []byte {
	if data, ok := turncodec.AppendJSON(data, logged); ok {
		return data
	}
	var turn wire.Turn
	if err := proto.Unmarshal(logged, &turn); err != nil {
		panic(fmt.Sprintf("room: the turn log is damaged: %v", err))
	}
	return append(data, wire.JSON.Marshal(&turn)...)
}
