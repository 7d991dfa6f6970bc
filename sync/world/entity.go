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
	State []byte // The game's own. It is shared, so do not write to it.
}

// entity is the live form of an Entity.
type entity struct {
	Entity
	spot       *aoi.Entity[*entity] // Nil while it is not in the world.
	dirty      bool                 // It is in Stage.dirty.
	teleported bool                 // Since the last tick.

	shown  appearance
	motion motion
	trail  trail
}

// appearance is an entity as viewers last saw it.
type appearance struct {
	area   *area  // Nil: nowhere.
	since  uint32 // The tick on which it came to the area.
	handle uint32
	at     aoi.Point
	state  []byte
}

func (e *entity) inWorld() bool { return e.spot != nil }

// Players have the odd ids and all others the even ones, so a player's id depends on the slot
// alone and is the same after a match has been resumed.
func playerID(slot wire.Slot) wire.EntityID { return wire.EntityID(2*slot - 1) }
