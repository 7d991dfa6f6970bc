package rules

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// mirror is what a worker knows of its match, so that each exchange holds only what has changed.
type mirror struct {
	runner *Runner
	world  world.Mirror
	preset string
	// hasViews is set once the rules have asked what an entity sees. Most never do.
	hasViews bool

	isSetUp  bool
	seats    map[wire.Slot]*worker.Seat
	entities []known // By id.
	state    []byte  // The match's own.
	// next is used again for each exchange.
	next worker.Exchange
	// moved and restated are for the next.
	moved    []byte
	restated []wire.EntityID
	// turnover and seatings are the world's and the runner's, as of the last.
	turnover, seatings uint64
}

type known struct {
	ref world.Ref
	world.Sample
	view *worker.View
}

func (m *mirror) reset() { m.isSetUp = false }

func (m *mirror) index(id wire.EntityID) (int, bool) {
	return slices.BinarySearchFunc(m.entities, id, func(k known, id wire.EntityID) int { return cmp.Compare(k.ref.ID, id) })
}

// find gives nil for an entity that the worker does not have.
func (m *mirror) find(id wire.EntityID) *known {
	if i, found := m.index(id); found {
		return &m.entities[i]
	}
	return nil
}

func (m *mirror) insert(id wire.EntityID, told world.Sample) {
	k := known{ref: world.Ref{ID: id}, Sample: told}
	m.world.Has(&k.ref)
	m.world.Doubt(id, true)
	i, _ := m.index(id)
	m.entities = slices.Insert(m.entities, i, k)
}

// holds is false if a player's entity has been taken out of the world since the last exchange. The rules alone remove the others.
func (m *mirror) holds() bool {
	for i := 0; m.turnover != m.world.Turnover() && i < len(m.entities); i++ {
		if k := &m.entities[i]; k.Slot != 0 && !m.world.Has(&k.ref) {
			return false
		}
	}
	return true
}

func (m *mirror) exchange(calls []*pending) *worker.Exchange {
	match, e := &m.runner.match, &m.next
	*e = worker.Exchange{Tick: match.Tick, NextEntity: uint32(m.world.NextID()), Calls: e.Calls[:0]}
	var removed []known
	if !m.isSetUp || m.turnover != m.world.Turnover() {
		if removed = m.forgetRemoved(e); !m.isSetUp {
			e.Setup, e.Removed = m.setup(), nil
			m.isSetUp, m.seats, m.entities, m.state, m.moved = true, map[wire.Slot]*worker.Seat{}, nil, nil, m.moved[:0]
		}
		m.insertArrivals()
	}
	m.addChanges(e)
	if e.Setup != nil || m.seatings != m.runner.seatings {
		m.addSeats(e)
	}
	if m.hasViews {
		m.addViews(e)
	}
	if state := match.World.Fields(0); !bytes.Equal(state, m.state) {
		m.state, e.Entities = state, append(e.Entities, &worker.Entity{State: state})
	}
	for _, p := range calls {
		e.Calls = append(e.Calls, m.call(e, p, removed))
	}
	m.moved, m.turnover, m.seatings = e.Moved[:0], m.world.Turnover(), m.runner.seatings
	return e
}

// collect takes the world's changes. It also follows the world's step, while the entities are in the processor's cache.
// By the next exchange the node's other matches will have had it.
func (m *mirror) collect() {
	m.world.Take(func(p world.Place) { m.moved = appendMoved(m.moved, p) }, func(id wire.EntityID) {
		if k := m.find(id); k != nil && m.isRestated(k) {
			m.restated = append(m.restated, id)
		}
	})
}

func (m *mirror) isRestated(k *known) bool {
	if !m.world.Has(&k.ref) {
		return false
	}
	now := k.ref.Sample()
	return now.Radius != k.Radius || !bytes.Equal(now.Fields, k.Fields)
}

func (m *mirror) setup() *worker.Setup {
	match := &m.runner.match
	least, greatest := match.World.Bounds()
	s := &worker.Setup{
		Key: match.Key, Preset: m.preset, Zone: match.Zone, Tags: match.Tags, TickRate: uint32(match.TickRate),
		Bounds: []int32{least.X, least.Y, greatest.X, greatest.Y}, Map: describe(match.World.Map()), EyeHeight: m.world.EyeHeight(), HasViews: m.hasViews,
	}
	for _, door := range match.World.Walls().Doors() {
		if match.World.Walls().IsOpen(door) {
			s.OpenDoors = append(s.OpenDoors, door)
		}
	}
	return s
}

func describe(level *world.Map) string {
	if len(level.Walls.Walls())+len(level.Objects)+len(level.Properties) == 0 {
		return ""
	}
	type fields = map[string]any
	objects := make([]fields, len(level.Objects))
	for i, o := range level.Objects {
		objects[i] = fields{
			"id": o.ID, "name": o.Name, "class": o.Class, "layer": o.Layer, "x": o.At.X, "y": o.At.Y,
			"points": o.Points, "area": o.Area, "solid": o.Solid, "properties": o.Properties,
		}
	}
	return config.Encode(fields{"walls": level.Walls.Walls(), "spawns": level.Spawns, "properties": level.Properties, "objects": objects})
}

func (m *mirror) addSeats(e *worker.Exchange) {
	seats := m.runner.match.Seats
	for slot, seat := range seats {
		_, present := m.runner.find(slot)
		admitted, _ := seat.Admitted.(json.RawMessage)
		old := m.seats[slot]
		if old != nil && old.Present == present && old.Quit == seat.Quit && old.UserId == seat.UserID && old.Admitted == string(admitted) {
			continue
		}
		m.seats[slot] = &worker.Seat{
			Slot: uint32(slot), UserId: seat.UserID, Username: m.usernameOf(slot), Team: seat.Team, Data: seat.Data, Pick: seat.Pick,
			Present: present, Quit: seat.Quit, Admitted: string(admitted),
		}
		e.Seats = append(e.Seats, m.seats[slot])
	}
	if len(m.seats) > len(seats) {
		maps.DeleteFunc(m.seats, func(slot wire.Slot, _ *worker.Seat) bool {
			_, kept := seats[slot]
			if !kept {
				e.Seats = append(e.Seats, &worker.Seat{Slot: uint32(slot)})
			}
			return !kept
		})
	}
	slices.SortFunc(e.Seats, func(a, b *worker.Seat) int { return cmp.Compare(a.Slot, b.Slot) })
}

// usernameOf also finds a player who has left, while a call still names them.
func (m *mirror) usernameOf(slot wire.Slot) string {
	if i, present := m.runner.find(slot); present {
		return m.runner.match.Players[i].Username
	}
	for _, p := range slices.Concat(m.runner.remote.open, m.runner.remote.unsent) {
		if p.Hook == Left && p.Player.Slot == slot {
			return p.Player.Username
		}
	}
	return m.seats[slot].GetUsername()
}

// forgetRemoved gives the entities that have left the world, as the worker last knew them.
func (m *mirror) forgetRemoved(e *worker.Exchange) (removed []known) {
	for i := range m.entities {
		if k := &m.entities[i]; !m.world.Has(&k.ref) {
			removed, e.Removed = append(removed, *k), append(e.Removed, uint32(k.ref.ID))
		}
	}
	if len(removed) > 0 {
		m.entities = slices.DeleteFunc(m.entities, func(k known) bool { return !m.world.Has(&k.ref) })
	}
	return removed
}

func (m *mirror) insertArrivals() {
	if len(m.entities) < m.world.Count() {
		for _, entity := range m.runner.match.World.Entities() {
			if m.find(entity.ID) == nil {
				m.insert(entity.ID, world.Sample{Radius: -1})
			}
		}
	}
}

func (m *mirror) addChanges(e *worker.Exchange) {
	m.collect()
	slices.Sort(m.restated)
	for _, id := range m.restated {
		if k := m.find(id); k != nil && m.isRestated(k) {
			k.Sample = k.ref.Sample()
			e.Entities = append(e.Entities, entityOf(id, &k.Sample))
		}
	}
	e.Moved, m.restated = m.moved, m.restated[:0]
}

func (m *mirror) addViews(e *worker.Exchange) {
	for i := range m.entities {
		k := &m.entities[i]
		cell, sees := m.world.View(&k.ref)
		if k.view == nil || k.view.CellX != cell.X || k.view.CellY != cell.Y || !slices.Equal(k.view.Sees, sees) {
			k.view = &worker.View{Entity: uint32(k.ref.ID), CellX: cell.X, CellY: cell.Y, Filtered: sees != nil, Sees: sees}
			e.Views = append(e.Views, k.view)
		}
	}
}

func entityOf(id wire.EntityID, s *world.Sample) *worker.Entity {
	return &worker.Entity{Id: uint32(id), Kind: s.Kind, Slot: uint32(s.Slot), State: s.Fields, Radius: s.Radius}
}

func appendMoved(out []byte, p world.Place) []byte {
	flags := uint32(p.Pose.Yaw)
	if p.Walking {
		flags |= 1 << 16
	}
	out = binary.LittleEndian.AppendUint64(out, uint64(p.ID)|uint64(p.At.X)<<32)
	out = binary.LittleEndian.AppendUint64(out, uint64(uint32(p.At.Y))|uint64(p.Pose.Z)<<32)
	return binary.LittleEndian.AppendUint32(out, flags)
}

func (m *mirror) call(e *worker.Exchange, p *pending, removed []known) *worker.Call {
	c := &worker.Call{Hook: p.hook, Slot: uint32(p.Player.Slot), Name: p.Name, Data: p.Data, Sees: p.Sees, Area: uint32(p.Area.ID), Error: p.failure}
	entity, other := p.Entity, p.Other
	switch p.Hook {
	case AllowFire, AllowShot:
		entity, other, c.Data, c.Shot = p.Shot.Attacker, p.Shot.Victim, p.Shot.Data, m.shot(&p.Shot)
	case Mailed:
		c.Data = []byte(config.Encode(p.Mail))
	case Charged, Refused:
		c.Data = []byte(config.Encode(p.Payment))
	case Returned:
		from := &p.Return
		c.Data = []byte(config.Encode(map[string]string{"preset": from.Preset, "zone": from.Zone, "entry": from.Entry, "cause": from.Cause, "message": from.Message}))
	}
	if slot := p.Player.Slot; slot != 0 {
		entity = game.Entity{ID: wire.EntityID(2*slot - 1), Slot: slot}
	}
	c.Entity, c.Other = uint32(entity.ID), uint32(other.ID)
	m.addGone(e, entity, removed)
	m.addGone(e, other, removed)
	return c
}

// addGone describes an entity that a call names and the world no longer has, if anything is known of it.
func (m *mirror) addGone(e *worker.Exchange, named game.Entity, removed []known) {
	if named.ID == 0 || m.find(named.ID) != nil {
		return
	}
	last, place := world.Sample{Kind: named.Kind, Slot: named.Slot, Fields: named.State}, world.Place{ID: named.ID, At: named.At}
	if i := slices.IndexFunc(removed, func(k known) bool { return k.ref.ID == named.ID }); i >= 0 {
		last, place = removed[i].Sample, removed[i].ref.Place()
	}
	if last.Kind != 0 || last.Slot != 0 {
		gone := entityOf(named.ID, &last)
		gone.Gone, e.Entities, e.Moved = true, append(e.Entities, gone), appendMoved(e.Moved, place)
	}
}

func (m *mirror) shot(s *game.Shot) *worker.Shot {
	shot := &worker.Shot{
		Miss: s.Miss, Tick: s.Tick, Aim: []int32{s.DX, s.DY, s.DZ},
		Attacker: []int32{s.Attacker.At.X, s.Attacker.At.Y, s.AttackerPose.Z}, Victim: []int32{s.Victim.At.X, s.Victim.At.Y, s.VictimPose.Z},
	}
	if impact, met := m.world.Strike(*s); met {
		shot.Impact, shot.Struck = []int32{impact.At.X, impact.At.Y}, uint32(impact.Entity.ID)
	}
	return shot
}
