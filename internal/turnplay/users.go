package turnplay

import (
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/wire"
)

// SpentBytes is what a user's ops and draws have added to the log.
func (p *Play) SpentBytes(userID string) int {
	if p.turns == nil {
		return 0
	}
	return p.turns.SpentBytes(userID)
}

// Erase takes a user out of the turns. It is given the Start that no longer names them.
func (p *Play) Erase(e erasure.Erasure, start *wire.Start) {
	if p.turns == nil {
		return
	}
	p.turns.Rename(e.Player, func(turn []byte) []byte {
		erased, _ := e.Turn(turn) // The log holds only what decodes.
		return erased
	})
	if p.referee != nil && p.referee.start != nil {
		p.referee.start = start
	}
}
