package client

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// maxViewEntities bounds a view; an update that passes it is malformed.
const maxViewEntities = 1 << 18

type entity struct {
	kind, slot uint32
	place
	state []byte
}

type place struct {
	x, y, z int32
	yaw     uint32
}

// view is what the player sees of the world.
type view struct {
	mu       sync.Mutex
	entities map[uint32]entity
	unpacker wire.Unpacker
	parts    *wire.World // Those of a tick that has more to come.
	tick     uint32
	stale    bool // The next update starts from nothing.

	// What the server says only when it changes.
	standing *wire.World
	doors    map[uint32]bool
	epoch    uint32
}

func (v *view) restart(own uint32) {
	v.stale, v.unpacker, v.parts = true, wire.Unpacker{Own: own}, nil
	v.corrected(0)
}

func (v *view) corrected(epoch uint32) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.epoch = epoch
}

func (v *view) note(update *wire.World) {
	if v.stale || v.standing == nil {
		v.standing, v.doors = new(wire.World), map[uint32]bool{}
	}
	s := v.standing
	s.Seq, s.Speed, s.Radius = update.Seq, cmp.Or(update.Speed, s.Speed), cmp.Or(update.Radius, s.Radius)
	if update.MatchState != nil {
		s.MatchState = update.MatchState
	}
	for _, door := range update.Closed {
		v.doors[door] = false
	}
	for _, door := range update.Opened {
		v.doors[door] = true
	}
}

// recap gives the events that bring a new [WorldView] up to date: none before the first update.
func (v *view) recap() []Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.standing == nil {
		return nil
	}
	whole := proto.CloneOf(v.standing)
	whole.Tick, whole.Entered = v.tick, v.inOrder()
	for door, open := range v.doors {
		if open {
			whole.Opened = append(whole.Opened, door)
		} else {
			whole.Closed = append(whole.Closed, door)
		}
	}
	return []Event{&wire.Correction{Epoch: new(v.epoch)}, whole}
}

// clear gives the update in which everything leaves.
func (v *view) clear() *wire.World {
	v.mu.Lock()
	defer v.mu.Unlock()
	defer clear(v.entities)
	v.standing = nil
	return &wire.World{Tick: v.tick + 1, Left: slices.Sorted(maps.Keys(v.entities))}
}

// apply gives the update as the game should see it. A new connection's first update lists
// everything in sight, which becomes the difference from what the game last saw.
// It gives nil until the last part of a tick.
func (v *view) apply(update *wire.World) (*wire.World, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := update.Unpack(&v.unpacker); err != nil {
		return nil, err
	}
	if v.parts != nil {
		v.parts.More = false
		proto.Merge(v.parts, update)
		update, v.parts = v.parts, nil
	}
	if len(update.Entered)+len(update.Moved)+len(update.Left)+len(update.Changed) > 4*maxViewEntities {
		return nil, fmt.Errorf("tick %d: over %d entities in view", update.Tick, maxViewEntities)
	}
	if update.More {
		v.parts = update
		return nil, nil
	}
	v.tick = update.Tick
	v.note(update)
	if !v.stale && v.entities != nil {
		return update, applyUpdate(v.entities, update)
	}
	fresh := map[uint32]entity{}
	if err := applyUpdate(fresh, update); err != nil {
		return nil, err
	}
	if len(v.entities) > 0 {
		rewriteAsChanges(update, v.entities, fresh)
	}
	v.entities, v.stale = fresh, false
	return update, nil
}

func applyUpdate(entities map[uint32]entity, update *wire.World) error {
	if len(entities)+len(update.Entered) > maxViewEntities {
		return fmt.Errorf("tick %d: over %d entities in view", update.Tick, maxViewEntities)
	}
	for _, id := range update.Left {
		delete(entities, id)
	}
	for _, e := range update.Entered {
		entities[e.Id] = entity{e.Kind, e.Slot, place{e.X, e.Y, e.Z, e.Yaw}, e.State}
	}
	for _, moved := range update.Moved {
		if e, seen := entities[moved.Id]; seen {
			e.place = place{moved.X, moved.Y, moved.Z, moved.Yaw}
			entities[moved.Id] = e
		}
	}
	for _, changed := range update.Changed {
		if e, seen := entities[changed.Id]; seen {
			e.state = changed.State
			entities[changed.Id] = e
		}
	}
	return nil
}

// rewriteAsChanges marks each move as a jump, since nothing says which way the entity went meanwhile.
func rewriteAsChanges(update *wire.World, before, after map[uint32]entity) {
	update.Left, update.Entered, update.Moved, update.Changed, update.Jumped = nil, nil, nil, nil, nil
	kept := func(id uint32) bool {
		old, was := before[id]
		e, is := after[id]
		return was && is && old.kind == e.kind && old.slot == e.slot
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if !kept(id) {
			update.Left = append(update.Left, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		old, e := before[id], after[id]
		if !kept(id) {
			update.Entered = append(update.Entered, e.message(id))
			continue
		}
		if old.place != e.place {
			update.Moved = append(update.Moved, &wire.Moved{Id: id, X: e.x, Y: e.y, Z: e.z, Yaw: e.yaw})
			update.Jumped = append(update.Jumped, id)
		}
		if !bytes.Equal(old.state, e.state) {
			update.Changed = append(update.Changed, &wire.Changed{Id: id, State: e.state})
		}
	}
}

func (e entity) message(id uint32) *wire.Entity {
	return &wire.Entity{Id: id, Kind: e.kind, Slot: e.slot, X: e.x, Y: e.y, Z: e.z, Yaw: e.yaw, State: bytes.Clone(e.state)}
}

func (v *view) list() []*wire.Entity {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.inOrder()
}

func (v *view) inOrder() []*wire.Entity {
	list := make([]*wire.Entity, 0, len(v.entities))
	for _, id := range slices.Sorted(maps.Keys(v.entities)) {
		list = append(list, v.entities[id].message(id))
	}
	return list
}
