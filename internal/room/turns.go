package room

import (
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// turns is the lockstep half of a match.
type turns struct {
	*lockstep.Sequencer
	pace pace
	// resuming is set until everyone who was present before a resume is back or given up.
	resuming bool

	// decoded is reused, since every player sends an input every turn.
	decoded               wire.Input
	inputs, refusedInputs int
}

func newTurns(match config.Match, maxLogBytes int, checkOp func(wire.Slot, []byte) error, players []*wire.Player) *turns {
	c := match.Lockstep
	return &turns{pace: newPace(match), Sequencer: lockstep.New(lockstep.Config{
		Strict:       c.Mode == config.Strict,
		LeadTurns:    c.LeadTurns,
		LateTurns:    c.LateTurns,
		KickTurns:    c.KickTurns,
		KickAfter:    milliseconds(c.KickAfterMS),
		StallTimeout: milliseconds(c.StallTimeoutMS),
		MaxLogBytes:  maxLogBytes,
		Refereed:     match.Referee != "",
		CheckOp:      checkOp,
	}, players)}
}

func (t *turns) input(c *Client, m Message, now time.Duration) *wire.Refusal {
	input := &t.decoded
	t.inputs++
	if c.Encoding() != wire.Protobuf || !scanInput(m.Data, input) {
		if refusal := c.decode(m, input); refusal != nil {
			t.refusedInputs++
			return refusal
		}
	}
	if input.Exact && lockstep.Turn(input.Turn) < t.Next() {
		input.Ops = input.Ops[:0]
	}
	refusal := t.Input(c.slot, lockstep.Turn(input.Turn), input.Ops, now)
	if input.Idle {
		t.Idle(c.slot, lockstep.Turn(input.Turn))
	}
	if refusal != nil {
		t.refusedInputs++
		refusal.Turn = input.Turn
	}
	return refusal
}
