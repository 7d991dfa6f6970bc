package world

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

const sampleGame = "../../internal/schema/testdata/game.proto"

// cave is a world with declared state, whose clients read it in any of the four forms.
type cave struct {
	*World
	t       testing.TB
	readers map[wire.Slot]*reader
}

func newCave(t testing.TB, s *declared.Schema, rules *Rules, adjust ...func(*Config)) *cave {
	config := defaults([2]int32{0, 0})
	config.Schema, config.Spectators, config.HasRules = s, true, true
	for _, change := range adjust {
		change(&config)
	}
	c := &cave{t: t, readers: map[wire.Slot]*reader{}}
	c.World = New(config, c, rules)
	return c
}

func (c *cave) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	for _, slot := range to {
		c.readers[slot].receive(op, payload)
	}
}

func (c *cave) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cave) newReader(own wire.EntityID, encoding wire.Encoding, deltas bool) *reader {
	return &reader{cave: c, own: own, encoding: encoding, deltas: deltas, unpacker: wire.Unpacker{Own: uint32(own)}, seen: map[wire.EntityID]*known{0: {}}}
}

func (c *cave) join(slot wire.Slot, encoding wire.Encoding, deltas bool) *reader {
	c.readers[slot] = c.newReader(playerID(slot), encoding, deltas)
	c.Join(slot, Terms{Batch: true, Deltas: deltas}, 0)
	return c.readers[slot]
}

func (c *cave) declarationAt(id wire.EntityID) *schema.Message {
	if id == 0 {
		return c.config.Schema.Match
	}
	return c.config.Schema.Kind(c.stage.entities.find(id).Kind)
}

func (c *cave) lend(id wire.EntityID) *states.State {
	of := c.declarationAt(id)
	return c.stage.Lend(id, of, func() declared.Message { return states.New(of) }).(*states.State)
}

// set changes a state in place, as rules do.
func (c *cave) set(id wire.EntityID, text string) {
	c.must(c.lend(id).Decode(states.FromJSON(c.t, c.declarationAt(id), text)))
}

func (c *cave) has(id wire.EntityID, text string) {
	c.t.Helper()
	if diff := schema.Diff(c.declarationAt(id), c.stage.Fields(id), states.FromJSON(c.t, c.declarationAt(id), text), 5); diff != nil {
		c.t.Errorf("entity %d: %q", id, diff)
	}
}

// reader is one client.
type reader struct {
	cave     *cave
	own      wire.EntityID
	encoding wire.Encoding
	deltas   bool
	maxBytes int // 0: any.

	unpacker wire.Unpacker
	seen     map[wire.EntityID]*known // With the match at 0.
	private  []byte
	payloads [][]byte
	events   int
}

type known struct {
	kind   uint32
	x, y   int32
	state  []byte
	fields map[string]json.RawMessage
}

func (r *reader) receive(op wire.Op, payload wire.Payload) {
	if op != wire.OpWorld {
		return
	}
	parts := [][]byte{payload.Encode(r.encoding)}
	if r.maxBytes > 0 && len(parts[0]) > r.maxBytes {
		parts = payload.(wire.Splitter).Split(r.encoding, r.maxBytes)
	}
	for i, part := range parts {
		update := new(wire.World)
		r.cave.must(errors.Join(r.encoding.Unmarshal(part, update), update.Unpack(&r.unpacker)))
		if update.More != (i < len(parts)-1) {
			r.cave.t.Fatalf("part %d of %d has more: %v", i+1, len(parts), update.More)
		}
		if r.apply(update); r.encoding == wire.JSON {
			r.applyFields(part)
		}
	}
	r.payloads = append(r.payloads, parts...)
}

func (r *reader) apply(update *wire.World) {
	for _, id := range update.Left {
		delete(r.seen, wire.EntityID(id))
	}
	for _, e := range update.Entered {
		r.seen[wire.EntityID(e.Id)] = &known{kind: e.Kind, x: e.X, y: e.Y, state: e.State}
	}
	for _, m := range update.Moved {
		r.seen[wire.EntityID(m.Id)].x, r.seen[wire.EntityID(m.Id)].y = m.X, m.Y
	}
	for _, c := range update.Changed {
		r.seen[wire.EntityID(c.Id)].state = c.State
	}
	if update.MatchState != nil {
		r.seen[0].state = update.MatchState
	}
	if r.events += len(update.Events); update.PrivateState != nil {
		r.private = update.PrivateState
	}
}

// applyFields does as a stock SDK's game would.
func (r *reader) applyFields(text []byte) {
	type item struct {
		ID     wire.EntityID
		Fields map[string]json.RawMessage
	}
	var update struct {
		Entered, Changed []item
		Match            map[string]json.RawMessage `json:"match_fields"`
	}
	r.cave.must(json.Unmarshal(text, &update))
	for _, i := range slices.Concat(update.Entered, update.Changed, []item{{0, update.Match}}) {
		if r.seen[i.ID].fields == nil {
			r.seen[i.ID].fields = map[string]json.RawMessage{}
		}
		maps.Copy(r.seen[i.ID].fields, i.Fields)
	}
}

func (r *reader) stateOf(id wire.EntityID) []byte {
	switch {
	case r.encoding == wire.JSON && !r.deltas:
		text, _ := json.Marshal(r.seen[id].fields)
		return states.FromJSON(r.cave.t, r.cave.declarationAt(id), string(text))
	case id == r.own && id != 0 && !r.deltas:
		return delta.Overlay(r.seen[id].state, r.private)
	}
	return r.seen[id].state
}

// check holds all that the client knows to what the rules hold, through the eyes of one player.
func (r *reader) check(eye wire.Slot, held map[wire.EntityID]*states.State) error {
	view := append(r.cave.stage.View(playerID(eye)), Entity{})
	if len(view) != len(r.seen) {
		return fmt.Errorf("it sees %d entities, not %d", len(r.seen), len(view))
	}
	for _, e := range view {
		viewer := schema.Everyone
		if e.ID == r.own && e.ID != 0 {
			viewer = schema.Owner
		}
		if k := r.seen[e.ID]; k == nil || point(k.x, k.y) != e.At {
			return fmt.Errorf("entity %d is missing or misplaced", e.ID)
		}
		if diff := schema.Diff(held[e.ID].Declaration(), r.stateOf(e.ID), held[e.ID].Seen(viewer), 3); diff != nil {
			return fmt.Errorf("entity %d: %q", e.ID, diff)
		}
	}
	for _, payload := range r.payloads {
		if secret := slices.IndexFunc([]string{"unknown", "swings", "curse", "secret", "loot"}, func(word string) bool { return bytes.Contains(payload, []byte(word)) }); secret >= 0 {
			return fmt.Errorf("a hidden field is in %q", payload)
		}
	}
	return nil
}

// chaos changes a cave at random. It asks for each state once and then keeps it, so nothing tells the world of a change.
type chaos struct {
	*cave
	*rand.Rand
	held map[wire.EntityID]*states.State
}

func newChaos(c *cave, seed uint64) *chaos {
	return &chaos{c, rand.New(rand.NewPCG(seed, 2)), map[wire.EntityID]*states.State{0: c.lend(0)}}
}

func (c *chaos) enter(slot wire.Slot, encoding wire.Encoding, deltas bool) *reader {
	r := c.join(slot, encoding, deltas)
	c.held[playerID(slot)] = c.lend(playerID(slot))
	return r
}

// stir leaves slot 1 in the world.
func (c *chaos) stir(hides bool) {
	ids := slices.Sorted(maps.Keys(c.held))
	id, slot := ids[c.IntN(len(ids))], wire.Slot(2+c.IntN(4))
	at, e := point(c.Int32N(3500), c.Int32N(1500)), c.stage.entities.find(id)
	switch roll := c.IntN(24); {
	case roll == 0:
		c.enter(slot, wire.Encoding(c.IntN(2)), c.IntN(2) == 0).maxBytes = 500 * c.IntN(2)
	case roll == 1 && c.IntN(2) == 0:
		c.Leave(slot)
		delete(c.readers, slot)
	case roll == 2:
		slime := states.New(c.config.Schema.Kinds[1])
		slime.Change(c.Rand)
		id, err := c.stage.Add(at, slime)
		c.must(err)
		c.held[id] = c.lend(id)
	case roll == 3 && e != nil && e.Slot == 0:
		c.must(c.stage.Remove(id))
		delete(c.held, id)
	case roll == 4 && hides && e != nil:
		_ = c.stage.SetVisibility(id, slot-1, Visibility(c.IntN(3)))
	case roll == 5 && hides:
		_ = c.stage.Follow(slot, wire.Slot(c.IntN(3)))
	case roll < 10 && e != nil:
		c.must(c.stage.Move(id, at))
	default:
		c.held[id].Change(c.Rand)
	}
}

func TestEachViewerRebuildsItsTrueStateUnderAnyChangesJoinsAndHiding(t *testing.T) {
	s := states.Compile(t, sampleGame)
	for seed := range uint64(12) {
		c := newChaos(newCave(t, s, nil), seed)
		c.enter(1, wire.Protobuf, true)
		var spectator *reader
		for tick := range 60 {
			for range c.IntN(20) {
				c.stir(seed%2 == 0)
			}
			if tick%20 == 5 {
				spectator = c.newReader(0, wire.Encoding(c.IntN(2)), c.IntN(2) == 0)
				c.Watch(Terms{Deltas: spectator.deltas}, spectator.receive).Follow(1)
			}
			c.Tick(0)
			readers := maps.Clone(c.readers)
			if spectator != nil {
				readers[0] = spectator
			}
			for slot, r := range readers {
				if err := r.check(max(slot, 1), c.held); err != nil {
					t.Fatalf("seed %d, tick %d, slot %d (%v, deltas %v): %v", seed, tick, slot, r.encoding, r.deltas, err)
				}
				r.payloads = nil
			}
		}
	}
}

func TestALateSpectatorGetsTheStateOfThatTime(t *testing.T) {
	c := newCave(t, states.Compile(t, sampleGame), nil, func(c *Config) { c.FollowDelay = 200 * time.Millisecond })
	c.join(1, wire.Protobuf, true)
	spectator := c.newReader(0, wire.Protobuf, true)
	c.Watch(Terms{Deltas: true}, spectator.receive).Follow(1)
	for tick := range 5 {
		c.set(0, fmt.Sprintf(`{"score":%d}`, tick+1))
		c.set(1, fmt.Sprintf(`{"health":%d,"gold":9}`, tick+1))
		c.Tick(0)
	}
	if match, hero := spectator.stateOf(0), spectator.stateOf(1); string(match) != "\x08\x03" || string(hero) != "\x08\x03" {
		t.Errorf("two ticks late, the match is % x and the hero % x", match, hero)
	}
}

func TestAHiddenChangeSendsNothingAndASeenOneIsEncodedOnce(t *testing.T) {
	c := newCave(t, states.Compile(t, sampleGame), nil)
	owner, b, d := c.join(1, wire.Protobuf, true), c.join(2, wire.Protobuf, true), c.join(3, wire.Protobuf, true)
	var sends int
	c.dispatch.out = sendFunc(func(op wire.Op, to []wire.Slot, payload wire.Payload) { sends++; c.Send(op, to, payload) })
	c.Tick(0)
	for _, step := range []struct {
		state                  string
		sends, toOwner, others int
	}{{`{"swings":1}`, 0, 0, 0}, {`{"gold":1}`, 1, 1, 0}, {`{"gold":1,"health":1}`, 1, 1, 1}} {
		sends, owner.payloads, b.payloads, d.payloads = 0, nil, nil, nil
		c.set(1, step.state)
		if c.Tick(0); sends != step.sends || len(owner.payloads) != step.toOwner || len(b.payloads) != step.others || len(d.payloads) != step.others {
			t.Errorf("%+v: %d sends, %d to the owner and %d to another", step, sends, len(owner.payloads), len(b.payloads))
		}
	}
}

type sendFunc func(wire.Op, []wire.Slot, wire.Payload)

func (f sendFunc) Send(op wire.Op, to []wire.Slot, payload wire.Payload) { f(op, to, payload) }

func TestALargeViewComesInPartsThatFit(t *testing.T) {
	const maxBytes = 11_000
	c := newChaos(newCave(t, states.Compile(t, sampleGame, "Item loot = 2", "string name = 3; Item loot = 2"), nil), 0)
	for slot := range wire.Slot(4) {
		c.enter(slot+1, wire.Encoding(slot%2), slot < 2).maxBytes = maxBytes
	}
	for range 60 {
		id, err := c.stage.Spawn(1, point(1, 1), nil)
		c.must(err)
		c.held[id] = c.lend(id)
	}
	for _, letter := range "ab" {
		for id := range c.held {
			if id != 0 && id%2 == 0 {
				c.set(id, `{"name":"`+strings.Repeat(string(letter), 3000)+`"}`)
			}
		}
		c.must(c.stage.Broadcast([]byte("hello")))
		c.Tick(0)
	}
	for slot, r := range c.readers {
		largest := len(slices.MaxFunc(r.payloads, func(a, b []byte) int { return len(a) - len(b) }))
		if err := r.check(slot, c.held); err != nil || largest > maxBytes || len(r.payloads) > 64 || r.events != 2 {
			t.Errorf("slot %d: %d parts of up to %d bytes, with %d events: %v", slot, len(r.payloads), largest, r.events, err)
		}
	}
}

func TestAClientWritesOnlyItsOwnFields(t *testing.T) {
	s := states.Compile(t, sampleGame)
	c := newCave(t, s, nil, func(c *Config) { c.ServerAuthority = true })
	c.join(1, wire.Protobuf, true)
	c.set(1, `{"health":5,"stance":"CROUCHING"}`)
	for want, state := range map[string][]byte{
		": ": append(states.FromJSON(t, s.Kinds[0], `{"emote":"hi"}`), 0xf8, 0x07, 0x01),
		"not_allowed: only the rules write Hero.gold": states.FromJSON(t, s.Kinds[0], `{"emote":"rich","gold":9}`),
		"malformed: Hero: emote":                      {0x22, 0x01, 0xff},
	} {
		if got := fmt.Sprint(c.SetState(1, &wire.SetState{State: state})); !strings.HasPrefix(got, want) {
			t.Errorf("% x gave %s, not %s", state, got, want)
		}
	}
	c.has(1, `{"health":5,"emote":"hi"}`)
}

func TestAFailedCallChangesNothing(t *testing.T) {
	for name, fail := range map[string]func(*cave) error{
		"an error": func(*cave) error { return errors.New("no") },
		"a panic":  func(*cave) error { panic("no") },
		"too large": func(c *cave) error {
			c.set(1, `{"emote":"`+strings.Repeat("a", schema.MaxStateBytes)+`"}`)
			return nil
		},
	} {
		c := newCave(t, states.Compile(t, sampleGame), nil, func(c *Config) { c.ServerAuthority = true })
		r, s := c.join(1, wire.Protobuf, true), &c.stage
		slime, _ := s.Spawn(1, point(5, 5), nil)
		match := c.lend(0)
		c.Tick(0)
		c.set(slime, `{"health":3}`) // An earlier call's change, in the same tick.
		before := c.Save()
		c.set(1, `{}`)
		err := errors.New("it panicked")
		func() {
			defer func() { _ = recover() }()
			err = s.Atomically(func() error {
				c.set(1, `{"gold":5}`)
				c.set(slime, `{}`)
				c.must(errors.Join(match.Decode([]byte{8, 1}), s.Remove(slime), s.Teleport(1, point(9, 9)), s.SetSpeed(1, 3), s.Steer(1, 1000, 0), s.Broadcast(nil)))
				_, _ = s.Spawn(1, point(0, 0), nil)
				return fail(c)
			})
		}()
		c.Tick(0)
		// Byte 1 is the last id, which is never used again.
		if err == nil || !bytes.Equal(c.Save()[2:], before[2:]) || r.events > 0 || len(r.seen) != 3 || string(r.stateOf(slime)) != "\x08\x03" {
			t.Errorf("%s (%v): the save differs by %q, and the client has %d events and %d entities", name, err, schema.Diff(nil, c.Save(), before, 5), r.events, len(r.seen)-1)
		}
	}
}

// TestTheDeclaredVectorsAreCurrent keeps wire/testdata/declared.json, which docs/state-format.md describes.
func TestTheDeclaredVectorsAreCurrent(t *testing.T) {
	const path = "../../wire/testdata/declared.json"
	var lines []string
	c := newChaos(newCave(t, states.Compile(t, sampleGame), nil), 5)
	c.enter(1, wire.Protobuf, true)
	var unpacker = wire.Unpacker{Own: 1}
	c.dispatch.out = sendFunc(func(op wire.Op, to []wire.Slot, payload wire.Payload) {
		if op != wire.OpWorld || !slices.Contains(to, 1) {
			return
		}
		whole := new(wire.World)
		parts, texts := [][]byte{payload.Encode(wire.Protobuf)}, [][]byte{payload.Encode(wire.JSON)}
		if c.tick%4 == 1 {
			parts, texts = payload.(wire.Splitter).Split(wire.Protobuf, 330), payload.(wire.Splitter).Split(wire.JSON, 450)
		}
		for _, part := range parts {
			update := new(wire.World)
			c.must(errors.Join(proto.Unmarshal(part, update), update.Unpack(&unpacker)))
			proto.Merge(whole, update)
		}
		whole.More = false
		line, err := json.Marshal(map[string]any{
			"protobuf": parts, "json": json.RawMessage("[" + string(bytes.Join(texts, []byte(","))) + "]"), "world": json.RawMessage(protojson.MarshalOptions{UseProtoNames: true}.Format(whole)),
		})
		lines = append(lines, string(line))
		c.must(err)
	})
	for range 30 {
		for range 14 {
			c.stir(false)
		}
		c.Tick(0)
	}
	want := []byte("{\"own\":1,\"ticks\":[\n" + strings.Join(lines, ",\n") + "\n]}\n")
	if *update {
		_ = os.WriteFile(path, want, 0o644)
	}
	if stored, err := os.ReadFile(path); !bytes.Equal(stored, want) {
		t.Errorf("%s is not what this code gives (%v); if that is meant, run the test with -update", path, err)
	}
}
