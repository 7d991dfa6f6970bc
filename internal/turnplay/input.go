package turnplay

import (
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Input takes a player's ops for a turn.
func (p *Play) Input(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	input := &p.decoded
	p.counts.Inputs++
	if c.Encoding() != wire.Protobuf || !scanInput(m.Data, input) {
		if refusal := c.Decode(m, input); refusal != nil {
			p.counts.RefusedInputs++
			return refusal
		}
	}
	turn := lockstep.Turn(input.Turn)
	if input.Exact && turn < p.turns.Next() {
		input.Ops = input.Ops[:0]
	}
	refusal := p.turns.Input(c.Slot, turn, input.Ops, now)
	if input.Idle || c.Paused {
		p.turns.Idle(c.Slot, turn)
	}
	if refusal != nil {
		p.counts.RefusedInputs++
		refusal.Turn = input.Turn
	}
	return refusal
}

// Ack takes a client's word on how far it has come.
func (p *Play) Ack(c *clients.Client, m *wire.Ack, _ time.Duration) *wire.Refusal {
	p.cursors[c].Ack(lockstep.Turn(m.Turn))
	return nil
}

// Resync sends a client the latest snapshot, and the turns after it once more.
func (p *Play) Resync(c *clients.Client, _ *wire.Resync, now time.Duration) *wire.Refusal {
	if refusal := p.clients.AllowCatchUp(c.UserID, true, now); refusal != nil {
		return refusal
	}
	if c.IsPlayer() {
		p.ledger.Resync(c.Slot)
	}
	cursor := p.cursors[c]
	cursor.Restart(p.ledger.Snapshot(p.feed.Horizon(cursor)))
	return nil
}

// Draw puts a number in the next turn.
func (p *Play) Draw(drawn *wire.Drawn) *wire.Refusal { return p.turns.Draw(drawn) }

// scanInput decodes a protobuf Input whose ops then point into data. It reports false for anything
// out of the ordinary, which the generated decoder then judges.
func scanInput(data []byte, input *wire.Input) bool {
	const turnTag, opTag, exactTag = 1<<3 | byte(protowire.VarintType), 2<<3 | byte(protowire.BytesType), 4<<3 | byte(protowire.VarintType)
	input.Turn, input.Ops, input.Idle, input.Exact = 0, input.Ops[:0], false, false
	for len(data) > 0 {
		size := -1
		switch data[0] {
		case turnTag:
			var turn uint64
			turn, size = protowire.ConsumeVarint(data[1:])
			input.Turn = uint32(turn)
		case exactTag:
			var exact uint64
			exact, size = protowire.ConsumeVarint(data[1:])
			input.Exact = exact != 0
		case opTag:
			var op []byte
			op, size = protowire.ConsumeBytes(data[1:])
			input.Ops = append(input.Ops, op)
		}
		if size < 0 {
			return false
		}
		data = data[1+size:]
	}
	return true
}
