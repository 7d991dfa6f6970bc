package world

import (
	"bytes"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/schema"
)

// views works out, tick by tick, what each player is told.
type views struct {
	atlas
	tick     uint32
	cellSize int64
	threeD   bool
	schema   *schema.Schema // Nil if state is plain bytes.
	// These are the last change to the match's state, or nil if it has none, and that state for a first view.
	match        *change
	firstMatch   change
	matchChanged bool

	// All that follows lasts for one tick.
	touched   []*area // Those with news.
	vacated   []*area // Those that may be empty.
	records   arena[record]
	crossings arena[crossing]
	audiences arena[audience]
	viewers   arena[viewer]
	pieces    []byte
	message   message
	owners    change // To the entity of the one viewer of that message.
}

// news is what one tick brings to an area. What neighbours read comes first, in one cache line.
type news struct {
	touched              bool
	encoded              [2][sections]bool
	changes              list[record] // To those who were here before the tick and still are.
	arrivals, departures list[crossing]
	jumps                list[crossing] // That ended here, whether or not they began here.
	audiences            list[audience]
	pieces               [2][sections]piece // The changes, where encoded: with whole states, and with deltas.
}

// crossing is an entity's going from one area to another. Nil is outside the world.
type crossing struct {
	record
	from, to *area
	restated bool
}

// update notes, in the areas concerned, how an entity differs from when it was last shown.
func (v *views) update(e *entity, cell aoi.Cell, inWorld bool) {
	from := e.shown.area
	step := aoi.Point{X: e.At.X - e.shown.at.X, Y: e.At.Y - e.shown.at.Y}
	move := record{entity: e, kind: recordMoved, handle: e.shown.handle, step: step, turn: e.pose.minus(e.shown.pose)}
	restated := !bytes.Equal(e.State, e.shown.state)
	moved := step != aoi.Point{} || move.turn != Pose{}
	jumped := moved && (e.teleported || !e.At.Within(e.shown.at, v.cellSize))
	if restated && v.schema != nil {
		e.shown.change = e.shown.change.reuse(v.schema.Kind(e.Kind), e.shown.state, e.State)
	}
	e.shown.at, e.shown.pose, e.shown.state, e.teleported = e.At, e.pose, e.State, false

	if from == nil || !inWorld || cell != from.cell {
		c := crossing{record: move.as(recordCrossed), from: from, restated: restated}
		if inWorld {
			c.to = v.areaAt(cell)
		}
		v.cross(c)
	} else {
		if moved {
			v.records.push(&v.newsOf(from).changes, move)
		}
		if restated {
			v.records.push(&v.newsOf(from).changes, move.as(recordChanged))
		}
	}
	if to := e.shown.area; jumped && from != nil && to != nil {
		e.shown.jumpedAt = v.tick
		v.crossings.push(&v.newsOf(to).jumps, crossing{record: move, from: from, to: to})
	}
}

func (v *views) cross(c crossing) {
	e := c.entity
	if c.to != nil {
		e.shown.handle, e.shown.since = c.to.admit(e), v.tick
		v.crossings.push(&v.newsOf(c.to).arrivals, c)
	}
	if e.shown.area = c.to; c.from != nil {
		c.from.evict(c.handle)
		v.crossings.push(&v.newsOf(c.from).departures, c)
		v.vacated = append(v.vacated, c.from)
	}
}

func (v *views) newsOf(a *area) *news {
	if !a.touched {
		a.touched = true
		v.touched = append(v.touched, a)
	}
	return &a.news
}

// forget drops this tick's news, and the areas that it emptied.
func (v *views) forget() {
	for _, a := range v.touched {
		a.news = news{}
	}
	for _, a := range v.vacated {
		v.dropIfEmpty(a)
	}
	v.touched, v.vacated, v.pieces = emptied(v.touched), emptied(v.vacated), v.pieces[:0]
	v.records.reset()
	v.crossings.reset()
	v.audiences.reset()
	v.viewers.reset()
}
