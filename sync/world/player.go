package world

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// player is a seat and its entity.
type player struct {
	entity
	allowance allowance
	session
	earlierClaims claims // Of the last socket that made any.
}

// session is what starts again with each socket.
type session struct {
	viewpoint *area // From where the client's view was last drawn; nil before the first.
	steering
	claims     claims
	joinedTick uint32
}

func (p *player) newSession(tick uint32) {
	if len(p.claims) > 0 {
		p.earlierClaims = p.claims
	}
	p.session = session{joinedTick: tick}
}

// steering is what a player's positions answer.
type steering struct {
	seq     uint32 // Of the last Move or Steer.
	seqTick uint32 // The first tick of the last Steer.
	turned  bool   // A Steer has changed direction since the last tick.
}

// Reserve makes the entity of a seat, which is not in the world until Join.
func (w *World) Reserve(slot wire.Slot) wire.EntityID {
	if w.seats.find(slot) == nil {
		p := &player{}
		p.Entity = Entity{ID: playerID(slot), Slot: slot, At: w.spawnPoint(slot)}
		w.seats.add(p)
	}
	return playerID(slot)
}

// Release forgets a seat.
func (w *World) Release(slot wire.Slot) {
	w.Leave(slot)
	w.seats.remove(slot)
}

// Join puts a player's entity in the world, where it last was. If it is there already, the others
// notice nothing. Either way the player's next World holds their whole view.
func (w *World) Join(slot wire.Slot, now time.Duration) {
	w.Reserve(slot)
	p := w.seats.find(slot)
	p.newSession(w.tick)
	p.allowance.refill(w.config.MaxSpeed, now)
	if i, found := w.findPresent(slot); !found {
		w.present = slices.Insert(w.present, i, p)
		w.stage.add(&p.entity)
	}
}

// Leave takes a player's entity out of the world, and keeps it for their return.
func (w *World) Leave(slot wire.Slot) {
	if i, found := w.findPresent(slot); found {
		w.stage.remove(&w.present[i].entity)
		w.present[i].newSession(w.tick)
		w.present = slices.Delete(w.present, i, i+1)
	}
}

// Place gives the position of a seat's entity, whether or not it is in the world.
func (w *World) Place(slot wire.Slot) (x, y int32, ok bool) {
	p := w.seats.find(slot)
	if p == nil {
		return 0, 0, false
	}
	return p.At.X, p.At.Y, true
}

// SetPlace puts a seat's entity back where Place found it.
func (w *World) SetPlace(slot wire.Slot, x, y int32) {
	if p := w.seats.find(slot); p != nil {
		w.stage.move(&p.entity, w.clamp(int64(x), int64(y)))
	}
}

// SetState takes the state of a player's own entity, under client authority.
func (w *World) SetState(slot wire.Slot, message *wire.SetState) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case w.config.ServerAuthority:
		return wire.Refuse(wire.NotAllowed, "under server authority only the game's rules set state")
	}
	if err := w.stage.SetState(p.ID, message.State); err != nil {
		return wire.Refuse(wire.TooLarge, "%v", err)
	}
	return nil
}

func (w *World) findPresent(slot wire.Slot) (int, bool) {
	return slices.BinarySearchFunc(w.present, slot, func(p *player, slot wire.Slot) int {
		return cmp.Compare(p.Slot, slot)
	})
}

func (w *World) spawnPoint(slot wire.Slot) aoi.Point {
	if spawns := w.config.Spawns; len(spawns) > 0 {
		spawn := spawns[uint32(slot-1)%uint32(len(spawns))]
		return aoi.Point{X: spawn[0], Y: spawn[1]}
	}
	sum := sha256.Sum256(binary.BigEndian.AppendUint32(w.config.SpawnKey[:], uint32(slot)))
	pick := func(random []byte, low, high int32) int32 {
		return low + int32(binary.BigEndian.Uint64(random)%uint64(int64(high)-int64(low)+1))
	}
	bounds := w.config.Bounds
	return aoi.Point{X: pick(sum[:], bounds[0], bounds[2]), Y: pick(sum[8:], bounds[1], bounds[3])}
}
