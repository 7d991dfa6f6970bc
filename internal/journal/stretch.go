package journal

import (
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/wire"
)

// Stretch is some ticks of a world's recording, First to Last inclusive. Each follows on from the one before.
// An ended recording closes with one that has no frames.
type Stretch struct {
	// Clip is 0 for the recording itself. A clip is one stretch, about the player of a Slot.
	Clip, Slot  uint32
	Note        string
	First, Last uint32
	// Keyframe is set if its first frame is one.
	Keyframe bool
	// Frames is a wire.Frames in protobuf.
	Frames []byte
	// Players is a wire.Roster in protobuf, or nil. It is apart from the frames, so that a user can be found and erased.
	Players []byte
	// KeepFrom, if not 0, deletes what came before: the stretches before that tick or, for a clip, the clips before that number.
	KeepFrom uint32
}

// Progress is the stored form of how far a recording has come.
type Progress struct {
	Tick  uint32 `json:"tick"`
	Bytes int    `json:"bytes"`
	Clips uint32 `json:"clips,omitempty"`
	// Mark is the tick from which a zone's recording will be kept when it next rolls. Its Bytes count from there.
	Mark uint32 `json:"mark,omitempty"`
	Full bool   `json:"full,omitempty"`
}

// Recorder is a world's.
type Recorder interface {
	// IsDue reports whether enough waits to be worth a record of its own.
	IsDue() bool
	// Take gives all that waits.
	Take(ends bool) []Stretch
}

// Without gives a copy that lacks a user. Without their name, it goes by its own players.
func (s Stretch) Without(e erasure.Erasure) Stretch {
	var roster wire.Roster
	_ = wire.Protobuf.Unmarshal(s.Players, &roster) // One that is damaged has no name to give.
	e = e.Among(roster.Joined)
	s.Note, s.Players, s.Frames = string(e.Value([]byte(s.Note))), e.Roster(s.Players), e.Frames(s.Frames)
	return s
}
