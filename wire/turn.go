package wire

import (
	"fmt"

	"github.com/douki/douki/internal/turncodec"
)

// Unpack moves a turn's packed inputs, if it has any, into Inputs. The ops share the packed bytes.
func (t *Turn) Unpack() error {
	if t.PackedInputs == nil {
		return nil
	}
	var inputs []*SlotInput
	whole := turncodec.ReadPackedOps(t.PackedInputs, func(slot uint32, op []byte) {
		if len(inputs) == 0 || inputs[len(inputs)-1].Slot != slot {
			inputs = append(inputs, &SlotInput{Slot: slot})
		}
		last := inputs[len(inputs)-1]
		last.Ops = append(last.Ops, op)
	})
	if !whole {
		return fmt.Errorf("turn %d: its packed inputs are cut off, or name no slot", t.Turn)
	}
	t.Inputs, t.PackedInputs = inputs, nil
	return nil
}
