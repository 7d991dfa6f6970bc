package world

import (
	"bytes"
	"iter"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// maxSpareAreas is how many emptied areas wait to be used again; the rest are garbage.
const maxSpareAreas = 1024

// area is an occupied cell as viewers know it. The grid says where things are now; the areas say
// where they were shown, and so what a tick has to tell.
type area struct {
	// What happened in this tick.
	changes              piece // To those who were here before it and still are.
	arrivals, departures []*entity
	audiences            []audience
	touched              bool

	cell      aoi.Cell
	around    [9]*area  // By rows, with itself in the middle; nil where nobody is.
	residents []*entity // By place, with nil in the vacant ones.
	vacancies []uint32
}

// views is all the areas.
type views struct {
	areas   map[aoi.Cell]*area
	touched []*area // Those with something to forget after this tick.
	watched []*area // Those with audiences.
	spare   []*area
	message message
}

// update works out how this tick shows an entity, and notes the difference in its areas.
func (v *views) update(e *entity) {
	e.is.at = e.At
	e.restated = !bytes.Equal(e.State, e.shownState)
	e.shownState = e.State
	if home := e.was.area; home != nil {
		v.touch(home)
		if e.inWorld() && e.spot.Cell() == home.cell {
			home.changes.addDifferences(e)
			return
		}
		home.evict(e)
	}
	if e.inWorld() {
		v.touch(v.areaAt(e.spot.Cell())).admit(e)
	}
}

// settle makes what this tick has shown the starting point of the next.
func (v *views) settle(updated []*entity) {
	for _, e := range updated {
		e.was, e.dirty = e.is, false
	}
	for _, a := range v.touched {
		a.changes.reset()
		a.arrivals, a.departures, a.touched = emptied(a.arrivals), emptied(a.departures), false
		if len(a.vacancies) == len(a.residents) {
			v.drop(a)
		}
	}
	v.touched = emptied(v.touched)
}

func (v *views) touch(a *area) *area {
	if !a.touched {
		a.touched = true
		v.touched = append(v.touched, a)
	}
	return a
}

func (v *views) areaAt(cell aoi.Cell) *area {
	a := v.areas[cell]
	if a != nil {
		return a
	}
	if last := len(v.spare) - 1; last >= 0 {
		a, v.spare = v.spare[last], v.spare[:last]
	} else {
		a = &area{}
	}
	a.cell, v.areas[cell] = cell, a
	for side, neighbour := range v.neighbours(cell) {
		a.around[side], neighbour.around[opposite(side)] = neighbour, a
	}
	return a
}

func (v *views) drop(a *area) {
	delete(v.areas, a.cell)
	for side, neighbour := range a.around {
		if neighbour != nil {
			neighbour.around[opposite(side)] = nil
		}
	}
	a.around, a.residents, a.vacancies = [9]*area{}, a.residents[:0], a.vacancies[:0]
	if len(v.spare) < maxSpareAreas {
		v.spare = append(v.spare, a)
	}
}

// neighbours yields the areas seen from a cell, each with its index in area.around.
func (v *views) neighbours(centre aoi.Cell) iter.Seq2[int, *area] {
	return func(yield func(int, *area) bool) {
		for side := range 9 {
			// At the edge of the plane the sum wraps around, to a cell that is not seen.
			cell := aoi.Cell{X: centre.X + int32(side%3-1), Y: centre.Y + int32(side/3-1)}
			if a := v.areas[cell]; a != nil && centre.Sees(cell) && !yield(side, a) {
				return
			}
		}
	}
}

func opposite(side int) int { return 8 - side }

// appendViewers adds the players who see a cell.
func (v *views) appendViewers(slots []wire.Slot, cell aoi.Cell) []wire.Slot {
	for _, a := range v.neighbours(cell) {
		for _, e := range a.residents {
			if e != nil && e.Slot != 0 {
				slots = append(slots, e.Slot)
			}
		}
	}
	return slots
}

func (a *area) admit(e *entity) {
	place := uint32(len(a.residents))
	if last := len(a.vacancies) - 1; last >= 0 {
		place, a.vacancies = a.vacancies[last], a.vacancies[:last]
		a.residents[place] = e
	} else {
		a.residents = append(a.residents, e)
	}
	e.is.area, e.is.handle = a, handleOf(a.cell, place)
	a.arrivals = append(a.arrivals, e)
}

func (a *area) evict(e *entity) {
	place := placeOf(e.was.handle)
	a.residents[place], a.vacancies = nil, append(a.vacancies, place)
	e.is.area = nil
	a.departures = append(a.departures, e)
}

// handleOf gives a resident its short name on the wire. No two of any nine cells in a square agree
// in both x mod 3 and y mod 3, so a handle is unique in every view, yet the same for all viewers.
func handleOf(cell aoi.Cell, place uint32) uint32 {
	mod3 := func(n int32) uint32 { return uint32(n%3+3) % 3 }
	return firstHandle + 9*place + 3*mod3(cell.Y) + mod3(cell.X)
}

func placeOf(handle uint32) uint32 { return (handle - firstHandle) / 9 }
