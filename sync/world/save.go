package world

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// saveVersion begins a saved world. docs/storage.md has the format. Every released version stays readable.
const saveVersion = 1

// Save gives all that lasts: the entities, also those of players who are away, and who sees what. Equal worlds give equal bytes.
func (w *World) Save() []byte {
	const usualEntityBytes = 24
	ids := make([]wire.EntityID, 0, len(w.stage.entities))
	for id, e := range w.stage.entities {
		if e.Slot == 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	out := make([]byte, 0, usualEntityBytes*(len(ids)+len(w.seats.bySlot)))
	out = appendSigned(out, saveVersion, int64(w.stage.lastID), int64(len(w.seats.bySlot)))
	for _, slot := range slices.Sorted(maps.Keys(w.seats.bySlot)) {
		p := w.seats.bySlot[slot]
		out = appendSigned(out, int64(slot), w.visibility.cells[slot], int64(w.visibility.following[slot]))
		if p.privateState == nil {
			out = appendSigned(out, 0)
		} else {
			out = protowire.AppendBytes(appendSigned(out, 1), *p.privateState)
		}
		out = w.appendEntity(out, &p.entity)
	}
	out = appendSigned(out, int64(len(ids)))
	for _, id := range ids {
		e := w.stage.entities[id]
		out = appendSigned(out, int64(id), int64(e.Kind), int64(e.motion.direction[0]), int64(e.motion.direction[1]))
		out = w.appendEntity(out, e)
	}
	return out
}

func (w *World) appendEntity(out []byte, e *entity) []byte {
	speed := int64(-1)
	if e.ownSpeed != nil {
		speed = int64(*e.ownSpeed)
	}
	out = appendSigned(out, int64(e.At.X), int64(e.At.Y), int64(e.pose.Z), int64(e.pose.Yaw), speed)
	out = protowire.AppendBytes(protowire.AppendBytes(out, e.State[:e.ownedBytes]), e.State[e.ownedBytes:])
	if !e.ruled || w.visibility.entities[e.ID] == nil {
		return appendSigned(out, int64(Nearby), 0)
	}
	x := w.visibility.entities[e.ID]
	out = appendSigned(out, int64(x.usual), int64(len(x.except)))
	for _, viewer := range slices.Sorted(maps.Keys(x.except)) {
		out = appendSigned(out, int64(viewer), int64(x.except[viewer]))
	}
	return out
}

func appendSigned(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = binary.AppendVarint(out, n)
	}
	return out
}

// Load fills a world that has its seats, but no players and no entities, from what Save gave. After an error it is of no use.
func (w *World) Load(data []byte) error {
	l := &loader{world: w, rest: data}
	if version := l.number(0, math.MaxInt32); l.err == nil && version != saveVersion {
		return fmt.Errorf("its entities are saved in version %d, and this Douki reads version %d", version, saveVersion)
	}
	w.stage.lastID = wire.EntityID(l.number(0, math.MaxUint32-1))
	l.each(l.player)
	l.each(l.spawned)
	if l.err == nil && (len(l.rest) > 0 || w.stage.lastID%2 != 0) {
		l.err = errDamaged
	}
	return l.err
}

var errDamaged = errors.New("its saved entities are damaged")

// loader keeps the first error, and reads zeros after it.
type loader struct {
	world *World
	rest  []byte
	err   error
}

func (l *loader) check(err error) {
	if err != nil && l.err == nil {
		l.err, l.rest = err, nil
	}
}

func (l *loader) number(least, most int64) int64 {
	n, size := binary.Varint(l.rest)
	if size <= 0 || n < least || n > most {
		l.check(errDamaged)
		return 0
	}
	l.rest = l.rest[size:]
	return n
}

func (l *loader) int32() int32    { return int32(l.number(math.MinInt32, math.MaxInt32)) }
func (l *loader) slot() wire.Slot { return wire.Slot(l.number(0, math.MaxInt32)) }

func (l *loader) bytes(limit int) []byte {
	data, size := protowire.ConsumeBytes(l.rest)
	if size < 0 || len(data) > limit {
		l.check(errDamaged)
		return nil
	}
	l.rest = l.rest[size:]
	return data
}

func (l *loader) each(read func()) {
	for count := l.number(0, math.MaxInt32); count > 0 && l.err == nil; count-- {
		read()
	}
}

func (l *loader) player() {
	s, slot := &l.world.stage, l.slot()
	p, err := s.findSeat(slot)
	if l.check(err); err != nil {
		return
	}
	l.check(s.SetSight(slot, int(max(1, l.number(0, maxSightCells)))))
	if target := l.slot(); l.world.seats.find(target) != nil {
		l.check(s.Follow(slot, target))
	}
	if l.number(0, 1) == 1 {
		l.check(s.SetPrivateState(slot, l.bytes(maxPrivateBytes)))
	}
	l.body(&p.entity)
	l.visibility(p.ID)
}

func (l *loader) spawned() {
	s := &l.world.stage
	e := &entity{Entity: Entity{ID: wire.EntityID(l.number(2, int64(s.lastID))), Kind: uint32(l.number(1, math.MaxUint32))}}
	direction := aoi.Point{X: l.int32(), Y: l.int32()}
	if l.body(e); e.ID%2 != 0 || s.entities[e.ID] != nil {
		l.check(errDamaged)
	}
	if l.err == nil {
		s.add(e)
		s.steer(e, direction.X, direction.Y)
		l.visibility(e.ID)
	}
}

func (l *loader) body(e *entity) {
	e.At = l.world.clamp(int64(l.int32()), int64(l.int32()))
	e.pose = Pose{l.int32(), uint16(l.number(0, math.MaxUint16))}
	if speed := int32(l.number(-1, math.MaxInt32)); speed >= 0 {
		e.ownSpeed = &speed
	}
	owned := l.bytes(maxStateBytes)
	e.State, e.ownedBytes = slices.Concat(owned, l.bytes(maxStateBytes-len(owned))), len(owned)
}

func (l *loader) visibility(id wire.EntityID) {
	s := &l.world.stage
	l.check(s.SetVisibilityForAll(id, Visibility(l.number(0, int64(Always)))))
	l.each(func() { l.check(s.SetVisibility(id, l.slot(), Visibility(l.number(0, int64(Always))))) })
}
