package world

import (
	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// Entity is a copy of what is known about a player, a monster or a thing.
type Entity struct {
	ID    wire.EntityID
	Kind  uint32    // 0 for a player.
	Slot  wire.Slot // 0 unless it is a player.
	At    aoi.Point
	State []byte // What everyone sees: the game's own bytes, or encoded fields. It is shared, so do not write to it.
}

// Pose is an entity's height and facing, in a world of three dimensions.
type Pose struct {
	Z   int32
	Yaw uint16 // 65,536 to the full turn.
}

// minus wraps around, as a step does.
func (p Pose) minus(q Pose) Pose { return Pose{p.Z - q.Z, p.Yaw - q.Yaw} }

// entity is the live form of an Entity. What a tick needs of one that walks comes before ownedBytes.
type entity struct {
	Entity
	spot       *aoi.Entity[*entity] // Nil while it is not in the world.
	dirty      bool                 // It is in Stage.dirty.
	teleported bool                 // Since the last tick.
	ruled      bool                 // The rules have set its visibility at some time.
	everHidden bool
	owed       bool // It is in gallery.owed.
	kept       bool // It is in attempt.kept.
	retired    bool // It will never be back.
	walking    bool // It has an order, as of its last step.
	stale      stale
	pose       Pose
	fields     *fields // Nil unless the game declares its state.

	body *body // Nil for a plain point.
	// ownSpeed, if it is not nil, stands in for the match's max_speed.
	ownSpeed *int32

	shown appearance
	trail trail
	// ownedBytes is how much of the start of State belongs to the rules.
	ownedBytes int
	motion     motion
}

// appearance is an entity as viewers last saw it.
type appearance struct {
	area     *area  // Nil: nowhere.
	since    uint32 // The tick on which it came to the area.
	handle   uint32
	at       aoi.Point
	pose     Pose
	jumpedAt uint32 // A tick.
	state    []byte
	change   *change // The last one to a declared state.
}

func (e *entity) inWorld() bool { return e.spot != nil }

// Players have the odd ids and all others the even ones, so a player's id depends on the slot
// alone and is the same after a match has been resumed.
func playerID(slot wire.Slot) wire.EntityID { return wire.EntityID(2*slot - 1) }
