// Package recording keeps the frames of a recorded world. It cuts them into stretches for storage, and holds the last
// seconds for kill-cams and clips. docs/replays.md has the format.
package recording

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const (
	// A keyframe waits until the frames since the last outweigh that so many times, and for so long. It never waits past maxFrameBytes.
	keyframeShare = 8
	keyframeGap   = 5 * time.Second
	// maxFrameBytes is half of what a record in a replay file may have.
	maxFrameBytes = 4 << 20
	// saveGap is how often a match that is not durable hands its frames over.
	saveGap = 5 * time.Second
	// A zone keeps at least its last rollTime, and at most twice that.
	rollTime = 10 * time.Minute
	// keptClips is how many of a match's are stored. Each has at most maxRecentBytes, and they come at most once a second.
	keptClips      = 32
	maxRecentBytes = 8 << 20
)

// Options are a Recorder's.
type Options struct {
	TickRate int
	// MaxBytes ends the recording, unless it Rolls.
	MaxBytes int
	Rolls    bool
	// LookBack is how much is held for kill-cams and clips.
	LookBack time.Duration
}

// Recorder is one match's, on one server.
type Recorder struct {
	options  Options
	progress journal.Progress
	// tick is the recording's, which is the world's plus the offset.
	tick, offset uint32
	begun        bool
	// stopped is set once a frame was too large to keep.
	stopped bool

	keyframeAt                   uint32
	keyframeBytes, sinceKeyframe int
	// waiting are the stretches since the last Take. The last may still grow.
	waiting, clips []journal.Stretch
	takenAt        uint32
	written        int
	// clipBytes is the most that each place for a clip has held, since a new clip takes the place of an old one.
	clipBytes [keptClips]int

	cast   map[wire.Slot]*castMember
	joined []*wire.Player // Since the last frame.

	recent   reel
	requests requests
}

// castMember is a player who is in the world, or in the recent frames.
type castMember struct {
	who    *wire.Player
	leftAt uint32 // 0 while they are here.
}

// New makes the recorder of a new match.
func New(options Options) *Recorder {
	return &Recorder{options: options, cast: map[wire.Slot]*castMember{}}
}

// Resume goes on from what storage holds.
func (r *Recorder) Resume(progress journal.Progress) { r.progress = progress }

// Progress is true of storage once that has all which Take has given.
func (r *Recorder) Progress() journal.Progress { return r.progress }

// Written counts the bytes that this recorder has made for storage to keep until the match expires.
func (r *Recorder) Written() int { return r.written }

func (r *Recorder) ticks(d time.Duration) uint32 {
	return uint32((d*time.Duration(r.options.TickRate) + time.Second - 1) / time.Second)
}

// Enter notes a player who has come into the world.
func (r *Recorder) Enter(who *wire.Player) {
	if r.cast[wire.Slot(who.Slot)] == nil {
		r.joined = append(r.joined, who)
	}
	r.cast[wire.Slot(who.Slot)] = &castMember{who: who}
}

// Release notes one whose seat has been freed.
func (r *Recorder) Release(slot wire.Slot) {
	if member := r.cast[slot]; member != nil {
		member.leftAt = r.tick + 1
	}
}

// Cast lists the players whom the recorder may yet hand to storage, in slot order.
func (r *Recorder) Cast() (players []*wire.Player) {
	for _, slot := range slices.Sorted(maps.Keys(r.cast)) {
		players = append(players, r.cast[slot].who)
	}
	return players
}

// WantsKeyframe is for the world.
func (r *Recorder) WantsKeyframe(worldTick uint32) bool {
	due := r.sinceKeyframe >= keyframeShare*r.keyframeBytes && worldTick+r.offset-r.keyframeAt >= r.ticks(keyframeGap)
	return !r.stopped && (!r.begun || due || r.sinceKeyframe >= maxFrameBytes || r.hasAged(worldTick+r.offset))
}

// hasAged reports whether it is time for a zone's recording to roll, however little has happened there.
func (r *Recorder) hasAged(tick uint32) bool {
	return r.options.Rolls && tick-r.progress.Mark >= r.ticks(rollTime)
}

// Add is for the world.
func (r *Recorder) Add(worldTick uint32, keyframe bool, fields []byte) {
	if !r.begun {
		r.begun, r.offset = true, max(r.progress.Tick+1, worldTick)-worldTick
	}
	r.tick = worldTick + r.offset
	if len(fields) > maxFrameBytes && !r.stopped {
		r.stopped, r.recent = true, reel{}
		r.fill()
	}
	if len(fields) == 0 || r.stopped {
		return
	}
	f := frame{r.tick, keyframe, encode(&wire.Frame{Tick: r.tick, Keyframe: keyframe}, fields)}
	if r.sinceKeyframe += len(f.data); keyframe {
		r.keyframeAt, r.keyframeBytes, r.sinceKeyframe = r.tick, len(f.data), 0
	}
	if r.options.LookBack > 0 {
		r.recent.add(f, r.ticks(r.options.LookBack))
	}
	if !r.options.Rolls && r.progress.Bytes+len(f.data) > r.options.MaxBytes {
		r.fill()
	} else if !r.progress.Full || r.options.Rolls {
		r.keep(f)
	}
	if r.joined = nil; keyframe {
		oldest := r.recent.oldest(r.tick)
		maps.DeleteFunc(r.cast, func(_ wire.Slot, member *castMember) bool {
			return member.leftAt != 0 && member.leftAt < min(oldest, r.takenAt)
		})
	}
}

// encode gives a wire.Frames of one frame, which has some more fields.
func encode(head *wire.Frame, fields []byte) []byte {
	const framesField, framingBytes = 1, 6
	first := wire.Protobuf.Marshal(head)
	data := protowire.AppendTag(make([]byte, 0, framingBytes+len(first)+len(fields)), framesField, protowire.BytesType)
	return append(append(protowire.AppendVarint(data, uint64(len(first)+len(fields))), first...), fields...)
}

// fill ends the recording with a frame that says why.
func (r *Recorder) fill() {
	if !r.progress.Full {
		isFirst := r.progress.Tick == 0
		r.keep(frame{r.tick, isFirst, encode(&wire.Frame{Tick: r.tick, Keyframe: isFirst, Full: true}, nil)})
		r.progress.Full = true
	}
}

func (r *Recorder) keep(f frame) {
	if f.keyframe || len(r.waiting) == 0 {
		r.waiting = append(r.waiting, journal.Stretch{First: r.progress.Tick + 1, Keyframe: f.keyframe})
	}
	if f.keyframe && (r.options.Rolls && r.progress.Bytes >= r.options.MaxBytes/2 || r.hasAged(f.tick)) {
		r.roll()
	}
	s := &r.waiting[len(r.waiting)-1]
	s.Last, s.Frames = f.tick, append(s.Frames, f.data...)
	if len(r.joined) > 0 {
		s.Players = append(s.Players, wire.Protobuf.Marshal(&wire.Roster{Joined: r.joined})...)
	}
	r.progress.Tick, r.progress.Bytes = f.tick, r.progress.Bytes+len(f.data)
	if !r.options.Rolls {
		r.written += len(f.data)
	}
}

// roll drops the older half of a zone's recording. The stretch that has just begun will one day be its first, so it names everyone.
func (r *Recorder) roll() {
	mark := r.progress.Mark
	r.waiting = slices.DeleteFunc(r.waiting, func(s journal.Stretch) bool { return s.First < mark })
	s := &r.waiting[len(r.waiting)-1]
	s.KeepFrom, r.joined = mark, r.Cast()
	r.progress.Mark, r.progress.Bytes = s.First, 0
}

// IsDue is for the journal.
func (r *Recorder) IsDue() bool {
	return len(r.clips) > 0 || len(r.waiting) > 0 && r.tick-r.takenAt >= r.ticks(saveGap)
}

// Take is for the journal.
func (r *Recorder) Take(ends bool) []journal.Stretch {
	taken := append(r.clips, r.waiting...)
	if r.clips, r.waiting, r.takenAt = nil, nil, r.tick; ends {
		taken = append(taken, journal.Stretch{First: r.progress.Tick + 1, Last: r.progress.Tick + 1})
	}
	return taken
}

// frame is a wire.Frames in protobuf that has one frame. It never changes.
type frame struct {
	tick     uint32
	keyframe bool
	data     []byte
}

// reel is the recent frames, from a keyframe on. They are only ever added at the end, so a part of the list stays good.
type reel struct {
	frames []frame
	bytes  int
}

func (r *reel) add(f frame, keptTicks uint32) {
	if r.frames, r.bytes = append(r.frames, f), r.bytes+len(f.data); !f.keyframe {
		return
	}
	kept := r.since(f.tick - min(f.tick, keptTicks))
	for len(r.frames) > len(kept) || !r.frames[0].keyframe || r.bytes > maxRecentBytes/2 && len(r.frames) > 1 {
		r.bytes, r.frames = r.bytes-len(r.frames[0].data), r.frames[1:]
	}
	r.frames = slices.Clone(r.frames)
}

// since gives the frames from the last keyframe that is no later than a tick, or else all.
func (r *reel) since(tick uint32) []frame {
	for i, f := range slices.Backward(r.frames) {
		if f.keyframe && f.tick <= tick {
			return r.frames[i:]
		}
	}
	return r.frames
}

func (r *reel) oldest(otherwise uint32) uint32 {
	if len(r.frames) == 0 {
		return otherwise
	}
	return r.frames[0].tick
}
