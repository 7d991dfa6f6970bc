package room

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// resumeWait is how long a resumed match waits for those who were present.
const resumeWait = 30 * time.Second

// unsavedDraws is how many numbers a world skips after a crash, since its players may have seen some that were never saved.
const unsavedDraws = 1 << 16

// Checkpoint is that of a match which nobody has joined.
func (i *Identity) Checkpoint() journal.Checkpoint {
	return journal.Checkpoint{
		Key: i.Key, Config: journal.StoreConfig(i.Config), Seed: i.Seed, Secret: i.Secret, Matched: i.Matched, ByServer: i.ByServer, Found: i.Found,
	}
}

// TakeCharacters is for the journal.
func (v View) TakeCharacters() []journal.Character { return v.room.scene.rules.Residents.TakeChanged() }

// Snapshot is the latest trusted one.
func (v View) Snapshot() (lockstep.Turn, []byte) {
	latest := v.room.reports.ledger.Snapshot(v.room.feed.Visible())
	return latest.Turn, latest.Data
}

// State is what a durable match needs, besides its turns, to be resumed.
func (v View) State() (c journal.Checkpoint, world []byte, err error) {
	r := v.room
	c = r.Checkpoint()
	if r.announced {
		c.Save, world, err = r.scene.save()
	}
	c.LastSlot, c.Banned = uint32(r.table.LastSlot()), r.door.Banned()
	if r.turns == nil && r.start != nil {
		if c.Draws = r.draws.count; r.phase != ended {
			c.Draws += unsavedDraws
		}
	}
	if r.start != nil {
		c.Start = wire.Protobuf.Marshal(r.start)
	}
	for _, s := range r.table.All() {
		saved := journal.Seat{Slot: s.Who.Slot, UserID: s.Who.UserId, Username: s.Who.Username}
		if r.scene.world != nil {
			if x, y, placed := r.scene.world.Place(s.Slot()); placed {
				saved.Place = &[2]int32{x, y}
			}
		}
		c.Seats = append(c.Seats, saved)
	}
	ledger := r.reports.ledger
	for _, report := range ledger.Reports() {
		put(&c.Results, report.Player.UserId, report.Result)
		put(&c.ResultTurns, report.Player.UserId, uint32(report.Turn))
	}
	for _, a := range ledger.Absences(r.now) {
		put(&c.Absences, a.Player.UserId, journal.Absence{Times: a.Times, TotalMS: a.Total.Milliseconds()})
	}
	for _, desync := range ledger.History() {
		c.Desyncs = append(c.Desyncs, wire.Protobuf.Marshal(desync))
	}
	return c, world, err
}

// Resume rebuilds a durable match from storage, at time 0. hostFor is given its config.
func Resume(saved journal.Saved, hostFor func(config.Match) (Host, error)) (*Room, error) {
	c, err := journal.DecodeCheckpoint(saved.State)
	if err != nil {
		return nil, err
	}
	host, err := hostFor(c.Config.Match())
	if err != nil {
		return nil, err
	}
	r := New(Identity{
		Key: c.Key, Config: c.Config.Match(), Seed: c.Seed, Secret: c.Secret, Matched: c.Matched, ByServer: c.ByServer, Found: c.Found,
	}, host)
	restoreSeats(r, c)
	if c.Start != nil {
		if err := restorePlay(r, c, saved.Turns); err != nil {
			return nil, fmt.Errorf("its saved turns are damaged: %w", err)
		}
		if err := r.scene.load(c.Save, saved.World); err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf(r.Config), err)
		}
	}
	var snapshot wire.Snapshot
	// The turns can stand in for a snapshot that is damaged.
	if proto.Unmarshal(saved.Snapshot, &snapshot) == nil && snapshot.Turn > 0 {
		r.reports.ledger.Keep(judge.NewSnapshot(lockstep.Turn(snapshot.Turn), snapshot.Data), 0)
	}
	r.journal.MarkRestored(lockstep.Turn(snapshot.Turn))
	return r, nil
}

func restoreSeats(r *Room, c journal.Checkpoint) {
	r.table.Start(wire.Slot(c.LastSlot))
	for _, userID := range c.Banned {
		r.door.Ban(userID)
	}
	for _, saved := range c.Seats {
		s := r.table.Restore(wire.Slot(saved.Slot), saved.UserID, saved.Username, 0)
		if r.scene.reserve(s.Slot()) != 0 && saved.Place != nil {
			r.scene.world.SetPlace(s.Slot(), saved.Place[0], saved.Place[1])
			put(&r.gate.restored, s.Slot(), c.Start != nil)
		}
		if c.Start == nil || r.Config.Lockstep == nil {
			s.Keep(resumeWait, false)
		}
	}
}

func restorePlay(r *Room, c journal.Checkpoint, spans []journal.Span) error {
	start := &wire.Start{}
	if err := proto.Unmarshal(c.Start, start); err != nil {
		return err
	}
	r.setStart(start)
	for _, who := range start.Players {
		if r.turns != nil {
			r.reports.ledger.Restore(who)
		}
		if s := r.table.At(wire.Slot(who.Slot)); s != nil {
			s.Who = who // It has their pick.
		}
	}
	if r.turns == nil {
		r.draws.count = c.Draws
		r.announce()
		return nil
	}
	for _, span := range spans {
		for data, err := range turncodec.Split(span.Data) {
			if err == nil {
				err = restoreTurn(r, data)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, slot := range r.turns.Reopen(func(slot wire.Slot) bool { return r.table.At(slot) != nil }) {
		r.table.At(slot).Keep(resumeWait, true)
		r.turns.resuming = true
	}
	r.announce()
	return restoreReports(r.reports, c)
}

func restoreTurn(r *Room, data []byte) error {
	turn, err := r.turns.RestoreEncoded(data)
	for _, slot := range turn.GetQuit() {
		r.reports.ledger.Quit(wire.Slot(slot))
	}
	for _, who := range turn.GetJoined() {
		r.reports.ledger.Restore(who)
	}
	for _, drawn := range turn.GetDraws() {
		r.draws.note(drawn)
	}
	return err
}

func restoreReports(r *reports, c journal.Checkpoint) error {
	for userID, result := range c.Results {
		r.ledger.Report(userID, lockstep.Turn(c.ResultTurns[userID]), result)
	}
	for userID, a := range c.Absences {
		r.ledger.RestoreAbsences(userID, a.Times, time.Duration(a.TotalMS)*time.Millisecond)
	}
	for _, saved := range c.Desyncs {
		desync := &wire.Desync{}
		if err := proto.Unmarshal(saved, desync); err != nil {
			return err
		}
		r.ledger.RestoreDesync(desync)
	}
	return nil
}
