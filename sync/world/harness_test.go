package world

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

var wholePlane = [4]int32{math.MinInt32, math.MinInt32, math.MaxInt32, math.MaxInt32}

func point(x, y int32) aoi.Point { return aoi.Point{X: x, Y: y} }

// defaults is the label's default world, with a player at each spawn point.
func defaults(spawns ...[2]int32) Config {
	return Config{
		TickRate: 10, CellSize: 1000, Bounds: [4]int32{-10000, -10000, 10000, 10000}, Spawns: spawns,
		MaxSpeed: 500, HitRange: 1000, HitRadius: 50, Rewind: 250 * time.Millisecond, FixedRewind: true,
	}
}

// rig runs a world, and plays all its clients in both encodings at once.
type rig struct {
	*World
	t       testing.TB
	now     time.Duration
	screens map[wire.Slot]*screen
	sends   int
}

// screen is what one client has made of its messages.
type screen struct {
	unpacker wire.Unpacker
	view     map[wire.EntityID]Entity
	poses    map[wire.EntityID]Pose
	lag      uint32 // A spectator's, in ticks.
	last     *wire.World
	payloads [][2][]byte // Each World, by encoding.
	heard    []string
	probe    wire.Probe
}

// newRig joins a player for each spawn point, and runs the first tick.
func newRig(t testing.TB, config Config, rules *Rules) *rig {
	r := &rig{t: t, screens: map[wire.Slot]*screen{}}
	r.World = New(config, r, rules)
	for i := range config.Spawns {
		r.join(wire.Slot(i + 1))
	}
	r.ticks(1)
	for _, s := range r.screens {
		s.heard = nil
	}
	return r
}

func (r *rig) join(slot wire.Slot) {
	r.screens[slot] = newScreen()
	r.Join(slot, Terms{}, r.now)
}

func newScreen() *screen {
	return &screen{view: map[wire.EntityID]Entity{}, poses: map[wire.EntityID]Pose{}}
}

// watch adds a spectator who follows a player.
func (r *rig) watch(slot wire.Slot, batches bool) (*screen, *Watcher) {
	s := newScreen()
	s.lag = r.gallery.delay
	watcher := r.Watch(Terms{Batch: batches}, func(op wire.Op, payload wire.Payload) { r.deliver(s, op, payload) })
	watcher.Follow(slot)
	return s, watcher
}

func (r *rig) leave(slot wire.Slot) {
	delete(r.screens, slot)
	r.Leave(slot)
}

func (r *rig) ticks(count int) {
	for range count {
		r.now += time.Second / time.Duration(r.config.TickRate)
		r.Tick(r.now)
	}
}

func (r *rig) at(slot wire.Slot) aoi.Point { return r.seats.find(slot).At }

// move reports whether the move was accepted.
func (r *rig) move(slot wire.Slot, x, y int32) bool {
	r.t.Helper()
	r.accepted(r.Move(slot, &wire.Move{Seq: r.seats.find(slot).seq + 1, X: x, Y: y}, r.now))
	return r.at(slot) == point(x, y)
}

func (r *rig) accepted(refusal *wire.Refusal) {
	r.t.Helper()
	if refusal != nil {
		r.t.Fatalf("refused: %v", refusal)
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) spawn(x, y int32) wire.EntityID {
	r.t.Helper()
	id, err := r.stage.Spawn(7, point(x, y), nil)
	r.must(err)
	return id
}

// hears checks all that a client got since the last check.
func (r *rig) hears(slot wire.Slot, want ...string) {
	r.t.Helper()
	if got := r.screens[slot].heard; !slices.Equal(got, want) {
		r.t.Errorf("slot %d heard %q, want %q", slot, got, want)
	}
	r.screens[slot].heard = nil
}

func (r *rig) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	if r.sends++; len(to) == 0 {
		r.t.Fatalf("op %d was sent to nobody, which Nakama reads as everybody", op)
	}
	for _, slot := range to {
		s := r.screens[slot]
		if s == nil {
			r.t.Fatalf("op %d was sent to slot %d, who is away", op, slot)
		}
		r.deliver(s, op, payload)
	}
}

func (r *rig) deliver(s *screen, op wire.Op, payload wire.Payload) {
	encoded := [2][]byte{wire.Protobuf: payload.Encode(wire.Protobuf), wire.JSON: payload.Encode(wire.JSON)}
	if op == wire.OpWorld {
		r.showWorld(s, encoded)
	} else {
		s.heard = append(s.heard, r.describe(s, op, encoded[wire.Protobuf]))
	}
}

func (r *rig) describe(s *screen, op wire.Op, data []byte) string {
	switch op {
	case wire.OpCorrection:
		var m wire.Correction
		r.must(proto.Unmarshal(data, &m))
		return fmt.Sprintf("correction %d: %d,%d", m.Seq, m.X, m.Y)
	case wire.OpServerProbe:
		r.must(proto.Unmarshal(data, &s.probe))
		return "probe"
	case wire.OpEvent:
		var m wire.Event
		r.must(proto.Unmarshal(data, &m))
		if _, seen := s.view[wire.EntityID(m.Entity)]; !seen && m.Entity != 0 && s.lag == 0 && r.stage.entities.find(wire.EntityID(m.Entity)) != nil {
			r.t.Fatalf("an event came from entity %d, which is in the world but not in view", m.Entity)
		}
		return fmt.Sprintf("event from %d: %s", m.Entity, m.Data)
	}
	var m wire.Verdict
	r.must(proto.Unmarshal(data, &m))
	return strings.TrimSpace(fmt.Sprintf("verdict %d: %d on %d %v %s", m.Id, m.Attacker, m.Victim, m.Accepted, m.Reason))
}

func (r *rig) showWorld(s *screen, encoded [2][]byte) {
	update := &wire.World{}
	r.must(wire.Protobuf.Unmarshal(encoded[wire.Protobuf], update))
	r.must(update.Unpack(&s.unpacker))
	fromJSON := &wire.World{}
	if r.must(wire.JSON.Unmarshal(encoded[wire.JSON], fromJSON)); !proto.Equal(fromJSON, update) {
		r.t.Fatalf("the JSON is %s\nbut the protobuf unpacks to %v", encoded[wire.JSON], update)
	}
	if update.Tick != r.LastTick()-s.lag || update.Tick == s.last.GetTick() {
		r.t.Fatalf("a World for tick %d came in tick %d, after one for %d", update.Tick, r.LastTick(), s.last.GetTick())
	}
	s.last, s.payloads = update, append(s.payloads, encoded)
	before := len(s.heard)
	if changes := r.apply(s, update); changes != "" {
		s.heard = append(s.heard, changes)
	}
	if update.PrivateState != nil {
		s.heard = append(s.heard, fmt.Sprintf("private %s", update.PrivateState))
	}
	if update.Speed != nil {
		s.heard = append(s.heard, fmt.Sprint("speed ", *update.Speed))
	}
	if update.Following != nil {
		s.heard = append(s.heard, fmt.Sprint("following ", *update.Following))
	}
	if update.GetRadius() != 0 {
		s.heard = append(s.heard, fmt.Sprint("radius ", *update.Radius))
	}
	if update.DashTicks != nil {
		s.heard = append(s.heard, fmt.Sprintf("dash %d,%d in %d", *update.DashX, *update.DashY, *update.DashTicks))
	}
	if len(update.Opened)+len(update.Closed) > 0 {
		s.heard = append(s.heard, fmt.Sprint("opened ", update.Opened, " closed ", update.Closed))
	}
	events := update.Events
	hearEvents := func(until int) {
		for ; len(update.Events)-len(events) < until; events = events[1:] {
			s.heard = append(s.heard, r.describe(s, wire.OpEvent, wire.Protobuf.Marshal(events[0])))
		}
	}
	for i, verdict := range update.Verdicts {
		if len(update.Events) > 0 {
			hearEvents(int(update.VerdictPlaces[i]))
		}
		s.heard = append(s.heard, r.describe(s, wire.OpVerdict, wire.Protobuf.Marshal(verdict)))
	}
	if hearEvents(len(update.Events)); len(s.heard) == before {
		r.t.Fatalf("tick %d: an empty World", update.Tick)
	}
}

// apply changes a view as a strict client would, and says how.
func (r *rig) apply(s *screen, update *wire.World) string {
	view := s.view
	var changes []string
	find := func(id uint32, inView bool, format string, args ...any) Entity {
		changes = append(changes, fmt.Sprintf("%d "+format, append([]any{id}, args...)...))
		e, seen := view[wire.EntityID(id)]
		if seen != inView {
			r.t.Fatalf("tick %d: %q does not fit the view", update.Tick, changes)
		}
		return e
	}
	for _, id := range update.Left {
		delete(view, find(id, true, "leaves").ID)
	}
	for _, e := range update.Entered {
		find(e.Id, false, "enters at %d,%d%s", e.X, e.Y, e.State)
		view[wire.EntityID(e.Id)] = Entity{wire.EntityID(e.Id), e.Kind, wire.Slot(e.Slot), point(e.X, e.Y), e.State}
		s.poses[wire.EntityID(e.Id)] = Pose{e.Z, uint16(e.Yaw)}
	}
	for _, moved := range update.Moved {
		verb := "moves"
		if slices.Contains(update.Jumped, moved.Id) {
			verb = "jumps"
		}
		e := find(moved.Id, true, verb+" to %d,%d", moved.X, moved.Y)
		e.At, s.poses[e.ID] = point(moved.X, moved.Y), Pose{moved.Z, uint16(moved.Yaw)}
		view[e.ID] = e
	}
	for _, changed := range update.Changed {
		e := find(changed.Id, true, "becomes %s", changed.State)
		e.State = changed.State
		view[e.ID] = e
	}
	slices.Sort(changes)
	return strings.Join(changes, "; ")
}
