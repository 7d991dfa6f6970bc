package room

import (
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// maxDrawsPerSeat bounds the ids that are remembered in order to know a repeat.
const maxDrawsPerSeat = 20_000

// draws is the numbers that the server has drawn from the match's secret.
type draws struct {
	secret []byte
	count  uint32
	ids    map[wire.Slot]map[uint32]struct{}
}

// next returns the answer to a Draw, which counts only once it is noted. For a repeat it returns nothing.
func (d *draws) next(slot wire.Slot, draw *wire.Draw) (*wire.Drawn, *wire.Refusal) {
	switch _, repeat := d.ids[slot][draw.Id]; {
	case repeat:
		return nil, nil
	case draw.Bound == 0:
		return nil, wire.Refuse(wire.Malformed, "bound is 0; a draw needs a bound of at least 1")
	case len(d.ids[slot]) >= maxDrawsPerSeat:
		return nil, wire.Refuse(wire.TooLarge, "a player may draw %d times in one match", maxDrawsPerSeat)
	}
	index := d.count + 1
	return &wire.Drawn{Index: index, Slot: uint32(slot), Id: draw.Id, Bound: draw.Bound, Value: rng.Drawn(d.secret, index, draw.Bound)}, nil
}

func (d *draws) note(drawn *wire.Drawn) {
	slot := wire.Slot(drawn.Slot)
	if d.ids == nil {
		d.ids = map[wire.Slot]map[uint32]struct{}{}
	}
	if d.ids[slot] == nil {
		d.ids[slot] = map[uint32]struct{}{}
	}
	d.count, d.ids[slot][drawn.Id] = drawn.Index, struct{}{}
}

func (d *draws) release(slot wire.Slot) { delete(d.ids, slot) }
