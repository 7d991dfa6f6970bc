package world

import (
	"iter"

	"github.com/douki/douki/aoi"
)

// maxSpareAreas is how many emptied areas wait to be used again; the rest are garbage.
const maxSpareAreas = 1024

// area is an occupied cell as viewers know it. The grid says where things are now; the areas say
// where they were last shown.
type area struct {
	cell aoi.Cell
	news
	around    [9]*area  // By rows, with itself in the middle; nil where nobody is.
	residents []*entity // By place, with nil in the vacant ones.
	vacancies []uint32
}

// atlas is all the areas, each linked to its neighbours.
type atlas struct {
	areas map[aoi.Cell]*area
	spare []*area
}

func (m *atlas) areaAt(cell aoi.Cell) *area {
	a := m.areas[cell]
	if a != nil {
		return a
	}
	if last := len(m.spare) - 1; last >= 0 {
		a, m.spare = m.spare[last], m.spare[:last]
	} else {
		a = &area{}
	}
	a.cell, m.areas[cell] = cell, a
	for side, neighbour := range m.neighbours(cell) {
		a.around[side], neighbour.around[opposite(side)] = neighbour, a
	}
	return a
}

// dropIfEmpty ignores an area that it has dropped already.
func (m *atlas) dropIfEmpty(a *area) {
	if len(a.residents) == 0 || len(a.vacancies) < len(a.residents) {
		return
	}
	delete(m.areas, a.cell)
	for side, neighbour := range a.around {
		if neighbour != nil {
			neighbour.around[opposite(side)] = nil
		}
	}
	*a = area{residents: a.residents[:0], vacancies: a.vacancies[:0]}
	if len(m.spare) < maxSpareAreas {
		m.spare = append(m.spare, a)
	}
}

// neighbours yields the areas seen from a cell, each with its index in area.around.
func (m *atlas) neighbours(centre aoi.Cell) iter.Seq2[int, *area] {
	return func(yield func(int, *area) bool) {
		for side := range 9 {
			// At the edge of the plane the sum wraps around, to a cell that is not seen.
			cell := aoi.Cell{X: centre.X + int32(side%3-1), Y: centre.Y + int32(side/3-1)}
			if a := m.areas[cell]; a != nil && centre.Sees(cell) && !yield(side, a) {
				return
			}
		}
	}
}

func opposite(side int) int { return 8 - side }

// eachWithin visits the residents of the areas up to so many cells from one.
func (m *atlas) eachWithin(centre *area, cells int64, visit func(*entity)) {
	visitArea := func(a *area) {
		for i := 0; a != nil && i < len(a.residents); i++ {
			if e := a.residents[i]; e != nil {
				visit(e)
			}
		}
	}
	if cells == 1 {
		for _, a := range &centre.around {
			visitArea(a)
		}
		return
	}
	for y := int64(centre.cell.Y) - cells; y <= int64(centre.cell.Y)+cells; y++ {
		for x := int64(centre.cell.X) - cells; x <= int64(centre.cell.X)+cells; x++ {
			visitArea(m.areas[aoi.Cell{X: int32(x), Y: int32(y)}]) // One that wraps around the plane is out of the lens's reach.
		}
	}
}

// admit gives a new resident its handle, which is its short name on the wire. No two of any nine
// cells in a square agree in both x mod 3 and y mod 3, so a handle is unique in every view, and yet
// the same for all viewers.
func (a *area) admit(e *entity) (handle uint32) {
	place := uint32(len(a.residents))
	if last := len(a.vacancies) - 1; last >= 0 {
		place, a.vacancies = a.vacancies[last], a.vacancies[:last]
		a.residents[place] = e
	} else {
		a.residents = append(a.residents, e)
	}
	mod3 := func(n int32) uint32 { return uint32(n%3+3) % 3 }
	return firstHandle + 9*place + 3*mod3(a.cell.Y) + mod3(a.cell.X)
}

func (a *area) evict(handle uint32) {
	place := (handle - firstHandle) / 9
	a.residents[place], a.vacancies = nil, append(a.vacancies, place)
}

// sees is false if either area is nil.
func (a *area) sees(other *area) bool {
	return a != nil && other != nil && a.cell.Sees(other.cell)
}
