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

// maxSpawnTries ends the search for a free place on a map that is nearly all wall.
const maxSpawnTries = 100

// player is a seat and its entity.
type player struct {
	entity
	allowance allowance
	session
	earlierClaims claims  // Of the last socket that made any.
	privateState  *[]byte // Nil until the rules set one.
	layout        []byte  // That of their character.
	// sighted is what the rules have been told that the player sees. It is nil while the grid can tell them.
	sighted []wire.EntityID
	linger  time.Duration
	// lingersUntil is the last tick of an entity whose player has gone, and otherwise 0.
	lingersUntil uint32
	goneSince    uint32 // The tick from which it lingers.
	filmed       filmed
}

// session is what starts again with each socket.
type session struct {
	viewpoint *area // From where the client's view was last drawn; nil before the first.
	steering
	view       *ownView // Nil while the player shares the nine grid's.
	post       post
	claims     claims
	joinedTick uint32
	deltas     bool
	link       probing
	epochs     epochs
	doors      knownDoors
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
		p.Entity = Entity{ID: playerID(slot), Slot: slot, At: w.config.spawnPoint(slot)}
		w.seats.add(p.Slot, p)
		if w.config.declare(&p.entity); p.fields != nil {
			p.showPrivately(nil)
		}
		if w.visibility.concerns(slot) {
			w.sights.filter(p)
		}
	}
	return playerID(slot)
}

// Release forgets a seat.
func (w *World) Release(slot wire.Slot) {
	w.Leave(slot)
	if p := w.seats.find(slot); p != nil {
		w.links.dismiss(p)
		w.stage.retire(&p.entity)
		w.sights.changeVisibility(func(v *visibility) { v.forgetViewer(slot) })
	}
	w.seats.remove(slot)
}

// Terms are what a client has said that it can read.
type Terms struct {
	// Batch puts a tick's events and verdicts inside its World.
	Batch bool
	// Deltas sends only what has changed in a declared state.
	Deltas bool
	// Probes says that it sends each Probe back.
	Probes bool
}

// Join puts a player's entity in the world, where it last was. If it is there already, the others
// notice nothing. Either way the player's next World holds their whole view.
func (w *World) Join(slot wire.Slot, terms Terms, now time.Duration) {
	w.Reserve(slot)
	p := w.seats.find(slot)
	if p.seqTick != 0 { // The last socket's direction is not this one's.
		p.motion.stop()
	}
	if p.newSession(w.tick); p.fields != nil {
		p.deltas, p.post.owner = terms.Deltas, &p.entity
	}
	p.post.privateState, p.post.speed, w.sights.filteredStale = p.privateState, p.ownSpeed, true
	if target, follows := w.visibility.following[slot]; follows {
		p.post.following = &target
	}
	if w.config.MovesPerTick > 0 || w.visibility.concerns(slot) {
		p.view = newOwnView()
	}
	p.allowance.refill(w.config.speedOf(&p.entity), now)
	if i, found := w.findPresent(slot); !found {
		w.present = slices.Insert(w.present, i, p)
	}
	if !p.inWorld() {
		w.bodies.bringBack(p, w.config.spawnPoint(slot))
	}
	p.lingersUntil, p.link = 0, probing{probes: terms.Probes, heardAt: now, sentAt: now - leastProbeInterval}
	if p.epochs.agree(p); p.radius() > 0 || terms.Batch && w.config.HasRules {
		p.post.radius = new(p.radius())
	}
	if p.post.batches = terms.Batch; terms.Batch && w.config.HasRules { // The client may remember other values, from before a resume.
		p.post.privateState, p.post.speed = cmp.Or(p.privateState, new([]byte)), p.ownSpeed
		p.post.following = cmp.Or(p.post.following, new(wire.Slot))
		if p.ownSpeed == nil && w.config.MaxSpeed > 0 {
			p.post.speed = new(w.config.MaxSpeed)
		}
	}
}

func (p *player) pendingPost() *post {
	if p.post.isEmpty() {
		return nil
	}
	return &p.post
}

// Leave takes a player's entity out of the world, once it has lingered, and keeps it for their return.
func (w *World) Leave(slot wire.Slot) {
	if i, found := w.findPresent(slot); found {
		w.present[i].motion.stop()
		w.links.leave(w.present[i])
		w.sights.filteredStale = true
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
		w.stage.move(&p.entity, w.config.clamp(int64(x), int64(y)))
	}
}

func (w *World) findPresent(slot wire.Slot) (int, bool) {
	return slices.BinarySearchFunc(w.present, slot, func(p *player, slot wire.Slot) int {
		return cmp.Compare(p.Slot, slot)
	})
}

func (c *Config) spawnPoint(slot wire.Slot) aoi.Point {
	if spawns := c.Spawns; len(spawns) > 0 {
		spawn := spawns[uint32(slot-1)%uint32(len(spawns))]
		return aoi.Point{X: spawn[0], Y: spawn[1]}
	}
	pick := func(random []byte, low, high int32) int32 {
		return low + int32(binary.BigEndian.Uint64(random)%uint64(int64(high)-int64(low)+1))
	}
	bounds := c.Bounds
	sum := sha256.Sum256(binary.BigEndian.AppendUint32(c.SpawnKey[:], uint32(slot)))
	for try := 0; ; try, sum = try+1, sha256.Sum256(sum[:]) {
		at := aoi.Point{X: pick(sum[:], bounds[0], bounds[2]), Y: pick(sum[8:], bounds[1], bounds[3])}
		if try == maxSpawnTries || !c.Walls.Contains(at, 0) {
			return at
		}
	}
}
