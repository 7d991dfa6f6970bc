package referee

import (
	"slices"

	"github.com/douki/douki/wire"
)

// A desync comes to light a few checksums later, so a referee keeps the states behind that many, as far as they fit.
const (
	maxCheckedStates = 8
	maxCheckedBytes  = 2 * wire.MaxSnapshotBytes
)

type checkedState struct {
	turn  uint32
	state []byte
}

func (s *Simulation) keep(turn uint32, state []byte) {
	if len(state) == 0 || len(state) > wire.MaxSnapshotBytes {
		return
	}
	var spare []byte
	for len(s.checked) >= min(maxCheckedStates, maxCheckedBytes/len(state)) {
		spare, s.checked = s.checked[0].state[:0], slices.Delete(s.checked, 0, 1)
	}
	s.checked = append(s.checked, checkedState{turn, append(spare, state...)})
}

// State gives the one behind a recent checksum, or nil. It holds until the next Play.
func (s *Simulation) State(turn uint32) []byte {
	if i := slices.IndexFunc(s.checked, func(c checkedState) bool { return c.turn == turn }); i >= 0 {
		return s.checked[i].state
	}
	return nil
}
