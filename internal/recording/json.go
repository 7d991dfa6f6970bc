package recording

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// Schema is a game's declaration.
type Schema = schema.Schema

// describer writes a run of plain Worlds in JSON, with `fields` beside each declared state, so that a stock SDK can read them.
type describer struct {
	schema *Schema // Nil if state is plain bytes.
	known  map[uint32]*wire.Entity
	match  []byte
	begun  bool
}

func newDescriber(s *Schema) *describer {
	return &describer{schema: s, known: map[uint32]*wire.Entity{}}
}

// These are the messages of package wire, with what a live World in JSON always has.
type (
	worldJSON struct {
		Tick        uint32            `json:"tick"`
		Entered     []json.RawMessage `json:"entered"`
		Moved       []movedJSON       `json:"moved"`
		Left        []uint32          `json:"left"`
		Changed     []json.RawMessage `json:"changed"`
		Jumped      []uint32          `json:"jumped,omitempty"`
		Events      []json.RawMessage `json:"events,omitempty"`
		Verdicts    []json.RawMessage `json:"verdicts,omitempty"`
		Following   *uint32           `json:"following,omitempty"`
		MatchState  []byte            `json:"match_state,omitzero"`
		MatchFields json.RawMessage   `json:"match_fields,omitempty"`
		Opened      []uint32          `json:"opened,omitempty"`
		Closed      []uint32          `json:"closed,omitempty"`
	}
	movedJSON struct {
		ID  uint32 `json:"id"`
		X   int32  `json:"x"`
		Y   int32  `json:"y"`
		Z   int32  `json:"z,omitempty"`
		Yaw uint32 `json:"yaw,omitempty"`
	}
	frameJSON struct {
		Tick     uint32                       `json:"tick"`
		Keyframe bool                         `json:"keyframe,omitempty"`
		World    *worldJSON                   `json:"world,omitempty"`
		Doors    []bool                       `json:"doors,omitempty"`
		Notices  []map[string]json.RawMessage `json:"notices,omitempty"`
	}
)

func (d *describer) world(w *wire.World) *worldJSON {
	out := &worldJSON{
		Tick: w.Tick, Entered: []json.RawMessage{}, Moved: make([]movedJSON, len(w.Moved)), Left: append([]uint32{}, w.Left...), Changed: []json.RawMessage{},
		Jumped: w.Jumped, Following: w.Following, MatchState: w.MatchState, Opened: w.Opened, Closed: w.Closed,
	}
	for _, e := range w.Entered {
		text := wire.JSON.Marshal(e)
		if d.schema != nil {
			text = wire.WithFields(text, d.schema.Kind(e.Kind).AppendJSON(nil, e.State, schema.Everyone))
		}
		out.Entered = append(out.Entered, text)
	}
	for i, m := range w.Moved {
		out.Moved[i] = movedJSON{m.Id, m.X, m.Y, m.Z, m.Yaw}
	}
	for _, c := range w.Changed {
		text := wire.JSON.Marshal(c)
		if old := d.known[c.Id]; d.schema != nil {
			text = wire.WithFields(text, d.schema.Kind(old.GetKind()).AppendJSONChanges(nil, old.GetState(), c.State, schema.Everyone))
		}
		out.Changed = append(out.Changed, text)
	}
	switch {
	case d.schema == nil || d.schema.Match == nil:
	case !d.begun:
		out.MatchFields = d.schema.Match.AppendJSON(nil, w.MatchState, schema.Everyone)
	case w.MatchState != nil:
		out.MatchFields = d.schema.Match.AppendJSONChanges(nil, d.match, w.MatchState, schema.Everyone)
	}
	return out
}

// note takes a World that has been written, or nil.
func (d *describer) note(w *wire.World) {
	if w == nil || d.schema == nil {
		return
	}
	for _, id := range w.Left {
		delete(d.known, id)
	}
	for _, e := range w.Entered {
		d.known[e.Id] = e
	}
	for _, c := range w.Changed {
		d.known[c.Id] = &wire.Entity{Kind: d.known[c.Id].GetKind(), State: c.State}
	}
	if d.begun = true; w.MatchState != nil {
		d.match = w.MatchState
	}
}

func (d *describer) event(e *wire.Event) json.RawMessage {
	text := wire.JSON.Marshal(e)
	if d.schema != nil && e.Name != nil {
		if of := d.schema.Message(*e.Name); of != nil {
			return wire.WithFields(text, of.AppendJSON(nil, e.Data, schema.Everyone))
		}
	}
	return text
}

// frame gives an item of a kill-cam's frames.
func (d *describer) frame(f *wire.Frame, encoding wire.Encoding) []byte {
	if encoding == wire.Protobuf {
		return encoding.Marshal(&wire.KillCam{Frames: []*wire.Frame{f}})
	}
	out := frameJSON{Tick: f.Tick, Keyframe: f.Keyframe, Doors: f.Doors}
	if f.World != nil {
		out.World = d.world(f.World)
	}
	for _, n := range f.Notices {
		if n.Event != nil {
			out.Notices = append(out.Notices, map[string]json.RawMessage{"event": d.event(n.Event)})
		} else {
			out.Notices = append(out.Notices, map[string]json.RawMessage{"verdict": wire.JSON.Marshal(n.Verdict)})
		}
	}
	return []byte(config.Encode(out))
}

func (d *describer) killCam(tail *wire.KillCam, frames [][]byte, encoding wire.Encoding) []byte {
	if encoding == wire.Protobuf {
		return append(slices.Concat(frames...), encoding.Marshal(tail)...)
	}
	list := slices.Concat([]byte("["), bytes.Join(frames, []byte(",")), []byte("]"))
	return []byte(config.Encode(map[string]any{"frames": json.RawMessage(list), "slot": tail.Slot, "label": tail.Label, "more": tail.More}))
}

// Worlds gives frames as a JSON list of plain Worlds, seen from above. If they follow on from others, their first has been given with those.
// The declaration may be nil.
func Worlds(frames []*wire.Frame, followOn bool, declaration *Schema) (json.RawMessage, error) {
	var player playback.Player
	d, worlds := newDescriber(declaration), []*worldJSON{}
	for i, f := range frames {
		if err := player.Apply(f); err != nil {
			return nil, err
		}
		w, heard := player.Show(false), player.Heard(f)
		if w == nil {
			w = &wire.World{Tick: f.Tick}
			if len(heard) == 0 && i > 0 {
				continue
			}
		}
		out := d.world(w)
		for _, n := range heard {
			if n.Event != nil {
				out.Events = append(out.Events, d.event(n.Event))
			} else if n.Verdict != nil {
				out.Verdicts = append(out.Verdicts, wire.JSON.Marshal(n.Verdict))
			}
		}
		if d.note(w); i > 0 || !followOn {
			worlds = append(worlds, out)
		}
	}
	return json.Marshal(worlds)
}
