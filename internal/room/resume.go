package room

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/internal/turnplay"
	"github.com/douki/douki/wire"
)

// resumeWait is how long a resumed match waits for those who were present.
const resumeWait = 30 * time.Second

// longestOutage is how long a zone may have been down, and still wait for those who were in it.
const longestOutage = 10 * time.Minute

// unsavedDraws is how many numbers a world skips after a crash, since its players may have seen some that were never saved.
const unsavedDraws = 1 << 16

// Checkpoint is that of a match which nobody has joined.
func (i *Identity) Checkpoint() journal.Checkpoint {
	return journal.Checkpoint{
		Key: i.Key, Config: journal.StoreConfig(i.Config), Seed: i.Seed, Secret: i.Secret, Matched: i.Matched, ByServer: i.ByServer, Found: i.Found,
		Own: i.Own, Rematch: i.Rematch, Queued: i.Queued, Creator: i.Creator,
	}
}

// AddDealings is for the journal.
func (v View) AddDealings(record *journal.Record) {
	record.Characters = append(record.Characters, v.room.passage.TakeChanged()...)
	v.room.effects.AddTo(record)
	v.room.commands.Holds.AddTo(record)
}

// Snapshot is the latest trusted one.
func (v View) Snapshot() (turnplay.Turn, []byte) { return v.room.turns.Snapshot() }

// State is what a durable match needs, besides its turns, to be resumed.
func (v View) State() (c journal.Checkpoint, world []byte, err error) {
	r := v.room
	c = r.Checkpoint()
	if r.announced {
		c.Save, world, err = r.world.Save()
	}
	c.LastSlot, c.Banned = uint32(r.presence.table.LastSlot()), r.presence.door.Banned()
	if !r.turns.HasTurns() && r.start != nil {
		if c.Draws = r.draws.count; r.phase != ended {
			c.Draws += unsavedDraws
		}
	}
	if r.start != nil {
		c.Start = wire.Protobuf.Marshal(r.start)
	}
	for _, s := range r.presence.table.All() {
		c.Seats = append(c.Seats, journal.Seat{Slot: s.Who.Slot, UserID: s.Who.UserId, Username: s.Who.Username, Place: r.world.Place(s.Slot()), AwayMS: awayMS(r, s)})
	}
	r.turns.Save(&c, r.now)
	c.Callers, c.Recording = r.commands.Save(r.now), r.world.Recording().Progress()
	return c, world, err
}

// awayMS gives the time only when a zone stops, so that one in which nothing happens is not written every second.
func awayMS(r *Room, s *seats.Seat) *int64 {
	switch {
	case !r.Config.IsLastingZone() || s.Connected() || s.IsExpected(r.now) && r.phase != ended:
		return nil
	case r.phase != ended:
		return new(int64)
	}
	return new(s.AwayFor(r.now).Milliseconds())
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
		Own: c.Own, Rematch: c.Rematch, Queued: c.Queued, Creator: c.Creator,
	}, host)
	r.resumed = true
	r.world.Recording().Resume(c.Recording)
	restoreSeats(r, c, saved.Idle)
	if err := r.commands.Load(c.Callers); err != nil {
		return nil, fmt.Errorf("its saved replies are damaged: %w", err)
	}
	if c.Start != nil {
		if err := restorePlay(r, c, saved); err != nil {
			return nil, fmt.Errorf("its saved turns are damaged: %w", err)
		}
		world, err := saved.LatestWorld()
		if err == nil {
			err = r.world.Load(c.Save, world)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf(r.Config), err)
		}
	}
	r.journal.MarkRestored(r.turns.RestoreSnapshot(saved.Snapshot))
	if r.Zone.slept = saved.Idle; r.Config.IsLastingZone() {
		r.presence.expire()
	}
	return r, nil
}

// restoreSeats lets a zone's seats lapse by the clock, since nobody may wake it until they have.
func restoreSeats(r *Room, c journal.Checkpoint, idle time.Duration) {
	r.presence.table.Start(wire.Slot(c.LastSlot))
	for _, userID := range c.Banned {
		r.presence.door.Ban(userID)
	}
	for _, saved := range c.Seats {
		var leftAt time.Duration
		if saved.AwayMS != nil {
			leftAt = -idle - time.Duration(*saved.AwayMS)*time.Millisecond
		} else if r.Config.IsLastingZone() && idle > longestOutage {
			leftAt = -idle
		}
		s := r.presence.table.Restore(wire.Slot(saved.Slot), saved.UserID, saved.Username, leftAt)
		if r.world.Reserve(s.Slot()) != 0 && saved.Place != nil {
			r.world.SetPlace(s.Slot(), saved.Place[0], saved.Place[1])
			if c.Start != nil {
				r.passage.NoteReturning(s.Slot())
			}
		}
		if c.Start == nil || r.Config.Lockstep == nil && leftAt == 0 && saved.AwayMS == nil {
			s.Keep(resumeWait, false)
		}
	}
}

func restorePlay(r *Room, c journal.Checkpoint, saved journal.Saved) error {
	r.start = &wire.Start{}
	if err := proto.Unmarshal(c.Start, r.start); err != nil {
		return err
	}
	table := r.presence.table
	for _, who := range r.start.Players {
		if s := table.At(wire.Slot(who.Slot)); s != nil {
			s.Who = who // It has their pick.
		}
	}
	r.draws.count = c.Draws
	if err := r.turns.Restore(r.start, turnplay.Limits{MaxLogBytes: r.host.MaxLogBytes, CheckOp: r.rules.CheckOp}, saved, r.draws.note); err != nil {
		return err
	}
	awaited, err := r.turns.Reopen(c, func(slot wire.Slot) bool { return table.At(slot) != nil })
	for _, slot := range awaited {
		table.At(slot).Keep(resumeWait, true)
	}
	r.announce()
	return err
}
