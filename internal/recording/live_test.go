package recording_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/recording"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

var update = flag.Bool("update", false, "rewrite the clients' vectors")

const (
	tickRate = 10
	tick     = time.Second / tickRate
	slots    = 5
	label    = `{"douki":1,"tick_rate":10,"world":{"record":true,"authority":"server","bounds":[0,0,1999,1999]}}`
	// No other bytes of a match have this run, which the server's field holds as a varint.
	serversSecret = 0x0fedcba9
)

// screen is what a client has made of its messages.
type screen struct {
	unpacker       wire.Unpacker
	entities       map[uint32]*wire.Entity
	match, private []byte
	following      uint32
	open           map[uint32]bool
	jumped, heard  []uint32
}

func newScreen(own uint32) *screen {
	return &screen{unpacker: wire.Unpacker{Own: own}, entities: map[uint32]*wire.Entity{}, open: map[uint32]bool{}}
}

func (s *screen) take(t testing.TB, event client.Event) {
	switch e := event.(type) {
	case *wire.World:
		s.apply(t, e)
	case *wire.Event:
		s.heard = appendBytes(append(s.heard, e.Entity), e.Data)
	case *wire.Verdict:
		s.heard = appendBytes(append(s.heard, e.Id, e.Attacker, e.Victim), []byte(e.Reason))
	case *client.Fault:
		t.Fatal(e.Err)
	}
}

func (s *screen) apply(t testing.TB, w *wire.World) {
	for _, id := range w.Left {
		delete(s.entities, id)
	}
	for _, e := range w.Entered {
		if s.entities[e.Id] != nil {
			t.Fatalf("tick %d: entity %d enters, and is in view", w.Tick, e.Id)
		}
		s.entities[e.Id] = &wire.Entity{Kind: e.Kind, Slot: e.Slot, X: e.X, Y: e.Y, Z: e.Z, Yaw: e.Yaw, State: e.State}
	}
	for _, m := range w.Moved {
		e := s.entities[m.Id]
		e.X, e.Y, e.Z, e.Yaw = m.X, m.Y, m.Z, m.Yaw
	}
	for _, c := range w.Changed {
		s.entities[c.Id].State = c.State
	}
	if w.MatchState != nil {
		s.match = w.MatchState
	}
	if w.PrivateState != nil {
		s.private = w.PrivateState
	}
	if w.Following != nil {
		s.following = *w.Following
	}
	for _, door := range w.Opened {
		s.open[door] = true
	}
	for _, door := range w.Closed {
		delete(s.open, door)
	}
	s.jumped = append(s.jumped, w.Jumped...)
}

func appendBytes(numbers []uint32, data []byte) []uint32 {
	numbers = append(numbers, uint32(len(data)))
	for _, b := range data {
		numbers = append(numbers, uint32(b))
	}
	return numbers
}

// picture is a screen after one tick. The other clients' tests write the same numbers.
type picture struct{ view, news []uint32 }

// picture forgets the news.
func (s *screen) picture() (p picture) {
	for _, id := range slices.Sorted(maps.Keys(s.entities)) {
		e := s.entities[id]
		p.view = appendBytes(append(p.view, id, e.Kind, e.Slot, uint32(e.X), uint32(e.Y), uint32(e.Z), e.Yaw), e.State)
	}
	p.view = append(append(appendBytes(appendBytes(p.view, s.match), s.private), s.following), slices.Sorted(maps.Keys(s.open))...)
	p.news = append(slices.Sorted(slices.Values(s.jumped)), s.heard...)
	s.jumped, s.heard = nil, nil
	return p
}

// match is a world in which all that can be recorded happens at random.
type match struct {
	*world.World
	*rand.Rand
	t        testing.TB
	config   world.Config
	recorder *recording.Recorder
	stealth  bool
	screens  map[wire.Slot]*screen
	monsters []wire.EntityID
	claims   uint32
	// live has each slot's picture at each tick in which its player was there.
	live   map[wire.Slot]map[uint32]picture
	stored []journal.Stretch
}

// kinds are the ways in which a player's view comes about.
var kinds = map[string]func(*match){
	"nine cells": func(m *match) { m.config.CellMargin = 60 },
	"declared":   func(m *match) { m.config.Schema = generated.Schema },
	"stealth":    func(m *match) { m.stealth = true },
	"walls": func(m *match) {
		m.config.Walls, _ = walls.New([]walls.Wall{
			{Points: [][2]int32{{900, 0}, {900, 800}}}, {Points: [][2]int32{{900, 800}, {900, 1200}}, Door: "east"},
			{Points: [][2]int32{{0, 900}, {600, 900}}, Door: "south"}, {Points: [][2]int32{{1200, 1300}, {1900, 1300}}},
		})
		m.stealth, m.config.LineOfSight, m.config.ThreeD, m.config.Schema = true, true, true, generated.Schema
	},
}

func newMatch(t testing.TB, kind string, seed uint64, options recording.Options) *match {
	m := &match{t: t, Rand: rand.New(rand.NewPCG(seed, 1)), screens: map[wire.Slot]*screen{}, live: map[wire.Slot]map[uint32]picture{}}
	m.config = world.Config{
		TickRate: tickRate, ServerAuthority: true, CellSize: 400, Bounds: [4]int32{0, 0, 1999, 1999}, MaxSpeed: 600,
		Hits: "attacker", HitRange: 600, HasRules: true,
	}
	kinds[kind](m)
	options.TickRate = tickRate
	m.World, m.recorder = world.New(m.config, m, nil), recording.New(options)
	m.Record(m.recorder)
	for slot := wire.Slot(1); slot <= slots; slot++ {
		m.live[slot] = map[uint32]picture{}
		m.join(slot)
	}
	return m
}

var roomy = recording.Options{MaxBytes: 1 << 30, LookBack: world.MaxLookBack}

func (m *match) join(slot wire.Slot) {
	m.screens[slot] = newScreen(uint32(m.Reserve(slot)))
	m.Join(slot, world.Terms{Deltas: true}, m.now())
	m.recorder.Enter(&wire.Player{Slot: uint32(slot), UserId: fmt.Sprint("user-", slot)})
}

func (m *match) now() time.Duration { return time.Duration(m.LastTick()) * tick }

func (m *match) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	for _, slot := range to {
		message := wire.NewServerMessage(op)
		must(m.t, wire.Protobuf.Unmarshal(payload.Encode(wire.Protobuf), message))
		if w, isWorld := message.(*wire.World); isWorld {
			must(m.t, w.Unpack(&m.screens[slot].unpacker))
		}
		m.screens[slot].take(m.t, message)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *match) play(ticks int) {
	for range ticks {
		if slot := m.slot(); m.IntN(12) > 0 {
			for range 3 {
				m.act()
			}
		} else if m.screens[slot] == nil {
			m.join(slot)
		} else if len(m.screens) > slots-2 {
			_ = m.Stage().SetLinger(slot, time.Duration(m.IntN(2))*time.Second)
			delete(m.screens, slot)
			m.Leave(slot)
		}
		m.Tick(m.now() + tick)
		for slot, s := range m.screens {
			m.live[slot][m.LastTick()] = s.picture()
		}
		if m.recorder.IsDue() {
			m.stored = append(m.stored, m.recorder.Take(false)...)
		}
	}
	m.stored = append(m.stored, m.recorder.Take(false)...)
}

func (m *match) slot() wire.Slot { return wire.Slot(1 + m.IntN(slots)) }

// act ignores errors, which come of naming what has gone, or what this kind of world lacks.
func (m *match) act() {
	s, slot, at := m.Stage(), m.slot(), aoi.Point{X: m.Int32N(2000), Y: m.Int32N(2000)}
	id, text := m.Reserve(m.slot()), fmt.Append(nil, m.IntN(100))
	if len(m.monsters) > 0 && m.IntN(2) == 0 {
		id = m.monsters[m.IntN(len(m.monsters))]
	}
	actions := []func(){
		func() {
			_ = m.Steer(slot, &wire.Steer{Seq: m.LastTick() + 1, Dx: at.X - 1000, Dy: at.Y - 1000, Yaw: m.Uint32N(65536)})
		},
		func() { _ = s.Steer(id, at.X-1000, at.Y-1000) },
		func() { _ = s.Teleport(id, at) },
		func() { _ = s.SetHeight(id, m.Int32N(50)) },
		func() { spawned, _ := s.Spawn(1, at, nil); m.monsters = append(m.monsters, spawned) },
		func() { _, _ = s.Send(id, text), s.Remove(id) },
		func() { _ = m.Event(slot, &wire.ClientEvent{Data: text}) },
		func() { _, _ = s.SendAt(at, text), s.SendTo(slot, append([]byte("whisper "), text...)) },
		func() { _ = s.EmitAll(&generated.Fall{Name: string(text)}) },
		func() {
			m.claims++
			_ = m.Hit(slot, &wire.Hit{Id: m.claims, Other: uint32(id), Tick: m.LastTick()}, m.now())
		},
		func() { _ = s.SetDoor([]string{"east", "south"}[m.IntN(2)], m.IntN(2) == 0) },
		func() { m.restate(id, slot, text) },
		func() { m.restate(id, slot, text) },
	}
	if m.stealth {
		actions = append(actions,
			func() { _ = s.SetVisibility(id, 1+slot%3, world.Visibility(m.IntN(3))) },
			func() { _ = s.SetSight(1+slot%3, 1+m.IntN(2)) },
			func() { _ = s.Follow(1+slot%3, wire.Slot(m.IntN(slots+1))) },
		)
	}
	if m.stealth && m.LastTick() > 80 { // Until then, two players share their neighbours' view.
		actions = append(actions, func() { _ = s.SetVisibilityForAll(id, world.Visibility(m.IntN(3))) })
	}
	actions[m.IntN(len(actions))]()
}

func (m *match) restate(id wire.EntityID, slot wire.Slot, text []byte) {
	s := m.Stage()
	if m.config.Schema == nil {
		_, _ = s.SetState(id, text), s.SetPrivateState(slot, append([]byte("whisper "), text...))
		return
	}
	set := func(id wire.EntityID, state declared.Message) { _ = s.SetState(id, state.Append(nil)) }
	set(m.Reserve(slot), &generated.Fighter{Name: "ann", Health: m.Uint32N(3), Medkits: m.Uint32N(3), LoadedAt: serversSecret})
	set(0, &generated.Storm{Radius: m.Int32N(3)})
}

func (m *match) frames() *wire.Frames {
	all := new(wire.Frames)
	for _, s := range m.stored {
		var some wire.Frames
		if must(m.t, wire.Protobuf.Unmarshal(s.Frames, &some)); s.Clip == 0 {
			all.Frames = append(all.Frames, some.Frames...)
		}
	}
	return all
}

// viewer is a playback on a screen.
type viewer struct {
	*client.WorldPlayback
	screen *screen
	t      testing.TB
	now    time.Duration
}

func newViewer(t testing.TB, frames []*wire.Frame) *viewer {
	p, err := client.NewWorldPlayback(label, frames)
	must(t, err)
	return &viewer{WorldPlayback: p, screen: newScreen(0), t: t}
}

// step lets the time of a tick pass.
func (v *viewer) step() picture {
	v.now += tick
	v.Advance(v.now)
	for event := v.Poll(); event != nil; event = v.Poll() {
		v.screen.take(v.t, event)
	}
	return v.screen.picture()
}

func TestPlaybackEqualsWhatEachPlayerSawLive(t *testing.T) {
	for kind := range kinds {
		for seed := range uint64(4) {
			m := newMatch(t, kind, seed, roomy)
			m.play(300)
			frames := m.frames().Frames
			for slot, live := range m.live {
				v := newViewer(t, frames)
				v.View = slot
				for tick := uint32(1); tick <= v.Last(); tick++ {
					got := v.step()
					if want, was := live[tick]; was && (!slices.Equal(got.view, want.view) || !slices.Equal(got.news, want.news)) {
						t.Fatalf("%s, seed %d, slot %d, tick %d:\n got %v\nwant %v", kind, seed, slot, tick, got, want)
					}
				}
			}
		}
	}
}

func TestSeekingRewindingAndChangingViewsShowTheSame(t *testing.T) {
	m := newMatch(t, "walls", 9, roomy)
	m.play(300)
	v, checked := newViewer(t, m.frames().Frames), 0
	for range 400 {
		switch v.Speed = float64(m.IntN(7) - 3); m.IntN(4) {
		case 0:
			v.Seek(m.Uint32N(320))
		case 1:
			v.View = wire.Slot(m.IntN(slots + 1))
		}
		got := v.step()
		if want, was := m.live[v.View][uint32(v.ShownTick())]; was && !slices.Equal(got.view, want.view) {
			t.Fatalf("slot %d, tick %v:\n got %v\nwant %v", v.View, v.ShownTick(), got.view, want.view)
		} else if was {
			checked++
		}
	}
	v.View = 0
	v.Seek(v.Last())
	if v.step(); checked < 200 || len(v.Entities()) != m.Mirror().Count() {
		t.Errorf("%d pictures were checked, and %d of %d entities show from above", checked, len(v.Entities()), m.Mirror().Count())
	}
}

func hash(numbers []uint32) uint32 {
	h := uint32(2166136261)
	for _, n := range numbers {
		h = (h ^ n) * 16777619
	}
	return h
}

// The TypeScript and C# clients play these frames, and must see what the players saw.
func TestTheClientsVectorsAreCurrent(t *testing.T) {
	const path, ticks = "../../client/testdata/playback.json", 110
	type vector struct {
		Label  string `json:"label"`
		Frames []byte `json:"frames"`
		// Live has two hashes for each tick of each slot, of the view and of the news. They are 0 while the player was away.
		Live [slots][2 * ticks]uint32 `json:"live"`
	}
	var vectors []vector
	for _, kind := range []string{"nine cells", "walls"} {
		m := newMatch(t, kind, 1, roomy)
		m.play(ticks)
		v := vector{Label: label, Frames: wire.Protobuf.Marshal(m.frames())}
		for slot, live := range m.live {
			for tick, p := range live {
				v.Live[slot-1][2*tick-2], v.Live[slot-1][2*tick-1] = hash(p.view), hash(p.news)
			}
		}
		vectors = append(vectors, v)
	}
	want, err := json.Marshal(vectors)
	if must(t, err); *update {
		must(t, os.WriteFile(path, want, 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != string(want) {
		t.Error("the vectors are out of date; run: go test ./internal/recording -run Vectors -update")
	}
}
