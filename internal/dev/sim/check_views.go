package sim

import (
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

type point struct{ x, y int32 }

// sight is the view that one socket's World messages add up to.
type sight struct {
	unpacker  wire.Unpacker
	view      map[uint32]point
	worldTick uint32
	justLeft  []uint32 // By the last World.
	lastDraw  uint32
	// movedTo is where its last Move must have put it, or nil if that is not certain.
	movedTo *point
}

func (s *sim) observeWorld(k *socket, shared *wire.World) {
	world := shared
	if shared.Packed != nil {
		world = proto.CloneOf(shared)
	}
	if err := world.Unpack(&k.unpacker); err != nil {
		s.fail("views", "%v: %v", k, err)
	}
	if k.slot == 0 || world.Tick <= k.worldTick {
		s.fail("views", "%v, in slot %d, gets tick %d after tick %d", k, k.slot, world.Tick, k.worldTick)
	}
	k.worldTick, k.justLeft = world.Tick, world.Left
	for _, id := range world.Left {
		s.checkSees(k, id)
		delete(k.view, id)
	}
	for _, e := range world.Entered {
		if _, seen := k.view[e.Id]; seen {
			s.fail("views", "entity %d enters the view of %v twice", e.Id, k)
		}
		k.view[e.Id] = point{e.X, e.Y}
	}
	for _, e := range world.Moved {
		s.checkSees(k, e.Id)
		k.view[e.Id] = point{e.X, e.Y}
	}
}

func (s *sim) checkSees(k *socket, entity uint32) {
	if _, seen := k.view[entity]; !seen {
		s.fail("views", "%v hears of entity %d, which is not in its view", k, entity)
	}
}

func (s *sim) noteMove(k *socket, move *wire.Move, certain bool) {
	c := s.config.World
	switch {
	case c.MaxSpeed != 0 || !certain:
		k.movedTo = nil
	case move.X >= c.Bounds[0] && move.Y >= c.Bounds[1] && move.X <= c.Bounds[2] && move.Y <= c.Bounds[3]:
		k.movedTo = &point{move.X, move.Y}
	}
}

// checkViews compares, after each world tick, every view with a scan of all pairs. A player's own view says where they are.
func (s *sim) checkViews() {
	var viewers []*socket
	for _, k := range s.sockets {
		if k.sent >= busyMessages || k.toldToGo {
			return // Its World may be waiting for the next pass.
		}
		if k.isPlaying() {
			viewers = append(viewers, k)
		}
	}
	for _, k := range viewers {
		if at := k.view[k.entity]; k.movedTo != nil && at != *k.movedTo {
			s.fail("views", "%v moved to %v, but is at %v", k, *k.movedTo, at)
		}
		seen := 0
		for _, other := range viewers {
			if s.checkPair(k, other) {
				seen++
			}
		}
		if seen != len(k.view) {
			s.fail("views", "%v sees %v, which includes someone who has gone", k, k.view)
		}
	}
}

func (s *sim) checkPair(k, other *socket) (sees bool) {
	here, there := k.view[k.entity], other.view[other.entity]
	shown, sees := k.view[other.entity]
	_, seenBack := other.view[k.entity]
	leastX, mostX := s.cellsApart(here.x, there.x)
	leastY, mostY := s.cellsApart(here.y, there.y)
	must, may := k == other || max(mostX, mostY) <= 1, max(leastX, leastY) <= 1
	if must && !sees || sees && (!may || shown != there) || sees != seenBack {
		s.fail("views", "%v at %v sees %v, and %v is entity %d at %v", k, here, k.view, other, other.entity, there)
	}
	if !sees {
		s.reached["out of view"]++
	}
	return sees
}

// cellsApart bounds the distance in cells along one axis. The two bounds differ only within the margin of a border.
func (s *sim) cellsApart(a, b int32) (least, most int) {
	margin := s.config.World.CellMargin
	cell := func(position int32) int { return int(math.Floor(float64(position) / float64(s.config.World.CellSize))) }
	low, high := min(a, b), max(a, b)
	return cell(high-margin) - cell(low+margin), cell(high+margin) - cell(low-margin)
}
