package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
)

const (
	maxTimers     = 10_000
	maxTimerBytes = 1024
)

// Timers are those that remote rules have set. One stays until its call has been answered, so that no save loses it. A nil one has none.
type Timers struct {
	match *game.Match
	// list is in the order in which they fall due. Here, Ticks is the tick on which they do.
	list   []journal.Timer
	lastID uint32
}

// Timers is nil for rules in Go.
func (r *Remote) Timers() *Timers {
	if r == nil {
		return nil
	}
	return &r.timers
}

// check is for a timer that is to be set after so many others.
func (t *Timers) check(timer journal.Timer, others int) error {
	switch size := len(timer.Name) + len(timer.Data); {
	case len(t.list)+others >= maxTimers:
		return fmt.Errorf("the match has %d timers, which is the limit", maxTimers)
	case size > maxTimerBytes:
		return fmt.Errorf("the timer %.40q has %d bytes; at most %d fit", timer.Name, size, maxTimerBytes)
	case timer.ID <= t.lastID:
		return fmt.Errorf("the timer's id %d has been used", timer.ID)
	}
	return nil
}

func (t *Timers) set(timer journal.Timer) {
	timer.Ticks += t.match.Tick
	i, _ := slices.BinarySearchFunc(t.list, timer, func(a, b journal.Timer) int {
		return cmp.Or(cmp.Compare(a.Ticks, b.Ticks), cmp.Compare(a.ID, b.ID))
	})
	t.list, t.lastID = slices.Insert(t.list, i, timer), max(t.lastID, timer.ID)
}

func (t *Timers) due() []journal.Timer {
	count := 0
	for count < len(t.list) && t.list[count].Ticks <= t.match.Tick {
		count++
	}
	return t.list[:count]
}

func (t *Timers) index(id uint32) int {
	if id == 0 {
		return -1
	}
	return slices.IndexFunc(t.list, func(timer journal.Timer) bool { return timer.ID == id })
}

func (t *Timers) has(id uint32) bool { return t.index(id) >= 0 }

func (t *Timers) cancel(id uint32) {
	if i := t.index(id); i >= 0 {
		t.list = slices.Delete(t.list, i, i+1)
	}
}

// Save gives each with the ticks that it has left, and the last id that was given.
func (t *Timers) Save() (saved []journal.Timer, lastID uint32) {
	if t == nil {
		return nil, 0
	}
	for _, timer := range t.list {
		timer.Ticks -= min(timer.Ticks, t.match.Tick)
		saved = append(saved, timer)
	}
	return saved, t.lastID
}

// Load takes them back.
func (t *Timers) Load(saved []journal.Timer, lastID uint32) {
	if t != nil {
		t.lastID = lastID
		for _, timer := range saved {
			t.set(timer)
		}
	}
}
