// Package world keeps a match's entities, checks their moves, judges hits, and tells each player
// what changed in their nine cells. It does no I/O: messages and ticks go in, and addressed
// messages come out. Nothing in it is safe for concurrent use.
package world

import (
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// Config is a match's `world` section, already checked. docs/world.md explains each setting.
type Config struct {
	TickRate             int
	ServerAuthority      bool
	CellSize, CellMargin int32
	Bounds               [4]int32   // Min x, min y, max x, max y, inclusive.
	Spawns               [][2]int32 // Empty: the map's, or else random ones from SpawnKey.
	MaxSpeed             int32      // Units a second.
	Hits                 string     // "server", "attacker" or "victim"; anything else is off.
	HitRange, HitRadius  int32
	Rewind               time.Duration
	FixedRewind          bool     // Every player gets all of Rewind, whatever their delay.
	SpawnKey             [32]byte // Kept from the players.

	Map          *Map       // Nil: none.
	Walls        *walls.Map // Nil: the map's.
	PlayerRadius int32
	LineOfSight  bool
	ThreeD       bool // Entities have a Pose.
	EyeHeight    int32
	MovesPerTick int // 0: no limit.
	// Spectators lets Watch be called. They see the world FollowDelay late.
	Spectators  bool
	FollowDelay time.Duration
	// HasRules keeps what only a game's rules need, such as history for rays while hits are off.
	HasRules bool

	// Schema declares the state of the entities and of the match. Without one, state is plain bytes.
	Schema *declared.Schema
	// Characters leaves the players' declared state out of Save, since Character keeps it.
	Characters bool
}

// Outbox takes what the world sends.
type Outbox interface {
	// Send must encode the payload before it returns, and keep neither it nor the list, which is
	// never empty.
	Send(op wire.Op, to []wire.Slot, payload wire.Payload)
}

// Rules are the points at which a game has a say; package game describes each. Any may be nil,
// and all may change the Stage.
type Rules struct {
	AllowMove             func(e Entity, to aoi.Point) bool
	AllowEvent            func(sender Entity, data []byte) bool
	Hit                   func(attacker, victim Entity)
	Sight                 func(viewer wire.Slot, other wire.EntityID, sees bool)
	AllowState            func(e Entity, state []byte) bool
	AllowPose             func(e Entity, to Pose) bool
	Arrived, Unreachable  func(e Entity)
	EnteredArea, LeftArea func(e Entity, area Object)
	Touched               func(a, b Entity)
	// JudgeShot is given every claim, misses too. It must settle it, at once or later.
	JudgeShot func(shot Shot, claim Claim)
	Migrate   func(old Stored) (declared.Message, error)
}

// World is the world of one match. Its methods keep no pointer into the messages that they take.
type World struct {
	config   Config
	rules    Rules
	stage    Stage
	views    views
	seats    *index[wire.Slot, player]
	bodies   bodies
	senses   senses
	links    Links
	present  []*player // In slot order.
	tick     uint32
	tickedAt time.Duration

	visibility visibility
	sights     sights
	history    history
	dispatch   dispatch
	gallery    *gallery // Nil unless there may be spectators.
	camera     *camera  // Nil unless the world is recorded.
	// layouts are what Load found for each kind, and for the match.
	layouts map[int64]*storedLayout
}

// New makes an empty world. The rules may be nil.
func New(config Config, out Outbox, rules *Rules) *World {
	config.takeMap()
	w := &World{config: config, seats: newIndex[wire.Slot, player](), layouts: map[int64]*storedLayout{}}
	if rules != nil {
		w.rules = *rules
	}
	w.views.areas, w.views.cellSize = map[aoi.Cell]*area{}, int64(config.CellSize)
	w.views.threeD, w.views.schema, w.visibility = config.ThreeD, config.Schema, newVisibility(&w.config)
	w.stage.init(w)
	w.bodies.init(w)
	w.senses.init(w)
	w.history.init(w)
	w.links.world, w.sights.world, w.dispatch = w, w, dispatch{world: w, out: out}
	if config.Spectators {
		w.gallery = newGallery(&w.config)
	}
	return w
}

// Record gives each tick's frame to a recorder. It comes before the first tick.
func (w *World) Record(to Recorder) { w.camera = &camera{world: w, recorder: to} }

// Stage gives a game's rules their hold on the entities.
func (w *World) Stage() *Stage { return &w.stage }

// Sees reports whether an entity is in a player's sight now.
func (w *World) Sees(viewer wire.Slot, id wire.EntityID) bool {
	l, found := w.visibility.lensOf(viewer, w.stage.entities)
	other := w.stage.entities.find(id)
	return found && other != nil && l.shows(other, l.eye.spot.Cell(), other.spot.Cell())
}

// LastTick is the number of the last tick, counting from 1.
func (w *World) LastTick() uint32 { return w.tick }

// Tick moves what is steered or walks, and sends each player a World if their view changed, followed by
// the events and verdicts since the last tick. A tick is a fixed step, whatever the time.
func (w *World) Tick(now time.Duration) {
	w.tick, w.tickedAt = w.tick+1, now
	w.links.check(now)
	w.bodies.advanceDashes()
	w.advanceSteered()
	w.bodies.step()
	w.senses.report()
	w.sights.reportSightings()
	w.stage.commitAll()
	w.dispatch.findLastViewers()
	w.views.tick = w.tick
	w.views.showMatch(w.stage.match.State)
	w.history.remember(w.stage.dirty)
	w.camera.begin()
	for _, e := range w.stage.dirty {
		e.dirty = false
		var cell aoi.Cell
		if e.inWorld() {
			cell = e.spot.Cell()
		}
		if w.camera == nil {
			w.views.update(e, cell, e.inWorld())
		} else {
			w.camera.update(e, cell)
		}
	}
	w.sights.refreshFiltered()
	w.bodies.tellDoors()
	w.dispatch.addressNotices()
	w.camera.shoot()
	w.gallery.record(w.tick, &w.stage)
	w.dispatch.sendViews()
	w.dispatch.sendNotices()
	w.gallery.play()
	w.views.forget()
	w.sights.forgetRemoved()
	w.stage.dirty = emptied(w.stage.dirty)
}

// actor finds the player who sent a message.
func (w *World) actor(slot wire.Slot) (*player, *wire.Refusal) {
	if p := w.seats.find(slot); p != nil && p.isConnected() {
		return p, nil
	}
	return nil, wire.Refuse(wire.NotAllowed, "slot %d has no entity in the world; wait for Start", slot)
}

// emptied keeps a list's room but lets go of what it held.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}
