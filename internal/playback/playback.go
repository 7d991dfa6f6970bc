// Package playback turns the frames of a world's recording into the messages that one viewer had.
// The Go client plays recordings with it, and the server makes kill-cams and pages.
package playback

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// Player follows a recording. Its zero value looks from above.
type Player struct {
	// Slot is whose view is shown, or 0 for all of the world. A keyframe must follow a change.
	Slot uint32

	scene
	tick   uint32
	jumped []uint32

	// These are as the last Show left them.
	shown       map[uint32]entity
	shownExtras extras
}

// scene is what starts again at a keyframe.
type scene struct {
	unpacker wire.Unpacker
	entities map[uint32]*entity
	nearby   bool
	listed   map[uint32]bool
	extras
}

type extras struct {
	matchState, privateState []byte
	following                uint32
	doors                    []bool
}

type entity struct {
	kind, slot uint32
	place
	cell  aoi.Cell
	state []byte
}

type place struct {
	x, y, z int32
	yaw     uint32
}

// Apply takes the next frame, and does not change it. After an error, only a keyframe can follow.
func (p *Player) Apply(frame *wire.Frame) error {
	if err := p.apply(frame); err != nil {
		return fmt.Errorf("the recording is damaged at tick %d: %w", frame.GetTick(), err)
	}
	return nil
}

func (p *Player) apply(frame *wire.Frame) error {
	if frame.GetKeyframe() {
		p.scene = scene{unpacker: wire.Unpacker{Own: p.own()}, entities: map[uint32]*entity{}, listed: map[uint32]bool{}}
	} else if p.entities == nil {
		return errors.New("no keyframe comes before it")
	}
	world, doors := new(wire.World), frame.Doors
	proto.Merge(world, frame.World)
	if p.Slot != 0 {
		sight := new(wire.Sight)
		if i := slices.IndexFunc(frame.Sights, func(s *wire.Sight) bool { return s.GetSlot() == p.Slot }); i >= 0 {
			sight = frame.Sights[i]
		}
		p.look(sight)
		world.PrivateState, doors = sight.PrivateState, sight.Doors
	}
	if err := world.Unpack(&p.unpacker); err != nil {
		return err
	}
	p.tick, p.jumped = frame.Tick, world.Jumped
	if len(doors) > 0 {
		p.doors = doors
	}
	p.update(world)
	for triple := range slices.Chunk(frame.Cells, 3) {
		if e := p.entities[uint32(triple[0])]; e != nil && len(triple) == 3 {
			e.cell = aoi.Cell{X: triple[1], Y: triple[2]}
		}
	}
	return nil
}

// own is the entity of the slot.
func (p *Player) own() uint32 { return max(2*p.Slot, 1) - 1 }

func (s *scene) look(sight *wire.Sight) {
	if sight.Nearby != nil {
		s.nearby = *sight.Nearby
		clear(s.listed)
	}
	for _, id := range sight.Hidden {
		delete(s.listed, id)
	}
	for _, id := range sight.Shown {
		s.listed[id] = true
	}
	if sight.Following != nil {
		s.following = *sight.Following
	}
}

func (s *scene) update(world *wire.World) {
	for _, id := range world.Left {
		delete(s.entities, id)
	}
	for _, e := range world.Entered {
		s.entities[e.Id] = &entity{kind: e.Kind, slot: e.Slot, place: place{e.X, e.Y, e.Z, e.Yaw}, state: e.State}
	}
	for _, moved := range world.Moved {
		if e := s.entities[moved.Id]; e != nil {
			e.place = place{moved.X, moved.Y, moved.Z, moved.Yaw}
		}
	}
	for _, changed := range world.Changed {
		if e := s.entities[changed.Id]; e != nil {
			e.state = changed.State
		}
	}
	if world.MatchState != nil {
		s.matchState = world.MatchState
	}
	if world.PrivateState != nil {
		s.privateState = world.PrivateState
	}
	if world.Following != nil { // A kill-cam has no sights.
		s.following = *world.Following
	}
}

// Show gives what has changed in the view since the last Show, with plain lists in the order of the ids, or nil if nothing has.
// After a cut, every move is a jump. The states are shared, so do not write to them.
func (p *Player) Show(cut bool) *wire.World {
	if p.shown == nil {
		p.shown = map[uint32]entity{}
	}
	world, eye := new(wire.World), p.entities[p.own()]
	sees := func(id uint32, e *entity) bool {
		return p.Slot == 0 || p.nearby && eye != nil && eye.cell.Sees(e.cell) || p.listed[id]
	}
	for id, old := range p.shown {
		if e := p.entities[id]; e == nil || !sees(id, e) || e.kind != old.kind {
			world.Left = append(world.Left, id)
			delete(p.shown, id)
		}
	}
	for id, e := range p.entities {
		if sees(id, e) {
			p.compare(world, id, e)
		}
	}
	slices.Sort(world.Left)
	sortByID(world.Entered)
	sortByID(world.Moved)
	sortByID(world.Changed)
	jumped := slices.Sorted(slices.Values(p.jumped))
	for _, moved := range world.Moved {
		if _, found := slices.BinarySearch(jumped, moved.Id); found || cut {
			world.Jumped = append(world.Jumped, moved.Id)
		}
	}
	if p.compareExtras(world); proto.Size(world) == 0 {
		return nil
	}
	world.Tick = p.tick
	return world
}

func sortByID[M interface{ GetId() uint32 }](list []M) {
	slices.SortFunc(list, func(a, b M) int { return cmp.Compare(a.GetId(), b.GetId()) })
}

func (p *Player) compare(world *wire.World, id uint32, e *entity) {
	old, wasShown := p.shown[id]
	if p.shown[id] = *e; !wasShown {
		world.Entered = append(world.Entered, e.message(id))
		return
	}
	if old.place != e.place {
		world.Moved = append(world.Moved, &wire.Moved{Id: id, X: e.x, Y: e.y, Z: e.z, Yaw: e.yaw})
	}
	if !bytes.Equal(old.state, e.state) {
		world.Changed = append(world.Changed, &wire.Changed{Id: id, State: e.state})
	}
}

func (p *Player) compareExtras(world *wire.World) {
	old := p.shownExtras
	if p.shownExtras = p.extras; !bytes.Equal(old.matchState, p.matchState) {
		world.MatchState = append([]byte{}, p.matchState...)
	}
	if !bytes.Equal(old.privateState, p.privateState) {
		world.PrivateState = append([]byte{}, p.privateState...)
	}
	if old.following != p.following {
		world.Following = new(p.following)
	}
	for door, open := range p.doors {
		switch {
		case door < len(old.doors) && old.doors[door] == open:
		case open:
			world.Opened = append(world.Opened, uint32(door))
		default:
			world.Closed = append(world.Closed, uint32(door))
		}
	}
}

func (e entity) message(id uint32) *wire.Entity {
	return &wire.Entity{Id: id, Kind: e.kind, Slot: e.slot, X: e.x, Y: e.y, Z: e.z, Yaw: e.yaw, State: e.state}
}

// Entities lists those that the last Show left in view, in the order of their ids.
func (p *Player) Entities() []*wire.Entity {
	list := make([]*wire.Entity, 0, len(p.shown))
	for id, e := range p.shown {
		list = append(list, e.message(id))
	}
	sortByID(list)
	return list
}

// Population counts the entities of the whole world.
func (p *Player) Population() int { return len(p.entities) }

// Heard gives the notices of a frame that reached the view.
func (p *Player) Heard(frame *wire.Frame) (heard []*wire.Notice) {
	for _, n := range frame.Notices {
		if p.Slot == 0 && !n.GetOwn() || slices.Contains(n.GetSlots(), p.Slot) {
			heard = append(heard, n)
		}
	}
	return heard
}

// Censor takes out of a frame whatever is the own of any player but those whose slots are wanted.
func Censor(frame *wire.Frame, wanted func(slot uint32) bool) {
	for _, sight := range frame.Sights {
		if !wanted(sight.Slot) {
			sight.PrivateState = nil
		}
	}
	frame.Notices = slices.DeleteFunc(frame.Notices, func(n *wire.Notice) bool { return n.Own && !slices.ContainsFunc(n.Slots, wanted) })
}

// Nobody wants no slot.
func Nobody(uint32) bool { return false }

// Doors says whether each is open, as far as the view knows.
func (p *Player) Doors() []bool { return p.doors }
