package world

import (
	"slices"
	"time"

	"github.com/douki/douki/aoi"
)

// trail is where an entity was shown, oldest first: one footprint for each tick in which it moved.
type trail []footprint

type footprint struct {
	tick uint32
	at   aoi.Point
}

// rewindTicks is how many ticks back lies the one that was current at the limit of rewinding from a moment.
func (w *World) rewindTicks(from time.Duration) int {
	back := max(0, w.config.Rewind-max(0, from-w.tickedAt))
	return int((back*time.Duration(w.config.TickRate) + time.Second - 1) / time.Second)
}

// remember adds this tick's position to a trail, which holds at most twice what a rewind needs.
func (w *World) remember(e *entity) {
	if !w.judgesHits() || !e.inWorld() || len(e.trail) > 0 && e.trail[len(e.trail)-1].at == e.At {
		return
	}
	if keep := w.rewindTicks(w.tickedAt); len(e.trail) > 2*keep {
		e.trail = slices.Delete(e.trail, 0, len(e.trail)-keep)
	}
	e.trail = append(e.trail, footprint{w.tick, e.At})
}

// rewind gives where an entity was shown at a tick, going no further back than the config allows
// or than the entity's first appearance.
func (w *World) rewind(e *entity, tick uint32, from time.Duration) aoi.Point {
	earliest := int64(w.tick) - int64(w.rewindTicks(from))
	at := e.At
	for _, step := range slices.Backward(e.trail) {
		if at = step.at; int64(step.tick) <= max(int64(tick), earliest) {
			break
		}
	}
	return at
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
