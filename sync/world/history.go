package world

import (
	"slices"
	"time"

	"github.com/douki/douki/aoi"
)

// history keeps where the entities were, for as long as a shot may be rewound.
type history struct {
	world   *World
	strides strides
}

// trail is where an entity was shown, oldest first: one footprint for each tick in which it moved.
type trail []footprint

type footprint struct {
	tick uint32
	at   aoi.Point
	pose Pose
}

// rewindTicks is how many ticks back lies the one that was current at the limit of rewinding from a moment.
func (h *history) rewindTicks(limit, from time.Duration) int {
	w := h.world
	back := max(0, limit-max(0, from-w.tickedAt))
	return int((back*time.Duration(w.config.TickRate) + time.Second - 1) / time.Second)
}

// remember adds this tick's position to a trail, which holds at most twice what a rewind needs.
func (h *history) remember(e *entity) {
	w := h.world
	if !w.config.judgesHits() && !w.config.HasRules || !e.inWorld() {
		return
	}
	if len(e.trail) > 0 {
		last := e.trail[len(e.trail)-1]
		if last.at == e.At && last.pose == e.pose {
			return
		}
		h.strides.note(last.at, e.At)
	}
	if keep := h.rewindTicks(w.config.Rewind, w.tickedAt); len(e.trail) > 2*keep {
		e.trail = slices.Delete(e.trail, 0, len(e.trail)-keep)
	}
	e.trail = append(e.trail, footprint{w.tick, e.At, e.pose})
}

// reachable is the tick nearest to one that a message which arrived at some moment may be judged at.
func (h *history) reachable(tick uint32, limit, from time.Duration) uint32 {
	w := h.world
	return min(max(tick, w.tick-min(w.tick, uint32(h.rewindTicks(limit, from)))), w.tick)
}

// rewind gives where an entity was shown at a tick, going no further back than its first appearance or its last teleport.
func (e *entity) rewind(tick uint32) footprint {
	then := footprint{at: e.At, pose: e.pose}
	for _, step := range slices.Backward(e.trail) {
		if then = step; step.tick <= tick {
			break
		}
	}
	return then
}

// strides is the longest step of each recent tick. It says how far from a ray of the past to look for entities now.
type strides []int64

func (s *strides) begin(keep int) { *s = append(slices.Delete(*s, 0, max(0, len(*s)-keep)), 0) }

func (s strides) note(from, to aoi.Point) {
	s[len(s)-1] = max(s[len(s)-1], int64(magnitude(int64(from.X)-int64(to.X))+magnitude(int64(from.Y)-int64(to.Y))))
}

func (s strides) total() (sum int64) {
	for _, stride := range s {
		sum += stride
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
