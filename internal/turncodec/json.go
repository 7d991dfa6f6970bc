package turncodec

import (
	"encoding/base64"
	"strconv"

	"github.com/douki/douki/internal/protoscan"
)

// AppendJSON writes a logged turn in JSON, several times faster than protojson. It reports false, and
// appends nothing, for the rare turn that holds more than inputs.
func AppendJSON(data, logged []byte) (_ []byte, ok bool) {
	start, inputs := len(data), 0
	for field, v := range protoscan.Fields(logged) {
		switch begun := len(data) > start; {
		case field == numberField && !begun:
			data = strconv.AppendUint(append(data, `{"turn":`...), v.Number, 10)
			data = append(data, `,"inputs":[`...)
		case field == inputsField && begun:
			data = appendSlotInputJSON(appendComma(data, inputs), v.Bytes)
			inputs++
		default:
			return data[:start], false
		}
	}
	if len(data) == start {
		return data, false
	}
	return append(data, `],"joined":[],"left":[],"draws":[],"quit":[]}`...), true
}

func appendSlotInputJSON(data, input []byte) []byte {
	var slot uint64
	ops := 0
	for field, v := range protoscan.Fields(input) {
		if field == slotField {
			slot = v.Number
			break // The log has the slot first.
		}
	}
	data = append(strconv.AppendUint(append(data, `{"slot":`...), slot, 10), `,"ops":[`...)
	for field, v := range protoscan.Fields(input) {
		if field == opsField {
			data = append(base64.StdEncoding.AppendEncode(append(appendComma(data, ops), '"'), v.Bytes), '"')
			ops++
		}
	}
	return append(data, "]}"...)
}

func appendComma(data []byte, index int) []byte {
	if index > 0 {
		return append(data, ',')
	}
	return data
}
