package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// Playhead is a [Link] that keeps its own time, such as a recording that can pause and seek.
// A [WorldView] draws the tick that it names, and predicts nothing.
type Playhead interface {
	ShownTick() float64
}

// WorldViewOptions tunes a [WorldView].
type WorldViewOptions struct {
	// Easing says what the player sees of a wrong prediction. If nil, it is the default, scaled to the match's max_speed.
	Easing *smooth.Easing
}

// WorldView is a match's world as it should be drawn: the others a little in the past, and the player's own entity in the present.
// It takes its settings from the match, and follows it through reconnects, new seats and travel.
// Give it to [smooth.StateOf], [smooth.OnEnter] and the like for typed entities. It has no clock, and is not safe for concurrent use.
type WorldView struct {
	smooth.View
	link    Link
	options WorldViewOptions
	match   config.Match

	others *smooth.Interpolator
	buffer *smooth.Buffer
	pilot  pilot
	ground ground

	tick     uint32 // That of the last World.
	fresh    bool   // The next World is a connection's first.
	late     bool   // Worlds came before the view did, so its first frame starts from a recap.
	from     uint32 // Earlier ticks of this connection were in the recap.
	now      time.Duration
	entities []smooth.Entity
	events   []Event
}

// NewWorldView takes over a match's events, and the steering of its player. It may be made at any time.
func NewWorldView(link Link, options WorldViewOptions) (*WorldView, error) {
	others := new(smooth.Interpolator)
	v := &WorldView{View: others, link: link, options: options, others: others, pilot: pilot{link: link}}
	v.ground.source, _ = link.(mapSource)
	if err := v.connect(link.Welcome()); err != nil {
		return nil, err
	}
	v.buffer, v.late = smooth.NewBuffer(v.match.TickRate), recap(link) != nil
	return v, nil
}

// Update does a frame's work; now is the time since any fixed moment. It returns the match's events, good until the next call.
func (v *WorldView) Update(now time.Duration) []Event {
	clear(v.events)
	v.events = v.events[:0]
	advance(v.link, now)
	for event := v.link.Poll(); event != nil; event = v.link.Poll() {
		v.Receive(event, now)
		v.events = append(v.events, event)
	}
	if err := v.draw(now); err != nil {
		v.events = append(v.events, &Fault{err})
	}
	return v.events
}

// Receive and [WorldView.Draw] take the place of Update where something else takes the events, such as a [Runner]. Give it every one.
func (v *WorldView) Receive(event Event, now time.Duration) {
	v.now = now
	switch e := event.(type) {
	case *wire.Welcome:
		_ = v.connect(e) // With no world, there will be nothing to draw.
	case Status:
		if v.pilot.placed = false; e.State == Connected {
			_ = v.connect(v.link.Welcome())
		}
	case *wire.Travel:
		v.pilot.stop()
		v.others.Receive(&wire.World{Tick: v.tick, MatchState: []byte{}})
	case *wire.End:
		v.pilot.stop()
	case *wire.World:
		if !v.late && e.Tick >= v.from {
			v.worldCame(e)
		}
	case *wire.Correction:
		v.pilot.correct(e, now)
	}
}

// connect starts the prediction afresh, as the server does for each connection.
func (v *WorldView) connect(welcome *wire.Welcome) error {
	match, err := config.ParseLabel(welcome.GetLabel())
	if err != nil {
		return fmt.Errorf("reading the match's label: %w", err)
	}
	if match.World == nil {
		return errors.New("the match has no world section, so there is no world to draw")
	}
	entity := wire.EntityID(welcome.Entity)
	if _, plays := v.link.(Playhead); plays {
		entity = 0
	}
	v.match, v.fresh, v.from = match, true, 0
	v.ground.use(match.World.Map)
	v.pilot.connect(entity, match, v.options.Easing)
	v.pilot.setWalls(v.ground.walls)
	return nil
}

func (v *WorldView) worldCame(update *wire.World) {
	v.tick = update.Tick
	v.others.Receive(update)
	v.ground.receive(update)
	if v.fresh {
		// It lists only what changed while the player was away, so the view must say where they are.
		v.fresh, v.buffer = false, smooth.NewBuffer(v.match.TickRate)
		v.others.Pin(0, smooth.Point{})
		if own, found := findEntity(v.others.At(float64(update.Tick)), v.pilot.entity); found {
			v.pilot.place(own, v.others.Pose(own.ID), v.now)
		}
	}
	v.buffer.Arrived(update.Tick, v.now)
	v.pilot.receive(update, v.now)
}

func (v *WorldView) catchUp() {
	v.late = false
	for _, event := range recap(v.link) {
		v.Receive(event, v.now)
		if whole, ok := event.(*wire.World); ok {
			if v.from = whole.Tick + 1; whole.Seq != 0 {
				v.pilot.drive(v.now) // Or the player would walk on in an earlier view's direction.
			}
		}
	}
}

// Draw brings the picture up to now. See [WorldView.Receive].
func (v *WorldView) Draw(now time.Duration) { _ = v.draw(now) }

func (v *WorldView) draw(now time.Duration) error {
	if v.now = now; v.late {
		v.catchUp()
	}
	came, err := v.ground.poll(now)
	if came {
		v.pilot.setWalls(v.ground.walls)
	}
	if at, predicted := v.pilot.update(now); predicted {
		v.others.Pin(v.pilot.entity, at)
	}
	tick := v.buffer.Tick(now)
	if playhead, plays := v.link.(Playhead); plays {
		tick = playhead.ShownTick()
	}
	v.entities = append(v.entities[:0], v.others.At(tick)...)
	return err
}

// Entities gives all that is to be drawn, the player's own entity included, in order of id. It is good until the next frame.
func (v *WorldView) Entities() []smooth.Entity { return v.entities }

// Find gives one of Entities.
func (v *WorldView) Find(id wire.EntityID) (smooth.Entity, bool) { return findEntity(v.entities, id) }

// Own gives the player's own entity, if it is in the world.
// In a playback it is that of the player whose view is shown.
func (v *WorldView) Own() (smooth.Entity, bool) {
	if _, plays := v.link.(Playhead); plays {
		return v.Find(wire.EntityID(v.link.Welcome().Entity))
	}
	return v.Find(v.pilot.entity)
}

func findEntity(all []smooth.Entity, id wire.EntityID) (smooth.Entity, bool) {
	if i := slices.IndexFunc(all, func(e smooth.Entity) bool { return e.ID == id }); i >= 0 {
		return all[i], true
	}
	return smooth.Entity{}, false
}

// Pose gives an entity's height and facing, in a world of three dimensions.
func (v *WorldView) Pose(id wire.EntityID) smooth.Pose {
	if id == v.pilot.entity {
		return v.pilot.pose(v.others.Pose(id))
	}
	return v.others.Pose(id)
}

// Walls gives those of the match's map, with its doors as the player knows them. It is nil without one, and until they have been fetched.
func (v *WorldView) Walls() *walls.Map { return v.ground.walls }

// Bounds gives the world's least x and y, and then its greatest.
func (v *WorldView) Bounds() [4]int32 { return v.match.World.Bounds }

// Steer walks in a direction until the next call, under either authority. A length of 1 or more is top speed.
// Only a change is sent, so it may be called on every frame.
func (v *WorldView) Steer(x, y float64) { v.pilot.steer(smooth.Point{X: x, Y: y}, v.now) }

// Face turns the player, in a world of three dimensions. A full turn is 65,536.
func (v *WorldView) Face(yaw uint16) { v.pilot.face(yaw, v.now) }

// Step moves the player by so many units, for a game with physics of its own. It does nothing under server authority.
func (v *WorldView) Step(dx, dy float64) { v.pilot.step(dx, dy) }

// SetHeight lifts the player, in a world of three dimensions. It does nothing under server authority.
func (v *WorldView) SetHeight(z int32) { v.pilot.setHeight(z) }

// Dash shows at once a dash that the game has asked its rules for. It does nothing under client authority.
func (v *WorldView) Dash(dx, dy int32, ticks int) { v.pilot.dash(dx, dy, ticks, v.now) }

func recap(link Link) []Event {
	if match, ok := link.(interface{ recap() []Event }); ok {
		return match.recap()
	}
	return nil
}

// advance lends the clock to a link that has none.
func advance(link Link, now time.Duration) {
	if timed, ok := link.(interface{ advance(time.Duration) }); ok {
		timed.advance(now)
	}
}
