package turnplay

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Save adds to a checkpoint what the turns themselves do not tell.
func (p *Play) Save(c *journal.Checkpoint, now time.Duration) {
	c.Results, c.ResultTurns, c.Absences = map[string][]byte{}, map[string]uint32{}, map[string]journal.Absence{}
	for _, report := range p.ledger.Reports() {
		c.Results[report.Player.UserId], c.ResultTurns[report.Player.UserId] = report.Result, uint32(report.Turn)
	}
	for _, a := range p.ledger.Absences(now) {
		c.Absences[a.Player.UserId] = journal.Absence{Times: a.Times, TotalMS: a.Total.Milliseconds()}
	}
	for _, desync := range p.ledger.History() {
		c.Desyncs = append(c.Desyncs, wire.Protobuf.Marshal(desync))
	}
}

// Restore takes the place of Begin after a resume. It tells of each draw in the turns.
func (p *Play) Restore(start *wire.Start, limits Limits, saved journal.Saved, drew func(*wire.Drawn)) error {
	if p.open(start, limits); p.turns == nil {
		return nil
	}
	past, err := saved.Past()
	if err != nil {
		return err
	}
	p.turns.Restore(past)
	for _, who := range start.Players {
		p.ledger.Restore(who)
	}
	for _, turn := range past.News() {
		for _, slot := range turn.Quit {
			p.ledger.Quit(wire.Slot(slot))
		}
		for _, who := range turn.Joined {
			p.ledger.Restore(who)
		}
		for _, drawn := range turn.Draws {
			drew(drawn)
		}
	}
	return nil
}

// Reopen follows Restore. It takes back what Save gave, and returns the seated players whom the next turn awaits.
func (p *Play) Reopen(c journal.Checkpoint, seated func(wire.Slot) bool) (awaited []wire.Slot, _ error) {
	if p.turns == nil {
		return nil, nil
	}
	awaited = p.turns.Reopen(seated)
	p.resuming = len(awaited) > 0
	for userID, result := range c.Results {
		p.ledger.Report(userID, lockstep.Turn(c.ResultTurns[userID]), result)
	}
	for userID, a := range c.Absences {
		p.ledger.RestoreAbsences(userID, a.Times, time.Duration(a.TotalMS)*time.Millisecond)
	}
	for _, saved := range c.Desyncs {
		desync := &wire.Desync{}
		if err := proto.Unmarshal(saved, desync); err != nil {
			return nil, err
		}
		p.ledger.RestoreDesync(desync)
	}
	return awaited, nil
}

// Snapshot is the latest trusted one.
func (p *Play) Snapshot() (Turn, []byte) {
	latest := p.ledger.Snapshot(p.feed.Visible())
	return latest.Turn, latest.Data
}

// RestoreSnapshot takes a stored one, and gives its turn. The turns can stand in for a snapshot that is damaged.
func (p *Play) RestoreSnapshot(stored []byte) Turn {
	var snapshot wire.Snapshot
	if proto.Unmarshal(stored, &snapshot) == nil && snapshot.Turn > 0 {
		p.ledger.Keep(judge.NewSnapshot(Turn(snapshot.Turn), snapshot.Data), 0)
	}
	return Turn(snapshot.Turn)
}
