package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/internal/worldplay"
	"github.com/douki/douki/wire"
)

const (
	// watchedFor is how long after a look a match goes on with what costs something: probing its players, and timing rules in Go.
	watchedFor = vitals.Kept * vitals.Period
	// shortestSample keeps one that a look has cut short from showing wild rates.
	shortestSample = vitals.Period / 8
)

// Inspector keeps a match's figures, and shows an operator its insides. Its state is used within a step.
type Inspector struct {
	match  *Match
	tracks []track // In slot order.
	ticks  vitals.Ticks
	work   vitals.Work

	sampledAt, watchedSince, watchedUntil time.Time
}

type track struct {
	slot wire.Slot
	seat *seats.Seat // In a lobby, another user may come to the slot.
	vitals.Track
}

// noteStep follows each step of play.
func (i *Inspector) noteStep(took time.Duration) {
	i.work.Steps += took
	i.work.Slowest = max(i.work.Slowest, took)
}

// sampleIfDue is part of each pass.
func (i *Inspector) sampleIfDue(now time.Time) {
	if now.Sub(i.sampledAt) >= vitals.Period {
		i.sample(now)
	}
}

func (i *Inspector) sample(now time.Time) {
	m, covers := i.match, max(now.Sub(i.sampledAt), shortestSample)
	players, n := m.room.View().Vitals(), 0
	for seat, reading := range players.Read() {
		for n < len(i.tracks) && i.tracks[n].seat != seat && i.tracks[n].slot <= seat.Slot() { // That seat has been freed.
			i.tracks = slices.Delete(i.tracks, n, n+1)
		}
		if n == len(i.tracks) || i.tracks[n].seat != seat {
			i.tracks = slices.Insert(i.tracks, n, track{slot: seat.Slot(), seat: seat})
		}
		i.tracks[n].Add(reading, covers)
		n++
	}
	i.tracks = slices.Delete(i.tracks, n, len(i.tracks))
	stopwatch := &m.room.Rules().Trace().Stopwatch
	i.work.Rules, i.work.Split = stopwatch.Spent, stopwatch.Now != nil || m.remote.game != nil || !m.room.Rules().Exist()
	i.ticks.Add(i.work, covers.Seconds()*float64(m.Config.TickRate))
	i.work, i.sampledAt = vitals.Work{}, now

	if stopwatch.Now, stopwatch.Spent = nil, 0; now.Before(i.watchedUntil) {
		stopwatch.Now = m.factory.Now
		players.Probe()
	}
}

// Report brings the summary's up to date, and adds the figures. A list of slots, even an empty one, asks for
// the history of the ticks and of those players. Of a stuck match it gives what was last known.
func (i *Inspector) Report(ctx context.Context, history []wire.Slot) Report {
	m := i.match
	report := m.Summary.Read().Report
	_ = m.within(ctx, func() {
		m.refresh()
		now := m.factory.Now()
		first := !now.Before(i.watchedUntil)
		if i.watchedUntil = now.Add(watchedFor); first {
			i.sample(now) // So that the next has everything.
			i.watchedSince = now
		}
		report = m.Summary.Read().Report
		report.Measuring = !i.sampledAt.After(i.watchedSince)
		report.TickTime, report.Seats = i.ticks.Time(history != nil), slices.Clone(report.Seats)
		for n, seat := range report.Seats {
			if at, found := slices.BinarySearchFunc(i.tracks, seat.Slot, func(t track, slot wire.Slot) int { return cmp.Compare(t.slot, slot) }); found {
				report.Seats[n].Player = i.tracks[at].Player(slices.Contains(history, seat.Slot))
			}
		}
	})
	return report
}

// What an operator asks for, and gets.
type (
	// Look is what they want to see of a world.
	Look = worldplay.Look
	// Picture is a world as it stands.
	Picture = worldplay.Picture
)

// Picture shows the match's world.
func (i *Inspector) Picture(ctx context.Context, look Look) (picture *Picture, err error) {
	if i.match.Config.World == nil {
		return nil, failure.New(failure.FailedPrecondition, "the match has no world")
	}
	err = i.match.within(ctx, func() { picture = i.match.room.View().Picture(look) })
	return picture, err
}

// Schema is that of a game whose rules are in Go, or nil.
func (s Studio) Schema(name string) *schema.Schema {
	if declarer, declares := s.sample(name).(game.Declarer); declares {
		return declarer.Schema()
	}
	return nil
}
