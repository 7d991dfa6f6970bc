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
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// saveVersion begins a saved world. docs/storage.md has the format. Every released version stays readable.
const saveVersion = 2

// These stand among the kinds, in a save's layouts.
const (
	matchKey = -1
	// Characters are stored elsewhere, each with its layout. The zone remembers theirs too, so that rules which would
	// misread them never run, and give newcomers characters that the old rules cannot read.
	characterKey = -2
)

// Save gives all that lasts: the entities, also those of players who are away, and who sees what. Equal worlds give equal bytes.
func (w *World) Save() []byte {
	const usualEntityBytes = 24
	w.stage.commitAll()
	kinds := map[int64]bool{}
	ids := make([]wire.EntityID, 0, len(w.stage.entities.all))
	for id, e := range w.stage.entities.all {
		if e.Slot == 0 {
			ids = append(ids, id)
		}
		if e.Slot == 0 && e.fields != nil && !kinds[int64(e.Kind)] {
			kinds[int64(e.Kind)] = true
		}
	}
	slices.Sort(ids)
	out := make([]byte, 0, usualEntityBytes*(len(ids)+len(w.seats.all)))
	out = w.appendDeclared(appendSigned(out, saveVersion, int64(w.stage.lastID)), kinds)
	out = appendSigned(w.bodies.appendScene(out), int64(len(w.seats.all)))
	for _, slot := range slices.Sorted(maps.Keys(w.seats.all)) {
		p := w.seats.all[slot]
		out = appendSigned(out, int64(slot), w.visibility.cells[slot], int64(w.visibility.following[slot]))
		if p.privateState == nil || p.fields != nil {
			out = appendSigned(out, 0)
		} else {
			out = protowire.AppendBytes(appendSigned(out, 1), *p.privateState)
		}
		out = w.appendEntity(out, &p.entity)
	}
	out = appendSigned(out, int64(len(ids)))
	for _, id := range ids {
		e := w.stage.entities.find(id)
		out = appendSigned(out, int64(id), int64(e.Kind), int64(e.motion.direction[0]), int64(e.motion.direction[1]))
		out = w.appendEntity(out, e)
	}
	return out
}

// appendDeclared adds the layout of each state that is saved, and the match's own. A kind that has no entities has nothing to misread.
func (w *World) appendDeclared(out []byte, kinds map[int64]bool) []byte {
	if w.config.Schema == nil {
		return appendSigned(out, 0)
	}
	if kinds[matchKey] = true; len(w.seats.all) > 0 && !w.config.Characters {
		kinds[0] = true
	} else if w.config.Characters && (len(w.seats.all) > 0 || w.layouts[characterKey] != nil) {
		kinds[characterKey] = true
	}
	out = appendSigned(out, int64(len(kinds)))
	for _, key := range slices.Sorted(maps.Keys(kinds)) {
		if w.layouts[key] == nil {
			w.layouts[key] = &storedLayout{next: w.config.declarationOf(key).Layout().Append(nil)}
		}
		out = protowire.AppendBytes(appendSigned(out, key), w.layouts[key].next)
	}
	return protowire.AppendBytes(out, w.stage.match.fields.all)
}

func (c *Config) declarationOf(key int64) *schema.Message {
	if key == matchKey {
		return c.Schema.MatchState()
	}
	return c.Schema.Kind(uint32(max(key, 0)))
}

func (w *World) appendEntity(out []byte, e *entity) []byte {
	speed := int64(-1)
	if e.ownSpeed != nil {
		speed = int64(*e.ownSpeed)
	}
	out = appendSigned(out, int64(e.At.X), int64(e.At.Y), int64(e.pose.Z), int64(e.pose.Yaw), speed)
	state := e.State
	if e.Slot != 0 && w.config.Characters {
		state = nil
	} else if e.fields != nil {
		state = e.fields.all
	}
	out = protowire.AppendBytes(protowire.AppendBytes(out, state[:e.ownedBytes]), state[e.ownedBytes:])
	out = e.conduct().appendTo(out)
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
	version := l.number(1, math.MaxInt32)
	if l.version = version; version > saveVersion {
		return fmt.Errorf("its entities are saved in version %d, and this Douki reads up to version %d", version, saveVersion)
	}
	if w.stage.lastID = wire.EntityID(l.number(0, math.MaxUint32-1)); version >= 2 {
		l.each(l.layout)
	}
	if len(w.layouts) > 0 {
		l.state(&w.stage.match, matchKey, Stored{Match: true, Data: l.bytes(schema.MaxStateBytes)})
	}
	if version >= 2 {
		l.scene()
	}
	l.each(l.player)
	l.each(l.spawned)
	for _, finish := range l.last {
		finish()
	}
	w.senses.look() // The rules heard of all this before the save.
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

	version int64
	// last is what needs every entity to be there.
	last []func()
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

func (l *loader) layout() {
	key, data := l.number(characterKey, math.MaxUint32), l.bytes(len(l.rest))
	if w := l.world; w.config.Schema == nil {
		l.check(errors.New("its state is declared, and these rules have no Schema"))
	} else {
		w.layouts[key] = readLayout(w.config.declarationOf(key), data)
	}
	if w := l.world; l.err == nil && key == characterKey && w.config.Characters {
		l.check(w.checkCharacters(w.layouts[key].err))
	}
}

// state takes a declared state, or plain bytes that are to become one.
func (l *loader) state(e *entity, key int64, old Stored) {
	w := l.world
	switch layout := w.layouts[key]; {
	case l.err != nil:
	case key == 0 && w.config.Characters && layout == nil: // Plain bytes only showed what the character holds.
	case layout == nil && len(w.layouts) > 0 && len(old.Data) > 0:
		l.check(errDamaged)
	default:
		l.check(w.revive(e, layout, old))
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
	var private []byte
	if l.number(0, 1) == 1 {
		if private = l.bytes(maxPrivateBytes); p.fields == nil {
			p.showPrivately(private)
		}
	}
	l.body(&p.entity, private)
	l.conduct(&p.entity)
	l.visibility(p.ID)
}

func (l *loader) spawned() {
	s := &l.world.stage
	e := &entity{Entity: Entity{ID: wire.EntityID(l.number(2, int64(s.lastID))), Kind: uint32(l.number(1, math.MaxUint32))}}
	direction := aoi.Point{X: l.int32(), Y: l.int32()}
	l.world.config.declare(e)
	l.body(e, nil)
	if l.conduct(e); e.ID%2 != 0 || s.entities.find(e.ID) != nil {
		l.check(errDamaged)
	}
	if l.err == nil {
		s.add(e)
		s.steer(e, direction.X, direction.Y)
		l.visibility(e.ID)
	}
}

func (l *loader) body(e *entity, private []byte) {
	stored := aoi.Point{X: l.int32(), Y: l.int32()}
	e.pose = Pose{l.int32(), uint16(l.number(0, math.MaxUint16))}
	if e.At = l.world.config.clamp(int64(stored.X), int64(stored.Y)); e.At != stored { // The bounds have shrunk, and a map's edge is often wall.
		l.world.bodies.rescue(e)
	}
	if speed := int32(l.number(-1, math.MaxInt32)); speed >= 0 {
		e.ownSpeed = &speed
	}
	owned := l.bytes(maxStateBytes)
	if e.fields == nil {
		e.State, e.ownedBytes = slices.Concat(owned, l.bytes(maxStateBytes-len(owned))), len(owned)
		return
	}
	l.state(e, int64(e.Kind), Stored{Kind: e.Kind, Data: slices.Concat(owned, l.bytes(schema.MaxStateBytes)), Private: private})
}

func (l *loader) visibility(id wire.EntityID) {
	s := &l.world.stage
	l.check(s.SetVisibilityForAll(id, Visibility(l.number(0, int64(Always)))))
	l.each(func() { l.check(s.SetVisibility(id, l.slot(), Visibility(l.number(0, int64(Always))))) })
}
