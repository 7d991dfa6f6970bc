package smooth

import (
	"cmp"
	"math"
	"slices"

	"github.com/douki/douki/wire"
)

// maxWaitingUpdates bounds an Interpolator that nobody draws from. Past it, the oldest is applied early.
const maxWaitingUpdates = 256

// Entity is an entity as it is to be drawn.
type Entity struct {
	ID    wire.EntityID
	Kind  uint32
	Slot  wire.Slot
	State []byte
	Point
}

// Interpolator shows a player's view at any moment between two ticks. Entities enter, leave, jump
// and change state when their tick is drawn, not when it arrives. The zero value is an empty view.
type Interpolator struct {
	waiting []*wire.World
	// begun is set once the moves of the first waiting update are under way.
	begun  bool
	tracks []track // By id.
	drawn  []Entity
	tick   float64
	shown  uint32
	pinned wire.EntityID
	pin    Point

	match      *state // Nil until it has one.
	listeners  []func(*happening)
	happenings []happening
}

// track is an entity on its way from one place to another, or at rest in the second.
type track struct {
	Entity
	state      *state
	from, to   keyframe
	begin, end float64 // Ticks.
}

// keyframe is where an entity was at a tick of the server's.
type keyframe struct {
	Point
	Pose
	tick float64
}

func keyframeOf(x, y, z int32, yaw, tick uint32) keyframe {
	return keyframe{pointAt(x, y), Pose{float64(z), float64(yaw)}, float64(tick)}
}

func (t *track) at(tick float64) keyframe {
	if tick >= t.end {
		return t.to
	}
	share, from := max(0, (tick-t.begin)/(t.end-t.begin)), t.from
	return keyframe{from.plus(t.to.minus(from.Point).times(share)), from.toward(t.to.Pose, share), from.tick + (t.to.tick-from.tick)*share}
}

func (t *track) rest(at keyframe) { t.to, t.end = at, math.Inf(-1) }

// Receive takes the next World message, unpacked. It keeps the message, so do not change it afterwards.
func (in *Interpolator) Receive(update *wire.World) {
	// A resumed match may count its ticks afresh, and then the old ones would never come due.
	restarted := in.shown > update.Tick || len(in.waiting) > 0 && in.waiting[len(in.waiting)-1].Tick > update.Tick
	for len(in.waiting) > 0 && (restarted || len(in.waiting) >= maxWaitingUpdates) {
		in.applyOldest()
	}
	for i := 0; restarted && i < len(in.tracks); i++ {
		in.tracks[i].rest(in.tracks[i].to)
	}
	in.waiting = append(in.waiting, update)
}

// At returns the view at a tick, in order of id. The slice is valid until the next call.
// It never guesses ahead, and never undoes an update whose tick it has reached.
func (in *Interpolator) At(tick float64) []Entity {
	for len(in.waiting) > 0 && float64(in.waiting[0].Tick) <= tick {
		in.applyOldest()
	}
	if len(in.waiting) > 0 && tick >= float64(in.waiting[0].Tick)-1 {
		if in.beginOldest(); tick >= float64(in.waiting[0].Tick)-0.5 {
			in.shown = in.waiting[0].Tick
		}
	}
	in.tick, in.drawn = tick, in.drawn[:0]
	for i := range in.tracks {
		t := &in.tracks[i]
		t.Point = in.placeOf(t, t.at(tick))
		in.drawn = append(in.drawn, t.Entity)
	}
	return in.drawn
}

// Pin draws one entity at a place of the caller's, such as a predictor's. An id of 0 pins none.
func (in *Interpolator) Pin(id wire.EntityID, at Point) { in.pinned, in.pin = id, at }

func (in *Interpolator) placeOf(t *track, at keyframe) Point {
	if t.ID == in.pinned {
		return in.pin
	}
	return at.Point
}

// Pose gives an entity's height and facing at the tick that At was last given.
func (in *Interpolator) Pose(id wire.EntityID) Pose {
	if t := in.find(uint32(id)); t != nil {
		return t.at(in.tick).Pose
	}
	return Pose{}
}

// Shown returns the tick whose positions are nearest to what At last gave: the one to put in a Hit.
func (in *Interpolator) Shown() uint32 {
	return in.shown
}

// ShownFor is Shown for one entity. It is earlier for one whose moves are held back by moves_per_tick.
func (in *Interpolator) ShownFor(id wire.EntityID) uint32 {
	if t := in.find(uint32(id)); t != nil && t.end > max(in.tick, t.to.tick) {
		return min(in.shown, uint32(math.Round(t.at(in.tick).tick)))
	}
	return in.shown
}

// beginOldest sets off the moves of an update. It holds the changes of one tick, however long the silence before it.
// A move that was held back takes as long as it was awaited, and a tick more, so that the next is there in time.
func (in *Interpolator) beginOldest() {
	if in.begun {
		return
	}
	update := in.waiting[0]
	in.begun = true
	for i, moved := range update.Moved {
		t, tick := in.find(moved.Id), float64(update.Tick)
		if t == nil || slices.Contains(update.Jumped, moved.Id) {
			continue
		}
		end, from := max(t.end, tick), t.at(tick-1)
		if i < len(update.Waits) && update.Waits[i] > 0 {
			end, from.tick = tick+float64(update.Waits[i])+1, max(from.tick, tick-2*float64(update.Waits[i]+1)-1)
		}
		t.from, t.to, t.begin, t.end = from, keyframeOf(moved.X, moved.Y, moved.Z, moved.Yaw, update.Tick), tick-1, end
	}
}

func (in *Interpolator) applyOldest() {
	in.beginOldest()
	update := in.waiting[0]
	in.waiting, in.begun, in.shown = slices.Delete(in.waiting, 0, 1), false, update.Tick
	for _, id := range update.Left {
		if i, seen := in.search(id); seen {
			in.note(&in.tracks[i], in.tracks[i].state, nil)
			in.tracks = slices.Delete(in.tracks, i, i+1)
		}
	}
	for _, e := range update.Entered {
		i, seen := in.search(e.Id)
		if seen {
			in.note(&in.tracks[i], in.tracks[i].state, nil)
		} else {
			in.tracks = slices.Insert(in.tracks, i, track{})
		}
		in.tracks[i].Entity = Entity{ID: wire.EntityID(e.Id), Kind: e.Kind, Slot: wire.Slot(e.Slot), State: e.State}
		in.tracks[i].rest(keyframeOf(e.X, e.Y, e.Z, e.Yaw, update.Tick))
		in.tracks[i].state = &state{bytes: e.State}
		in.note(&in.tracks[i], nil, in.tracks[i].state)
	}
	for _, moved := range update.Moved {
		if t := in.find(moved.Id); t != nil && (t.end <= float64(update.Tick) || slices.Contains(update.Jumped, moved.Id)) {
			t.rest(keyframeOf(moved.X, moved.Y, moved.Z, moved.Yaw, update.Tick))
		}
	}
	for _, changed := range update.Changed {
		if t := in.find(changed.Id); t != nil {
			old := t.state
			t.State, t.state = changed.State, &state{bytes: changed.State}
			in.note(t, old, t.state)
		}
	}
	if update.MatchState != nil {
		old := cmp.Or(in.match, new(state))
		in.match = &state{bytes: update.MatchState}
		in.note(nil, old, in.match)
	}
	in.tell()
}

func (in *Interpolator) find(id uint32) *track {
	if i, seen := in.search(id); seen {
		return &in.tracks[i]
	}
	return nil
}

func (in *Interpolator) search(id uint32) (int, bool) {
	return slices.BinarySearchFunc(in.tracks, wire.EntityID(id), func(t track, id wire.EntityID) int { return cmp.Compare(t.ID, id) })
}
