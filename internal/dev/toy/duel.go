package toy

import (
	"slices"

	"github.com/douki/douki/wire"
)

// Misplace makes a Duel give too many places.
const Misplace = "misplace"

// Duel is a Referee that gives places. Those who send Finish first win, with their teams.
type Duel struct {
	*Referee
	players []*wire.Player
	places  []uint32
}

// NewDuel makes one.
func NewDuel(start *wire.Start) *Duel {
	return &Duel{Referee: NewReferee(start, 0), players: start.Players}
}

// Step plays a turn.
func (d *Duel) Step(turn *wire.Turn) {
	if d.Referee.Step(turn); d.places != nil || d.result == nil {
		return
	}
	for _, who := range d.players {
		won := slices.ContainsFunc(turn.Inputs, func(input *wire.SlotInput) bool {
			return d.players[input.Slot-1].Team == who.Team && Has(&wire.Turn{Inputs: []*wire.SlotInput{input}}, Finish)
		})
		d.places = append(d.places, map[bool]uint32{true: 1, false: 2}[won])
	}
	if Has(turn, Misplace) {
		d.places = append(d.places, 1)
	}
}

// Places implements smooth.Placer.
func (d *Duel) Places() []uint32 { return d.places }
