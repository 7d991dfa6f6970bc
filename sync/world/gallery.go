package world

import (
	"bytes"
	"slices"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// maxRecordedBytes bounds the ticks that wait for their delay. Past it, ticks are skipped: spectators see a jump, and miss its events.
const (
	maxRecordedBytes = 128 << 20
	snapshotBytes    = 96
)

// gallery shows spectators the world as it was. It records each tick's changes once, however many watch,
// and plays them into a copy of the world when their delay is over.
type gallery struct {
	config *Config
	// clock counts ticks, and goes on after the world has stopped.
	clock, delay uint32
	frames       []frame
	bytes        int
	// These are for the next frame.
	changes []func(*visibility)
	owed    []*entity
	match   []byte // As last recorded.

	views      views
	entities   *entityIndex
	visibility visibility
	watchers   []*Watcher
}

type frame struct {
	tick, due uint32
	entities  []snapshot
	match     []byte // Its state.
	changes   []func(*visibility)
	notices   []notice
	bytes     int
}

// snapshot is an entity as it was shown.
type snapshot struct {
	Entity
	pose                   Pose
	cell                   aoi.Cell
	inWorld, jumped, ruled bool
}

func newGallery(c *Config) *gallery {
	g := &gallery{config: c, entities: newIndex[wire.EntityID, entity](), visibility: newVisibility(c)}
	g.delay = uint32((c.FollowDelay*time.Duration(c.TickRate) + time.Second - 1) / time.Second)
	g.views.areas, g.views.cellSize, g.views.threeD = map[aoi.Cell]*area{}, int64(c.CellSize), c.ThreeD
	g.views.schema = c.Schema
	return g
}

// record does nothing on nil, and nor does play.
func (g *gallery) record(tick uint32, s *Stage) {
	if g == nil {
		return
	}
	for _, e := range s.dirty {
		if !e.owed {
			e.owed, g.owed = true, append(g.owed, e)
		}
	}
	if g.bytes > maxRecordedBytes {
		return
	}
	f := frame{tick: tick, due: g.clock + 1 + g.delay, entities: make([]snapshot, len(g.owed)), changes: g.changes, match: s.match.State}
	if !bytes.Equal(f.match, g.match) {
		g.match, f.bytes = f.match, len(f.match)
	}
	for i, e := range g.owed {
		f.entities[i] = snapshot{Entity: e.Entity, pose: e.pose, inWorld: e.inWorld(), jumped: e.shown.jumpedAt == tick, ruled: e.ruled}
		if e.owed, f.bytes = false, f.bytes+snapshotBytes+len(e.State); e.inWorld() {
			f.entities[i].cell = e.spot.Cell()
		}
	}
	for i := range s.notices {
		if n := &s.notices[i]; n.about != nil || n.cell != nil || n.everyone {
			f.bytes += snapshotBytes + 2*len(n.Encode(wire.Protobuf))
			f.notices = append(f.notices, *n)
		}
	}
	g.frames, g.bytes, g.changes, g.owed = append(g.frames, f), g.bytes+f.bytes, nil, emptied(g.owed)
}

func (g *gallery) play() {
	if g == nil {
		return
	}
	if g.clock++; len(g.frames) == 0 || g.frames[0].due > g.clock {
		return
	}
	f := g.frames[0]
	g.frames[0], g.frames, g.bytes = frame{}, g.frames[1:], g.bytes-f.bytes
	g.views.tick = f.tick
	g.views.showMatch(f.match)
	for _, change := range f.changes {
		change(&g.visibility)
	}
	for _, s := range f.entities {
		e := g.entities.find(s.ID)
		if e == nil {
			e = new(entity)
			g.entities.add(s.ID, e)
		}
		e.Entity, e.pose, e.teleported, e.ruled = s.Entity, s.pose, s.jumped, s.ruled
		if g.views.update(e, s.cell, s.inWorld); !s.inWorld {
			g.entities.remove(s.ID)
		}
	}
	for _, watcher := range g.watchers {
		g.show(watcher, f.notices)
	}
	g.views.forget()
}

func (g *gallery) show(to *Watcher, notices []notice) {
	l, _ := g.visibility.lensOf(to.slot, g.entities)
	to.view.refresh(&g.views, g.entities, l, g.config.MovesPerTick, 0)
	to.doors.update(l, &to.post)
	var direct []*notice
	for i := range notices {
		if n := &notices[i]; (n.everyone && to.slot != 0 || to.view.hears(n)) && !to.post.add(n) {
			direct = append(direct, n)
		}
	}
	to.view.compose(&g.views, to.deltas)
	if m := &g.views.message; !m.empty() || !to.post.isEmpty() {
		m.post = &to.post
		to.send(wire.OpWorld, m)
		to.post.reset()
	}
	for _, n := range direct {
		to.send(n.op, n)
	}
}

// Watcher is a spectator's socket.
type Watcher struct {
	gallery *gallery
	send    func(wire.Op, wire.Payload)
	slot    wire.Slot
	view    *ownView
	post    post
	doors   knownDoors
	deltas  bool
}

// Watch adds a spectator, who sees nothing until Follow. It needs Config.Spectators. The function must encode each payload before it returns.
func (w *World) Watch(terms Terms, send func(wire.Op, wire.Payload)) *Watcher {
	watcher := &Watcher{gallery: w.gallery, send: send, view: newOwnView(), post: post{batches: terms.Batch}, deltas: terms.Deltas && w.config.Schema != nil}
	w.gallery.watchers = append(w.gallery.watchers, watcher)
	return watcher
}

// Follow gives the spectator a player's view, without their private state and messages. Slot 0 is nobody's.
func (w *Watcher) Follow(slot wire.Slot) { w.slot, w.post.following = slot, &slot }

// Close ends the spectator's messages.
func (w *Watcher) Close() {
	w.gallery.watchers = slices.DeleteFunc(w.gallery.watchers, func(other *Watcher) bool { return other == w })
}

// PlayOut takes the place of Tick once the match is over, for as long as IsPlayingOut holds.
func (w *World) PlayOut() { w.gallery.play() }

// IsPlayingOut reports whether spectators have yet to see the last tick.
func (w *World) IsPlayingOut() bool { return w.gallery != nil && len(w.gallery.frames) > 0 }
