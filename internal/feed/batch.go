package feed

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// form is how one client gets its turns.
type form int

const (
	plainForm form = iota
	packedForm
	jsonForm
	formCount
)

// batch encodes runs of logged turns as wire.Turns messages.
type batch struct {
	scratch []byte
	packer  turncodec.Packer
}

// encode returns the turns from first on, up to horizon or maxBytes, and the last one that it took.
// It always takes the first, since a turn cannot be divided.
func (b *batch) encode(log *lockstep.Log, first, horizon lockstep.Turn, form form, maxBytes int) ([]byte, lockstep.Turn) {
	const trailerBytes = len(`],"behind":4294967295}`)
	data, last := b.scratch[:0], first-1
	if form == jsonForm {
		data = append(data, `{"turns":[`...)
	}
	for ; last < horizon; last++ {
		size := len(data)
		if data = b.appendTurn(data, log.At(last+1), form, last < first); last >= first && len(data)+trailerBytes > maxBytes {
			data = data[:size]
			break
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

func (b *batch) appendTurn(data, logged []byte, form form, isFirst bool) []byte {
	switch form {
	case plainForm:
		return turncodec.AppendTurn(data, logged)
	case packedForm:
		return turncodec.AppendTurn(data, b.packer.Pack(logged))
	}
	if !isFirst {
		data = append(data, ',')
	}
	data, err := AppendTurnJSON(data, logged)
	if err != nil {
		panic(fmt.Sprintf("feed: the turn log is damaged: %v", err))
	}
	return data
}

// AppendTurnJSON writes a logged turn in JSON. Only the rare turn that holds more than inputs goes through protojson,
// which is many times slower.
func AppendTurnJSON(data, logged []byte) ([]byte, error) {
	if data, ok := turncodec.AppendJSON(data, logged); ok {
		return data, nil
	}
	var turn wire.Turn
	if err := wire.Protobuf.Unmarshal(logged, &turn); err != nil {
		return data, err
	}
	return append(data, wire.JSON.Marshal(&turn)...), nil
}
