package rules

import "sync/atomic"

// Trace tells any goroutine which of a game's methods is running, so that a slow one can be named.
type Trace struct{ current atomic.Int32 }

type method int32

const (
	inNone method = iota
	inStart
	inJoined
	inLeft
	inTick
	inCheckOp
	inAllowMove
	inAllowHit
	inAllowEvent
	inHit
	inSight
	inAllowShot
	inAllowState
	inAllowPose
	inCommand
	inAnswer
	inPosted
	inStopped
	inSave
)

var methodNames = [...]string{
	inNone: "", inStart: "Start", inJoined: "Joined", inLeft: "Left", inTick: "Tick", inCheckOp: "CheckOp",
	inAllowMove: "AllowMove", inAllowHit: "AllowHit", inAllowEvent: "AllowEvent", inHit: "Hit", inSight: "Sight",
	inAllowShot: "AllowShot", inAllowState: "AllowState", inAllowPose: "AllowPose", inCommand: "Command",
	inAnswer: "Go", inPosted: "Posted", inStopped: "Stopped", inSave: "Save",
}

// Method is the name of the innermost method that is running, or "".
func (t *Trace) Method() string { return methodNames[t.current.Load()] }

func (t *Trace) enter(m method) (outer method) { return method(t.current.Swap(int32(m))) }
func (t *Trace) leave(outer method)            { t.current.Store(int32(outer)) }
