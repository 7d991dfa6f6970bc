package world

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/wire"
)

// MaxLookBack is the longest kill-cam or clip.
const MaxLookBack = 30 * time.Second

const maxNoteBytes = 1024

// The fields of wire.Frame, wire.Sight and wire.Notice that are written here.
const (
	frameWorld, frameCells, frameDoors, frameSights, frameNotices = 3, 4, 5, 6, 7

	sightSlot, sightNearby, sightShown, sightHidden, sightDoors, sightPrivateState, sightFollowing = 1, 2, 3, 4, 5, 6, 7

	noticeEvent, noticeVerdict, noticeSlots, noticeOwn = 1, 2, 3, 4
)

// Recorder keeps the frames of a recorded world.
type Recorder interface {
	// WantsKeyframe is asked at the start of each tick. It must hold on the first.
	WantsKeyframe(tick uint32) bool
	// Add takes a wire.Frame in protobuf, without its tick and its flag. It is empty if nothing has changed, and is reused.
	Add(tick uint32, keyframe bool, frame []byte)
	// KillCam and Clip are the Stage's. They follow the Add of the tick in which the rules called them.
	KillCam(viewer, of wire.Slot, length time.Duration)
	Clip(of wire.Slot, length time.Duration, note string)
}

// camera writes down what each tick does to the whole world, and to each player's view of it. A nil one does nothing.
type camera struct {
	world    *World
	recorder Recorder
	keyframe bool
	viewers  []*player // Those of the last frame.
	doors    []bool

	// These last for one tick.
	message              message
	cells, shown, hidden []uint32
	hearers              [][]uint32 // By notice.
	requests             []func()
	frame                []byte
}

// filmed is a player's way of seeing, as the recording has it.
type filmed struct {
	present      bool
	view         *ownView
	following    wire.Slot
	privateState []byte
	doors        []bool
}

// KillCam shows a player the last moments as another player saw them, up to and including this tick.
// It has no private state, and no event that was for one player alone. It needs world.record.
func (s *Stage) KillCam(viewer, of wire.Slot, length time.Duration) error {
	if _, err := s.findSeat(viewer); err != nil {
		return err
	}
	return s.lookBack(of, length, func(r Recorder) { r.KillCam(viewer, of, length) })
}

// Clip keeps the last moments of the whole world for the operator, as evidence about a player. The note has up to 1,024 bytes.
// It needs world.record.
func (s *Stage) Clip(of wire.Slot, length time.Duration, note string) error {
	// A note may quote a player, who must not be able to make the call fail.
	note = strings.ToValidUTF8(strings.ReplaceAll(note[:min(len(note), maxNoteBytes)], "\x00", ""), "")
	return s.lookBack(of, length, func(r Recorder) { r.Clip(of, length, note) })
}

// lookBack takes the slot of a player who has gone too, since the recording still has their view.
func (s *Stage) lookBack(of wire.Slot, length time.Duration, request func(Recorder)) error {
	c := s.world.camera
	switch {
	case c == nil:
		return errors.New("this world is not recorded; set world.record")
	case of == 0:
		return errors.New("slot 0 is nobody's; give a player's")
	case length < time.Millisecond || length > MaxLookBack:
		return fmt.Errorf("a length of %v is not from 1ms to %v", length, MaxLookBack)
	}
	before := len(c.requests)
	s.ifUndone(func() { c.requests = c.requests[:before] })
	c.requests = append(c.requests, func() { request(c.recorder) })
	return nil
}

func (c *camera) begin() {
	if c != nil {
		c.keyframe, c.cells = c.recorder.WantsKeyframe(c.world.tick), c.cells[:0]
		c.message.reset(&c.world.views, c.keyframe, c.world.views.schema != nil)
	}
}

// recordOf has a handle that needs no table, since a recording's World hides nothing.
func recordOf(e *entity, kind recordKind) record {
	return record{entity: e, kind: kind, handle: firstHandle - 1 + uint32(e.ID)}
}

// update is views.update, and notes what that changed.
func (c *camera) update(e *entity, cell aoi.Cell) {
	m, before, now := &c.message, e.shown, &e.shown
	if c.world.views.update(e, cell, e.inWorld()); now.jumpedAt == c.world.tick {
		m.jumped = append(m.jumped, uint32(e.ID))
	}
	switch {
	case c.keyframe || now.area == nil && before.area == nil:
	case now.area == nil:
		m.add(recordOf(e, recordLeft))
	case before.area == nil:
		c.enter(e)
	default:
		move := recordOf(e, recordMoved)
		move.step, move.turn = aoi.Point{X: now.at.X - before.at.X, Y: now.at.Y - before.at.Y}, now.pose.minus(before.pose)
		if now.at != before.at || now.pose != before.pose {
			m.add(move)
		}
		if !bytes.Equal(now.state, before.state) {
			m.add(move.as(recordChanged))
		}
		if now.area != before.area {
			c.locate(e)
		}
	}
}

func (c *camera) enter(e *entity) {
	c.message.add(recordOf(e, recordEntered))
	c.locate(e)
}

func (c *camera) locate(e *entity) {
	for _, n := range [...]int32{int32(e.ID), e.shown.area.cell.X, e.shown.area.cell.Y} {
		c.cells = append(c.cells, uint32(protowire.EncodeZigZag(int64(n))))
	}
}

func (c *camera) noteHearer(notice int, p *player) {
	if c == nil {
		return
	}
	for len(c.hearers) <= notice {
		c.hearers = append(c.hearers, nil)
	}
	c.hearers[notice] = append(c.hearers[notice], uint32(p.Slot))
}

// shoot comes once the views and the notices' hearers are known.
func (c *camera) shoot() {
	if c == nil {
		return
	}
	w, frame := c.world, c.frame[:0]
	if c.keyframe {
		for _, id := range slices.Sorted(maps.Keys(w.stage.entities.all)) {
			c.enter(w.stage.entities.find(id))
		}
	}
	if c.keyframe || !c.message.empty() {
		frame = appendList(appendBytes(frame, frameWorld, c.message.protobuf()), frameCells, c.cells)
	}
	if open := w.visibility.scenery.open; c.keyframe || !slices.Equal(open, c.doors) {
		frame, c.doors = appendDoors(frame, frameDoors, open), open
	}
	for _, p := range c.viewers {
		if !p.isConnected() {
			frame = c.appendSight(frame, p, filmed{})
		}
	}
	for _, p := range w.present {
		now := filmed{present: true, view: p.view, following: w.visibility.following[p.Slot], doors: p.doors}
		if p.privateState != nil {
			now.privateState = *p.privateState
		}
		frame = c.appendSight(frame, p, now)
	}
	c.viewers, c.frame = append(emptied(c.viewers), w.present...), c.appendNotices(frame)
	c.recorder.Add(w.tick, c.keyframe, c.frame)
	c.message.records = emptied(c.message.records)
	w.PassRequests()
}

// PassRequests gives the recorder the kill-cams and clips that the rules have asked for. Each tick does that too.
func (w *World) PassRequests() {
	for _, request := range w.camera.requests {
		request()
	}
	w.camera.requests = emptied(w.camera.requests)
}

// appendSight adds nothing if nothing has changed.
func (c *camera) appendSight(frame []byte, p *player, now filmed) []byte {
	was := &p.filmed
	if c.keyframe {
		*was = filmed{}
	}
	anew := now.present != was.present || now.view != was.view
	c.listChanges(now.view, anew)
	newDoors, newState := !slices.Equal(now.doors, was.doors), !bytes.Equal(now.privateState, was.privateState)
	if !anew && !newDoors && !newState && now.following == was.following && len(c.shown)+len(c.hidden) == 0 {
		return frame
	}
	frame, start := protoscan.Open(frame, frameSights)
	if frame = appendField(frame, sightSlot, uint32(p.Slot)); anew {
		frame = appendOptional(frame, sightNearby, uint32(protowire.EncodeBool(now.present && now.view == nil)))
	}
	frame = appendList(appendList(frame, sightShown, c.shown), sightHidden, c.hidden)
	if newDoors {
		frame, was.doors = appendDoors(frame, sightDoors, now.doors), slices.Clone(now.doors)
	}
	if newState && p.fields != nil {
		frame = appendBytes(frame, sightPrivateState, p.fields.declaration.AppendDelta(nil, was.privateState, now.privateState))
	} else if newState {
		frame = appendBytes(frame, sightPrivateState, now.privateState)
	}
	if now.following != was.following {
		frame = appendOptional(frame, sightFollowing, uint32(now.following))
	}
	now.doors = was.doors
	*was = now
	return protoscan.Close(frame, start)
}

func (c *camera) listChanges(view *ownView, anew bool) {
	if c.shown, c.hidden = c.shown[:0], c.hidden[:0]; view == nil {
		return
	}
	for i := 0; anew && i < len(view.entries); i++ {
		c.shown = append(c.shown, uint32(view.entries[i].entity.ID))
	}
	for i := 0; !anew && i < len(view.records); i++ {
		if r := &view.records[i]; r.kind == recordEntered {
			c.shown = append(c.shown, uint32(r.entity.ID))
		} else if r.kind == recordLeft {
			c.hidden = append(c.hidden, uint32(r.entity.ID))
		}
	}
}

func (c *camera) appendNotices(frame []byte) []byte {
	for i := range c.world.stage.notices {
		n, field, start := &c.world.stage.notices[i], protowire.Number(noticeEvent), 0
		if n.op == wire.OpVerdict {
			field = noticeVerdict
		}
		frame, start = protoscan.Open(frame, frameNotices)
		if frame = appendBytes(frame, field, n.Encode(wire.Protobuf)); i < len(c.hearers) {
			frame, c.hearers[i] = appendList(frame, noticeSlots, c.hearers[i]), c.hearers[i][:0]
		}
		if n.about == nil && n.cell == nil && !n.everyone {
			frame = appendField(frame, noticeOwn, 1)
		}
		frame = protoscan.Close(frame, start)
	}
	return frame
}

func appendOptional(out []byte, field protowire.Number, value uint32) []byte {
	return appendNumbers(protowire.AppendTag(out, field, protowire.VarintType), value)
}

func appendDoors(out []byte, field protowire.Number, open []bool) []byte {
	flags := make([]uint32, len(open))
	for door := range open {
		flags[door] = uint32(protowire.EncodeBool(open[door]))
	}
	return appendList(out, field, flags)
}
