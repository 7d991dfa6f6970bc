package world

import (
	"slices"
	"time"

	"github.com/douki/douki/aoi"
)

// history keeps where the entities were, for as long as a shot may be rewound.
type history struct {
	world *World
	// moments are the last ticks, each at its number modulo their count. There are none in a world that rewinds nothing.
	moments []moment
}

// moment is the steps of one tick.
type moment struct {
	steps []step
	// longest says how far from a ray of the past to look for entities now.
	longest int64
}

// step is where an entity was shown until it moved, and its step before that.
type step struct {
	from    footprint
	earlier stepRef
}

// stepRef finds a step in the moments. One of tick 0 is none.
type stepRef struct{ tick, index uint32 }

// trail is an entity's way into the history.
type trail struct {
	last stepRef
	// begun is set once it has been shown, since it appeared or was last teleported.
	begun bool
}

type footprint struct {
	at   aoi.Point
	pose Pose
}

func (h *history) init(w *World) {
	if h.world = w; w.config.judgesHits() || w.config.HasRules {
		h.moments = make([]moment, h.rewindTicks(w.config.Rewind, 0)+1)
	}
}

// rewindTicks is how many ticks back lies the one that was current at the limit of rewinding from a moment.
func (h *history) rewindTicks(limit, from time.Duration) int {
	w := h.world
	back := max(0, limit-max(0, from-w.tickedAt))
	return int((back*time.Duration(w.config.TickRate) + time.Second - 1) / time.Second)
}

func (h *history) momentOf(tick uint32) *moment { return &h.moments[tick%uint32(len(h.moments))] }

// remember makes this tick's moment. It comes before the entities are shown.
func (h *history) remember(changed []*entity) {
	if len(h.moments) == 0 {
		return
	}
	tick := h.world.tick
	f := h.momentOf(tick)
	f.steps, f.longest = f.steps[:0], 0
	for _, e := range changed {
		switch from := (footprint{e.shown.at, e.shown.pose}); {
		case !e.inWorld():
		case !e.trail.begun:
			e.trail.begun = true
		case from.at != e.At || from.pose != e.pose:
			f.longest = max(f.longest, int64(magnitude(int64(from.at.X)-int64(e.At.X))+magnitude(int64(from.at.Y)-int64(e.At.Y))))
			f.steps = append(f.steps, step{from, e.trail.last})
			e.trail.last = stepRef{tick, uint32(len(f.steps) - 1)}
		}
	}
}

// reachable is the tick nearest to one that a message which arrived at some moment may be judged at.
func (h *history) reachable(tick uint32, limit, from time.Duration) uint32 {
	w := h.world
	return min(max(tick, w.tick-min(w.tick, uint32(h.rewindTicks(limit, from)))), w.tick)
}

// rewind gives where an entity was shown at a reachable tick, going no further back than its first appearance or its last teleport.
func (h *history) rewind(e *entity, tick uint32) footprint {
	if !e.trail.begun {
		return footprint{e.At, e.pose}
	}
	s := step{footprint{e.shown.at, e.shown.pose}, e.trail.last}
	for s.earlier.tick > tick {
		s = h.momentOf(s.earlier.tick).steps[s.earlier.index]
	}
	return s.from
}

// spread is the most that an entity can have gone in the ticks that are kept.
func (h *history) spread() (sum int64) {
	for i := range h.moments {
		sum += h.moments[i].longest
	}
	return sum
}

// maxClaimRuns bounds the memory of one socket's Hit ids. Past it the oldest run is forgotten,
// and a repeat from that run is judged again.
const maxClaimRuns = 1024

// claims is a set of ids, as runs of consecutive ones, so a client that counts up needs just one.
type claims []idRun

type idRun struct{ first, last uint32 }

func (c claims) has(id uint32) bool {
	return slices.ContainsFunc(c, func(r idRun) bool { return r.first <= id && id <= r.last })
}

// add reports whether the id is new.
func (c *claims) add(id uint32) bool {
	runs := *c
	if runs.has(id) {
		return false
	}
	if n := len(runs) - 1; n >= 0 && id > 0 && runs[n].last == id-1 {
		runs[n].last = id
		return true
	}
	if len(runs) == maxClaimRuns {
		runs = slices.Delete(runs, 0, 1)
	}
	*c = append(runs, idRun{id, id})
	return true
}
