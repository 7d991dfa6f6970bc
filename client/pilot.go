package client

import (
	"math"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

const (
	// fullSteer is the length of a Steer that asks for top speed.
	fullSteer = 1000
	// walkShare of top speed passes the server's check, though rounding to whole units lengthens a path.
	walkShare = 0.95
	// maxWalk is the most of one frame that is walked.
	maxWalk = 500 * time.Millisecond
)

// pilot moves the player's own entity under either authority, and tells the server.
type pilot struct {
	link     Link
	entity   wire.EntityID
	maxSpeed int32
	steerer  *smooth.SteerPredictor // For a player, one of these two is set.
	mover    *smooth.MovePredictor

	// What the game wants outlasts a connection.
	dx, dy int32
	yaw    uint16
	faced  bool
	driven bool // Until the game moves the entity, the server does, and there is nothing to predict.

	running bool // The match takes a Steer, or keeps it for the next connection.
	placed  bool // This connection has the entity in the world.
	unsent  bool // The server has yet to hear of the last step.
	now     time.Duration
}

func (p *pilot) connect(entity wire.EntityID, match config.Match, chosen *smooth.Easing) {
	world, easing := match.World, smooth.DefaultEasing()
	if chosen != nil {
		easing = *chosen
	} else if world.MaxSpeed > 0 {
		easing.Ignore, easing.Snap = float64(world.MaxSpeed)/100, float64(world.MaxSpeed)
	}
	p.entity, p.maxSpeed, p.placed, p.steerer, p.mover = entity, world.MaxSpeed, false, nil, nil
	switch {
	case entity == 0:
	case world.Authority == "server":
		p.steerer = smooth.NewSteerPredictor(smooth.SteerConfig{Entity: entity, TickRate: match.TickRate, MaxSpeed: world.MaxSpeed, Bounds: world.Bounds, Easing: easing})
	default:
		p.mover = smooth.NewMovePredictor(entity, easing)
		p.mover.SetBounds(world.Bounds)
	}
}

func (p *pilot) stop() { p.running, p.placed = false, false }

func (p *pilot) setWalls(m *walls.Map) {
	if p.steerer != nil {
		p.steerer.SetWalls(m)
	} else if p.mover != nil {
		p.mover.SetWalls(m)
	}
}

// place has the entity enter where the view has it.
func (p *pilot) place(own smooth.Entity, pose smooth.Pose, now time.Duration) {
	entered := &wire.Entity{Id: uint32(own.ID), X: int32(own.X), Y: int32(own.Y), Z: int32(pose.Z), Yaw: uint32(pose.Yaw)}
	p.receive(&wire.World{Entered: []*wire.Entity{entered}}, now)
}

func (p *pilot) receive(update *wire.World, now time.Duration) {
	if p.steerer != nil {
		p.steerer.Receive(update, now)
	} else if p.mover != nil {
		p.mover.Receive(update)
	}
	i := slices.IndexFunc(update.Entered, func(e *wire.Entity) bool { return wire.EntityID(e.Id) == p.entity })
	if i < 0 && slices.Contains(update.Left, uint32(p.entity)) {
		p.stop()
	}
	if i < 0 || p.placed {
		return
	}
	if p.running, p.placed, p.now = true, true, now; !p.faced {
		p.yaw = uint16(update.Entered[i].Yaw)
	}
	if p.driven {
		p.drive(now)
	}
}

func (p *pilot) correct(correction *wire.Correction, now time.Duration) {
	if p.steerer != nil {
		p.steerer.Correct(correction, now)
	} else if p.mover != nil {
		p.mover.Correct(correction, now)
		p.unsent = p.driven
	}
}

func (p *pilot) steer(direction smooth.Point, now time.Duration) {
	scale := fullSteer / max(math.Hypot(direction.X, direction.Y), 1)
	if math.IsNaN(scale) || scale == 0 { // As from normalising a vector of no length.
		direction, scale = smooth.Point{}, 0
	}
	if dx, dy := whole(direction.X*scale), whole(direction.Y*scale); dx != p.dx || dy != p.dy {
		p.dx, p.dy = dx, dy
		p.drive(now)
	}
}

func whole(value float64) int32 { return int32(math.Floor(value + 0.5)) }

func (p *pilot) face(yaw uint16, now time.Duration) {
	if p.faced = true; yaw != p.yaw {
		p.yaw = yaw
		p.drive(now)
	}
}

// drive follows any change in what the game wants.
func (p *pilot) drive(now time.Duration) {
	if p.driven, p.unsent = true, true; p.steerer != nil && p.running {
		p.steerer.Face(p.yaw)
		_ = p.link.Send(p.steerer.Steer(p.dx, p.dy, now)) // The match keeps it for the next connection.
	}
}

func (p *pilot) step(dx, dy float64) {
	if p.mover != nil && p.placed && math.Hypot(dx, dy) > 0 {
		p.mover.Step(dx, dy)
		p.driven, p.unsent = true, true
	}
}

func (p *pilot) setHeight(z int32) {
	if p.mover != nil && p.placed && z != p.mover.Height() {
		p.mover.SetPose(z, p.yaw)
		p.driven, p.unsent = true, true
	}
}

func (p *pilot) dash(dx, dy int32, ticks int, now time.Duration) {
	if p.steerer != nil {
		p.steerer.Dash(dx, dy, ticks, now)
		p.driven = true
	}
}

// update does a frame's work, and gives where to draw the entity if that is predicted.
func (p *pilot) update(now time.Duration) (smooth.Point, bool) {
	elapsed := min(max(now-p.now, 0), maxWalk)
	if p.now = now; !p.placed || !p.driven {
		return smooth.Point{}, false
	}
	if p.steerer != nil {
		return p.steerer.At(now)
	}
	speed, named := p.mover.Speed()
	if !named {
		speed = p.maxSpeed
	}
	reach := walkShare * float64(speed) * elapsed.Seconds() / fullSteer
	if p.step(float64(p.dx)*reach, float64(p.dy)*reach); p.unsent {
		p.mover.SetPose(p.mover.Height(), p.yaw)
		p.unsent = p.link.Send(p.mover.Move()) != nil
	}
	return p.mover.At(now)
}

// pose puts what the game has set in place of the server's older word.
func (p *pilot) pose(drawn smooth.Pose) smooth.Pose {
	if p.faced {
		drawn.Yaw = float64(p.yaw)
	}
	if p.mover != nil && p.placed && p.driven {
		drawn.Z = float64(p.mover.Height())
	}
	return drawn
}
