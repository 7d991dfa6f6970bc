package recording

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/wire"
)

// Kill-cams are made from so many bytes of frames in a tick, which takes a few milliseconds, and from the second when the match stops.
// Showing a frame looks at every entity, however small the frame is, so each counts as a byte more.
const (
	tickWorkBytes = 64 << 10
	lastWorkBytes = 2 << 20
)

// requests are the rules' calls that wait, oldest first. Each slot has at most one of a kind.
type requests struct {
	killCams []*KillCam
	clips    []clip
	clipDue  uint32 // A tick.
}

type clip struct {
	slot   wire.Slot
	note   string
	frames []frame
}

// KillCam is for the world.
func (r *Recorder) KillCam(viewer, of wire.Slot, length time.Duration) {
	first := r.tick - min(r.tick, r.ticks(length))
	k := &KillCam{Viewer: viewer, first: first, last: r.tick, unplayed: r.recent.since(first), player: playback.Player{Slot: uint32(of)}}
	if len(k.unplayed) > 0 {
		r.requests.killCams = append(slices.DeleteFunc(r.requests.killCams, func(old *KillCam) bool { return old.Viewer == viewer }), k)
	}
}

// Clip is for the world. While one about a player waits, a second is dropped.
func (r *Recorder) Clip(of wire.Slot, length time.Duration, note string) {
	frames := r.recent.since(r.tick - min(r.tick, r.ticks(length)))
	isSame := func(c clip) bool { return c.slot == of }
	if q := &r.requests; len(frames) > 0 && len(q.clips) < keptClips && !slices.ContainsFunc(q.clips, isSame) {
		q.clips = append(q.clips, clip{of, note, frames})
	}
}

// Work follows each tick, and comes once more when the match stops. It gives the kill-cams that are ready.
func (r *Recorder) Work(stops bool) (ready []*KillCam) {
	q, budget := &r.requests, tickWorkBytes
	if stops {
		budget = lastWorkBytes
	}
	for len(q.clips) > 0 && (stops || r.tick >= q.clipDue) {
		r.cut(q.clips[0])
		q.clips, q.clipDue = slices.Delete(q.clips, 0, 1), r.tick+r.ticks(time.Second)
	}
	for len(q.killCams) > 0 && budget > 0 {
		k := q.killCams[0]
		if budget -= k.playNext(); len(k.unplayed) == 0 {
			ready, q.killCams = append(ready, k), slices.Delete(q.killCams, 0, 1)
		}
	}
	return ready
}

func (r *Recorder) cut(c clip) {
	r.progress.Clips++
	s := journal.Stretch{
		Clip: r.progress.Clips, Slot: uint32(c.slot), Note: c.note, First: c.frames[0].tick, Last: c.frames[len(c.frames)-1].tick, Keyframe: true,
		Players: append([]byte{}, wire.Protobuf.Marshal(&wire.Roster{Joined: r.Cast()})...), KeepFrom: max(r.progress.Clips+1, keptClips) - keptClips,
	}
	for _, f := range c.frames {
		s.Frames = append(s.Frames, f.data...)
	}
	r.clips = append(slices.DeleteFunc(r.clips, func(old journal.Stretch) bool { return old.Clip < s.KeepFrom }), s)
	if held := &r.clipBytes[s.Clip%keptClips]; !r.options.Rolls && len(s.Frames) > *held {
		r.written, *held = r.written+len(s.Frames)-*held, len(s.Frames)
	}
}

// KillCam is one player's view of the recent frames, for another.
type KillCam struct {
	Viewer wire.Slot

	first, last uint32 // Ticks.
	unplayed    []frame
	player      playback.Player
	frames      []*wire.Frame
}

// playNext gives the work that the frame took.
func (k *KillCam) playNext() (bytes int) {
	next := k.unplayed[0]
	k.unplayed, bytes = k.unplayed[1:], len(next.data)
	var one wire.Frames
	err := wire.Protobuf.Unmarshal(next.data, &one)
	if err == nil {
		playback.Censor(one.Frames[0], playback.Nobody)
		err = k.player.Apply(one.Frames[0])
	}
	if err != nil {
		panic(err) // This process wrote it.
	}
	isLast := len(k.unplayed) == 0
	if next.tick >= k.first || isLast || k.unplayed[0].tick > k.first {
		shown := &wire.Frame{Tick: max(next.tick, k.first), Keyframe: len(k.frames) == 0, World: k.player.Show(false)}
		k.add(shown, one.Frames[0])
		bytes += k.player.Population()
	}
	if isLast && k.frames[len(k.frames)-1].Tick < k.last {
		k.frames = append(k.frames, &wire.Frame{Tick: k.last})
	}
	return bytes
}

// add says nothing of who else heard a notice.
func (k *KillCam) add(shown, recorded *wire.Frame) {
	for _, n := range k.player.Heard(recorded) {
		if recorded.Tick >= k.first {
			shown.Notices = append(shown.Notices, &wire.Notice{Event: n.Event, Verdict: n.Verdict})
		}
	}
	if w := shown.World; w != nil {
		if w.Tick = shown.Tick; len(w.Opened)+len(w.Closed) > 0 {
			shown.Doors, w.Opened, w.Closed = k.player.Doors(), nil, nil
		}
	}
	if shown.Keyframe || shown.World != nil || shown.Notices != nil {
		k.frames = append(k.frames, shown)
	}
}

// Parts gives the wire.KillCam messages, each of which fits a size unless one state alone does not. The declaration may be nil.
func (k *KillCam) Parts(label string, declaration *Schema, encoding wire.Encoding, maxBytes int) (parts [][]byte) {
	const framingBytes = 64
	d, room := newDescriber(declaration), maxBytes-framingBytes-2*len(label)
	var frames [][]byte
	size := 0
	flush := func(tail *wire.KillCam) {
		tail.Slot = k.player.Slot
		parts, frames, size = append(parts, d.killCam(tail, frames, encoding)), nil, 0
	}
	var add func(f *wire.Frame)
	add = func(f *wire.Frame) {
		data := d.frame(f, encoding)
		if len(data) > room {
			if first, second := halve(f); second != nil {
				add(first)
				add(second)
				return
			}
		}
		if size > 0 && size+len(data) > room {
			flush(&wire.KillCam{More: true})
		}
		frames, size = append(frames, data), size+len(data)+1
		d.note(f.World)
	}
	for _, f := range k.frames {
		add(f)
	}
	flush(&wire.KillCam{Label: label})
	return parts
}

// halve makes two frames of one tick. It gives nil for a frame that has only one thing in it.
func halve(f *wire.Frame) (first, second *wire.Frame) {
	w := f.World
	if w == nil {
		w = new(wire.World)
	}
	count := len(w.Left) + len(w.Entered) + len(w.Moved) + len(w.Changed) + len(f.Notices)
	if w.MatchState != nil {
		count++
	}
	if count < 2 {
		return nil, nil
	}
	a, b, quota := &wire.World{Tick: f.Tick, Following: w.Following}, &wire.World{Tick: f.Tick, MatchState: w.MatchState}, count/2
	first, second = &wire.Frame{Tick: f.Tick, Keyframe: f.Keyframe, Doors: f.Doors, World: a}, &wire.Frame{Tick: f.Tick, World: b}
	a.Left, b.Left = divide(w.Left, &quota)
	a.Entered, b.Entered = divide(w.Entered, &quota)
	a.Moved, b.Moved = divide(w.Moved, &quota)
	a.Changed, b.Changed = divide(w.Changed, &quota)
	first.Notices, second.Notices = divide(f.Notices, &quota)
	// Both lists are in the order of the ids.
	at := len(w.Jumped)
	if len(b.Moved) > 0 {
		at, _ = slices.BinarySearch(w.Jumped, b.Moved[0].Id)
	}
	a.Jumped, b.Jumped = w.Jumped[:at], w.Jumped[at:]
	return first, second
}

func divide[T any](list []T, quota *int) (first, second []T) {
	at := min(len(list), *quota)
	*quota -= at
	return list[:at], list[at:]
}
