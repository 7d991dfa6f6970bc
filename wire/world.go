package wire

import (
	"bytes"
	"fmt"
)

// The first number of a packed record, as docs/protocol.md gives them. Any other number is the
// handle of an entity that moved.
const (
	recordLeft = iota
	recordEntered
	recordCrossed
	recordChanged
	firstHandle
)

// Unpacker remembers what one client needs to read packed World messages: the entities in its view.
// The zero value is ready for the first World after a Welcome; each Welcome needs a new one.
type Unpacker struct {
	// Own is Welcome's entity. If it is set, that entity's declared state has the fields that only its owner sees.
	Own uint32

	declared *declaredStates // Nil unless the server sends deltas.
	byHandle map[uint32]*tracked
	// What a message does to the handles takes effect only after its last record.
	freed []uint32
	given []*tracked
}

type tracked struct {
	handle, id uint32
	x, y, z    int32
	yaw        uint16
}

// Unpack turns Packed into the plain lists, and deltas into whole states, so that the message reads
// the same however it came. Call it on every World, in order. After an error the view is lost, and
// only joining again restores it.
func (w *World) Unpack(u *Unpacker) error {
	if w.GetDeltas() {
		u.declared, w.Deltas = &declaredStates{public: map[uint32][]byte{}}, false
	}
	if err := u.unpackRecords(w); err != nil || u.declared == nil {
		return err
	}
	if err := u.declared.resolve(w, u.Own); err != nil {
		return fmt.Errorf("wire: World of tick %d: %w", w.Tick, err)
	}
	return nil
}

func (u *Unpacker) unpackRecords(w *World) error {
	if w.GetPacked() == nil {
		return nil
	}
	u.freed, u.given = u.freed[:0], u.given[:0]
	r, poses := &packedReader{rest: w.Packed}, &packedReader{rest: w.PackedPoses}
	if len(poses.rest) > 0 {
		r.poses = poses
	}
	for len(r.rest) > 0 {
		offset := len(w.Packed) - len(r.rest)
		if u.readRecord(r, w); r.err != nil {
			return fmt.Errorf("wire: World of tick %d, record at byte %d: %w", w.Tick, offset, r.err)
		}
	}
	if poses.err != nil || len(poses.rest) > 0 {
		return fmt.Errorf("wire: World of tick %d: its poses do not fit its records", w.Tick)
	}
	if err := u.reassign(); err != nil {
		return fmt.Errorf("wire: World of tick %d: %w", w.Tick, err)
	}
	w.Packed, w.PackedPoses = nil, nil
	return nil
}

func (u *Unpacker) readRecord(r *packedReader, w *World) {
	switch first := r.number(); first {
	case recordLeft:
		e := u.find(r, r.number())
		u.freed = append(u.freed, e.handle)
		w.Left = append(w.Left, e.id)
	case recordEntered:
		handle := r.number()
		e := &Entity{Id: r.number(), Kind: r.number(), Slot: r.number()}
		place := &tracked{handle: handle, id: e.Id}
		place.step(r)
		e.X, e.Y, e.Z, e.Yaw, e.State = place.x, place.y, place.z, uint32(place.yaw), bytes.Clone(r.bytes())
		u.given = append(u.given, place)
		w.Entered = append(w.Entered, e)
	case recordCrossed:
		e, handle := u.find(r, r.number()), r.number()
		w.Moved = append(w.Moved, e.step(r))
		u.freed = append(u.freed, e.handle)
		u.given = append(u.given, &tracked{handle, e.id, e.x, e.y, e.z, e.yaw})
	case recordChanged:
		e := u.find(r, r.number())
		w.Changed = append(w.Changed, &Changed{Id: e.id, State: bytes.Clone(r.bytes())})
	default:
		w.Moved = append(w.Moved, u.find(r, first).step(r))
	}
}

func (u *Unpacker) find(r *packedReader, handle uint32) *tracked {
	e := u.byHandle[handle]
	if e == nil {
		r.fail(fmt.Errorf("no entity in view has handle %d", handle))
		return &tracked{}
	}
	return e
}

func (u *Unpacker) reassign() error {
	if u.byHandle == nil {
		u.byHandle = map[uint32]*tracked{}
	}
	for _, handle := range u.freed {
		if u.byHandle[handle] == nil {
			return fmt.Errorf("handle %d is given up twice", handle)
		}
		delete(u.byHandle, handle)
	}
	for _, e := range u.given {
		if e.handle < firstHandle || u.byHandle[e.handle] != nil {
			return fmt.Errorf("handle %d is not free for entity %d", e.handle, e.id)
		}
		u.byHandle[e.handle] = e
	}
	return nil
}

// step wraps around, which lets 32 bits hold a jump across the whole plane.
func (e *tracked) step(r *packedReader) *Moved {
	dx, dy := r.pair()
	e.x += dx
	e.y += dy
	if r.poses != nil {
		dz, turn := r.poses.pair()
		e.z += dz
		e.yaw += uint16(turn)
	}
	return &Moved{Id: e.id, X: e.x, Y: e.y, Z: e.z, Yaw: uint32(e.yaw)}
}
