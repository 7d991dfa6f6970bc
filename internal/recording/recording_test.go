package recording_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/internal/recording"
	"github.com/douki/douki/wire"
)

func TestARecordingHasNothingOfTheServersAndACensoredOneNothingOfOthers(t *testing.T) {
	declared := newMatch(t, "declared", 1, roomy)
	declared.play(200)
	if all := wire.Protobuf.Marshal(declared.frames()); bytes.Contains(all, binary.AppendUvarint(nil, serversSecret)) || !bytes.Contains(all, []byte("ann")) {
		t.Error("the recording has the server's field, or lacks a public one")
	}

	m := newMatch(t, "stealth", 1, roomy)
	m.play(200)
	mine, public := m.frames(), m.frames()
	for i := range mine.Frames {
		playback.Censor(mine.Frames[i], func(slot uint32) bool { return slot == 2 })
		playback.Censor(public.Frames[i], playback.Nobody)
	}
	whispers := func(frames *wire.Frames) int { return bytes.Count(wire.Protobuf.Marshal(frames), []byte("whisper")) }
	if whispers(public) != 0 || whispers(mine) == 0 || whispers(mine) >= whispers(m.frames())/2 {
		t.Errorf("of %d private things, one player gets %d and a stranger %d", whispers(m.frames()), whispers(mine), whispers(public))
	}
	v := newViewer(t, mine.Frames)
	v.View = 2
	for tick := uint32(1); tick <= v.Last(); tick++ {
		got := v.step()
		if want, was := m.live[2][tick]; was && !slices.Equal(slices.Concat(got.view, got.news), slices.Concat(want.view, want.news)) {
			t.Fatalf("tick %d of the player's own view differs", tick)
		}
	}
}

func TestAKillCamIsTheOthersViewWithoutWhatIsTheirOwn(t *testing.T) {
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		m := newMatch(t, "walls", 2, roomy)
		m.play(419)
		must(t, m.Stage().KillCam(1, 2, 8*time.Second))
		m.play(1)
		ready := m.recorder.Work(false)
		if len(ready) != 1 || ready[0].Viewer != 1 {
			t.Fatalf("got %v", ready)
		}
		maxBytes := map[wire.Encoding]int{wire.Protobuf: 400, wire.JSON: 700}[encoding]
		var frames []*wire.Frame
		parts := ready[0].Parts(label, generated.Schema, encoding, maxBytes)
		for i, data := range parts {
			var part wire.KillCam
			must(t, encoding.Unmarshal(data, &part))
			if frames = append(frames, part.Frames...); len(data) > maxBytes || part.More != (i < len(parts)-1) || part.Slot != 2 {
				t.Fatalf("part %d has %d bytes: %v", i, len(data), &part)
			}
		}
		if all := bytes.Join(parts, nil); encoding == wire.JSON && (!bytes.Contains(all, []byte(`"health":`)) || bytes.Contains(all, []byte("medkits"))) {
			t.Errorf("the JSON lacks the public fields, or has the owner's: %s", all)
		}

		public := m.frames().Frames
		for _, frame := range public {
			playback.Censor(frame, playback.Nobody)
		}
		cam, want := newViewer(t, frames), newViewer(t, public)
		ticks := slices.CompactFunc(slices.Clone(frames), func(a, b *wire.Frame) bool { return a.Tick == b.Tick })
		if cam.First() != 340 || cam.Last() != 420 || encoding == wire.JSON && len(ticks) == len(frames) {
			t.Fatalf("it has ticks %d to %d, in %d frames, or none of those was divided", cam.First(), cam.Last(), len(frames))
		}
		want.View = 2
		want.Seek(cam.First())
		for tick := cam.First(); tick <= cam.Last(); tick++ {
			if got, want := cam.step(), want.step(); !slices.Equal(got.view, want.view) || !slices.Equal(got.news, want.news) {
				t.Fatalf("%v, tick %d:\n got %v\nwant %v", encoding, tick, got, want)
			}
		}
	}
}

func TestACallThatFailsShowsAndKeepsNothing(t *testing.T) {
	m := newMatch(t, "declared", 1, roomy)
	m.play(5)
	_ = m.Stage().Atomically(func() error {
		must(t, errors.Join(m.Stage().KillCam(1, 2, time.Second), m.Stage().Clip(2, time.Second, "")))
		return errors.New("refused")
	})
	m.play(1)
	if ready := m.recorder.Work(true); len(ready) > 0 || m.recorder.Progress().Clips > 0 {
		t.Errorf("got %d kill-cams and %d clips", len(ready), m.recorder.Progress().Clips)
	}
	if err := m.Stage().KillCam(1, 2, time.Minute); err == nil || !strings.Contains(err.Error(), "to 30s") {
		t.Errorf("a minute gives %v", err)
	}
}

func checkStretches(t *testing.T, stretches []journal.Stretch, next uint32) (bytes int) {
	t.Helper()
	for _, s := range stretches {
		if s.First != next || s.Last < s.First {
			t.Fatalf("ticks %d to %d come where tick %d belongs", s.First, s.Last, next)
		}
		next, bytes = s.Last+1, bytes+len(s.Frames)
	}
	return bytes
}

func TestPastTheLimitPlayGoesOnWithKillCamsAndClips(t *testing.T) {
	m := newMatch(t, "declared", 1, recording.Options{MaxBytes: 5000, LookBack: roomy.LookBack})
	m.play(200)
	frames := m.frames().Frames
	if size := checkStretches(t, m.stored, 1); size > 5020 || size < 4000 || !frames[len(frames)-1].Full {
		t.Fatalf("it has %d bytes, and ends with %v", size, frames[len(frames)-1])
	}
	must(t, errors.Join(m.Stage().KillCam(1, 2, time.Second), m.Stage().Clip(2, 3*time.Second, "aim\x00bot\xff")))
	m.play(1)
	ready, taken := m.recorder.Work(false), m.recorder.Take(false)
	if len(ready) != 1 || len(taken) != 1 {
		t.Fatalf("got %d kill-cams and %d stretches", len(ready), len(taken))
	}
	var clip wire.Frames
	must(t, wire.Protobuf.Unmarshal(taken[0].Frames, &clip))
	v := newViewer(t, clip.Frames)
	v.View = slices.Min(slices.Collect(maps.Keys(m.screens)))
	v.Seek(201)
	if s := taken[0]; s.Clip != 1 || s.Note != "aimbot" || v.First() > 171 || !slices.Equal(v.step().view, m.live[v.View][201].view) {
		t.Errorf("clip %d, %q, has ticks %d to %d, or another picture", s.Clip, s.Note, v.First(), v.Last())
	}
}

func TestAZoneRollsAcrossResumes(t *testing.T) {
	const limit = 60_000
	var kept []journal.Stretch
	var progress journal.Progress
	for run := range uint64(6) {
		m := newMatch(t, "nine cells", run, recording.Options{MaxBytes: limit, Rolls: true})
		m.recorder.Resume(progress)
		m.play(300)
		for _, s := range m.stored {
			kept = append(slices.DeleteFunc(kept, func(old journal.Stretch) bool { return old.First < s.KeepFrom }), s)
		}
		progress = m.recorder.Progress()
	}
	size := checkStretches(t, kept, kept[0].First)
	if first := kept[0]; first.First == 1 || !first.Keyframe || first.Players == nil || size < limit/2 || size > limit*3/2 || progress.Tick != 1800 {
		t.Errorf("it keeps %d bytes, of ticks %d to %d", size, first.First, progress.Tick)
	}
}

// newQuietMatch has many entities that stand still. Its function plays ticks in which one of them moves.
func newQuietMatch(t *testing.T, entities int, options recording.Options) (*match, func(ticks int)) {
	m := newMatch(t, "nine cells", 1, options)
	var id wire.EntityID
	for range entities {
		id, _ = m.Stage().Spawn(1, aoi.Point{X: 1900, Y: 1900}, make([]byte, 30))
	}
	return m, func(ticks int) {
		for range ticks {
			must(t, m.Stage().Teleport(id, aoi.Point{X: 1900 + int32(m.LastTick()%2), Y: 1900}))
			m.Tick(m.now() + tick)
		}
	}
}

func TestAKillCamOfALargeQuietWorldIsSpreadOverTicks(t *testing.T) {
	m, play := newQuietMatch(t, 1000, roomy)
	play(300)
	must(t, m.Stage().KillCam(1, 2, 30*time.Second))
	play(1)
	ticks := 1
	for len(m.recorder.Work(false)) == 0 && ticks < 100 {
		ticks++
	}
	if ticks < 5 || ticks > 8 {
		t.Errorf("300 looks at 1,000 entities took %d ticks", ticks)
	}
}

func TestAQuietZoneRollsByTheClock(t *testing.T) {
	const minute = 60 * tickRate
	m, play := newQuietMatch(t, 1000, recording.Options{MaxBytes: 1 << 30, Rolls: true})
	play(25 * minute)
	var first uint32
	for _, s := range m.recorder.Take(false) {
		first = max(first, s.KeepFrom)
	}
	if kept := m.LastTick() - first; kept < 10*minute || kept > 20*minute {
		t.Errorf("it keeps %d minutes", kept/minute)
	}
}

func TestPlayersPayOnlyForTheClipsThatAreKept(t *testing.T) {
	for isZone, paidFor := range map[bool]int{false: 32, true: 0} {
		m, play := newQuietMatch(t, 10, recording.Options{MaxBytes: 1 << 30, LookBack: roomy.LookBack, Rolls: isZone})
		play(10)
		before, size := m.recorder.Written(), 0
		for range 100 {
			m.recorder.Clip(1, time.Second, "")
			m.recorder.Work(true)
			size = len(m.recorder.Take(false)[0].Frames)
		}
		if paid := m.recorder.Written() - before; size == 0 || paid != paidFor*size {
			t.Errorf("100 clips of %d bytes cost %d, and %d should count", size, paid, paidFor)
		}
	}
}

func TestAClipThatIsCutAfterAnErasureLacksTheName(t *testing.T) {
	m := newMatch(t, "declared", 1, roomy)
	m.play(50)
	m.recorder.Enter(&wire.Player{Slot: 2, UserId: "user-2", Username: "ann"})
	m.recorder.Clip(2, 3*time.Second, "ann aims too well")
	m.recorder.Work(true)
	clip := m.recorder.Take(false)[0]
	erased := clip.Without(erasure.Erasure{UserID: "user-2", StandIn: "nobody"})
	if name := []byte("ann"); !bytes.Contains(clip.Frames, name) || bytes.Contains(slices.Concat(erased.Frames, erased.Players, []byte(erased.Note)), name) {
		t.Errorf("the clip %q never had the name, or still has it", erased.Note)
	}
}

func TestAnErasedNameLeavesAClipsNote(t *testing.T) {
	for _, c := range [][3]string{
		{"ann", "ann, not joanna", "***, not joanna"},
		{"さくら", "さくらの連射", "*********の連射"},
		{"José", "José aims", "***** aims"},
		{"[x]Bob?", "by [x]Bob? again", "by ******* again"},
	} {
		if got := (journal.Stretch{Note: c[1]}).Without(erasure.Erasure{UserID: "user-2", StandIn: "nobody", Name: c[0]}).Note; got != c[2] {
			t.Errorf("without %q, %q is %q", c[0], c[1], got)
		}
	}
}

func TestPlainWorldsFollowOnFromPageToPage(t *testing.T) {
	m := newMatch(t, "declared", 3, roomy)
	m.play(200)
	frames := m.frames().Frames
	cut := 1 + slices.IndexFunc(frames[1:], func(f *wire.Frame) bool { return f.Keyframe })
	s, text := newScreen(0), ""
	for i, page := range [][]*wire.Frame{frames[:cut+1], frames[cut:]} {
		list, err := recording.Worlds(page, i > 0, generated.Schema)
		var worlds []json.RawMessage
		must(t, errors.Join(err, json.Unmarshal(list, &worlds)))
		for _, data := range worlds {
			var w wire.World
			must(t, wire.JSON.Unmarshal(data, &w))
			s.apply(t, &w)
		}
		text += string(list)
	}
	v := newViewer(t, frames)
	v.Seek(v.Last())
	if !slices.Equal(s.picture().view, v.step().view) {
		t.Error("the pages end on another picture")
	}
	for part, wanted := range map[string]bool{`"fields":{"health":`: true, `"match_fields":{"radius":`: true, `"cause":`: true, "medkits": false, "loaded_at": false} {
		if strings.Contains(text, part) != wanted {
			t.Errorf("having %s should be %v", part, wanted)
		}
	}
}

func TestAnErasedNameLeavesTheStatesAndTheRecordingStillPlays(t *testing.T) {
	m := newMatch(t, "declared", 1, roomy)
	m.play(150)
	for i, s := range m.stored {
		m.stored[i] = s.Without(erasure.Erasure{UserID: "user-2", StandIn: "nobody", Name: "ann"})
		if all := slices.Concat(m.stored[i].Frames, m.stored[i].Players); bytes.Contains(all, []byte("ann")) || bytes.Contains(all, []byte("user-2")) {
			t.Fatalf("stretch %d still names the user", i)
		}
	}
	v := newViewer(t, m.frames().Frames)
	for range v.Last() {
		v.step()
	}
	if !slices.ContainsFunc(v.Entities(), func(e *wire.Entity) bool { return bytes.Contains(e.State, []byte("***")) }) {
		t.Error("no fighter has a blotted name")
	}
}

func TestADamagedFrameIsAFaultAndTheNextKeyframeGoesOn(t *testing.T) {
	m := newMatch(t, "nine cells", 1, roomy)
	m.play(150)
	frames := m.frames().Frames
	frames[9].World.Packed = []byte{99, 1}
	v := newViewer(t, frames)
	v.View = 1
	var faults []string
	for now := time.Duration(0); now < 150*tick; now += tick {
		v.Advance(now)
		for event := v.Poll(); event != nil; event = v.Poll() {
			if fault, isFault := event.(*client.Fault); isFault {
				faults = append(faults, fault.Err.Error())
			} else {
				v.screen.take(t, event)
			}
		}
	}
	if len(faults) != 1 || !strings.Contains(faults[0], "damaged at tick 10") || !slices.Equal(v.screen.picture().view, m.live[1][150].view) {
		t.Errorf("got %q, or the wrong picture after it", faults)
	}
}

func FuzzFrames(f *testing.F) {
	m := newMatch(f, "walls", 1, roomy)
	m.play(6)
	f.Add(wire.Protobuf.Marshal(m.frames()), uint8(1))
	f.Fuzz(func(_ *testing.T, data []byte, slot uint8) {
		erasure.Erasure{UserID: "user-1", StandIn: "nobody", Name: "ann"}.Frames(data)
		var all wire.Frames
		if wire.Protobuf.Unmarshal(data, &all) != nil {
			return
		}
		_, _ = recording.Worlds(all.Frames, false, generated.Schema)
		if p, err := client.NewWorldPlayback(label, all.Frames); err == nil {
			p.View = wire.Slot(slot)
			p.Advance(0)
			p.Advance(time.Hour)
			p.Seek(p.Last() / 2)
			p.Advance(time.Hour)
		}
	})
}
