package world

import (
	"math"
	"slices"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

const (
	// maxPushes is how many a Move may have missed, and still count.
	maxPushes = 64
	// maxStaleTime is how long Moves with no epoch can keep coming from before a teleport, once the first has come.
	maxStaleTime = time.Second
)

// epochs keeps what the server does to a player with client authority from being undone by a Move that was already on its way.
// Each time that the server moves them is an epoch, which a Correction names and a Move gives back.
type epochs struct {
	current uint32
	// agreed is where the last Move or Correction put them.
	agreed  aoi.Point
	agreedZ int32
	// pushes are the last epochs, back to a teleport. They are added to a Move that has missed them.
	pushes [][3]int64
	// For a client that names no epoch, trail follows it where it was before a long way's move, until it turns up at the new place.
	trail     *aoi.Point
	trailEnds time.Duration
}

func (e *epochs) agree(p *player) { e.agreed, e.agreedZ = p.At, p.pose.Z }

// overrule tells a player with client authority that the server has moved them.
func (s *Stage) overrule(moved *entity) {
	w := s.world
	p := w.seats.find(moved.Slot)
	if p == nil || w.config.ServerAuthority || !p.isConnected() {
		return
	}
	e := &p.epochs
	isFar := !e.agreed.Within(p.At, max(int64(w.config.speedOf(moved))/4, minCornerReach))
	if (p.teleported || isFar) && p.viewpoint != nil && e.trail == nil {
		e.trail, e.trailEnds = new(e.agreed), 0
	}
	push := [3]int64{int64(p.At.X) - int64(e.agreed.X), int64(p.At.Y) - int64(e.agreed.Y), int64(p.pose.Z) - int64(e.agreedZ)}
	if e.pushes = append(slices.Delete(e.pushes, 0, max(0, len(e.pushes)+1-maxPushes)), push); p.teleported {
		e.pushes = e.pushes[:0]
	}
	e.current++
	e.agree(p)
	w.dispatch.correct(p)
}

// update gives where a Move leads today, or false if it is from before a teleport.
func (e *epochs) update(move *wire.Move, now time.Duration) (to aoi.Point, z int32, stands bool) {
	to = aoi.Point{X: move.X, Y: move.Y}
	if move.Epoch == nil {
		return to, move.Z, e.trail == nil || !e.followsTrail(to, now)
	}
	missed := e.current - *move.Epoch
	if missed > uint32(len(e.pushes)) {
		return to, move.Z, false
	}
	at := [3]int64{int64(move.X), int64(move.Y), int64(move.Z)}
	for _, push := range e.pushes[len(e.pushes)-int(missed):] {
		for axis := range at {
			at[axis] = min(max(at[axis]+push[axis], math.MinInt32), math.MaxInt32)
		}
	}
	return aoi.Point{X: int32(at[0]), Y: int32(at[1])}, int32(at[2]), true
}

func (e *epochs) followsTrail(to aoi.Point, now time.Duration) bool {
	if e.trailEnds == 0 {
		e.trailEnds = now + maxStaleTime
	}
	if now >= e.trailEnds || distance(to, *e.trail) >= distance(to, e.agreed) {
		e.trail = nil
		return false
	}
	*e.trail = to
	return true
}
