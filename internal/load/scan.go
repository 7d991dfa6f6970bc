package load

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/wire"
)

// The numbers of the fields that are read without decoding their message.
const (
	envelopeMatchData protowire.Number = 14
	matchDataOp       protowire.Number = 3
	matchDataPayload  protowire.Number = 4
)

// scanMatchData reports false for an envelope of any other kind.
func scanMatchData(envelope []byte) (op wire.Op, payload []byte, ok bool) {
	for field, data := range protoscan.Fields(envelope) {
		if field != envelopeMatchData {
			continue
		}
		ok = true
		for field, v := range protoscan.Fields(data.Bytes) {
			switch field {
			case matchDataOp:
				op = wire.Op(v.Number)
			case matchDataPayload:
				payload = v.Bytes
			}
		}
	}
	return op, payload, ok
}
