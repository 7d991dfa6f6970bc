package datagram

import "sync/atomic"

// An Alarm wakes a match that cannot go on until a message arrives on one of its links. A nil one cannot be Set.
type Alarm struct {
	wake  func()
	state atomic.Int32
}

const (
	alarmQuiet = iota
	alarmRung  // A message has arrived since Reset.
	alarmSet
)

// NewAlarm makes one that runs wake in a goroutine of its own.
func NewAlarm(wake func()) *Alarm { return &Alarm{wake: wake} }

// Reset comes just before the links are drained.
func (a *Alarm) Reset() {
	if a != nil {
		a.state.Store(alarmQuiet)
	}
}

// Set asks for one call of wake, as soon as a message has arrived since Reset.
func (a *Alarm) Set() {
	if a.state.Swap(alarmSet) == alarmRung {
		a.Ring()
	}
}

// Ring says that a message has arrived.
func (a *Alarm) Ring() {
	if a != nil && a.state.Swap(alarmRung) == alarmSet {
		go a.wake()
	}
}
