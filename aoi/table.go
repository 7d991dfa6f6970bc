package aoi

import "math/bits"

const minBuckets = 16

// table finds the entities of a cell. They are chained through their own fields into buckets
// that several cells may share, so an empty cell takes no room and entering one allocates nothing.
type table[T any] struct {
	buckets []*Entity[T] // A power of two of them.
}

// fit keeps between one and eight buckets for each entity.
func (t *table[T]) fit(entities []*Entity[T]) {
	want := max(len(entities), minBuckets)
	if want <= len(t.buckets) && len(t.buckets) <= 8*want {
		return
	}
	t.buckets = make([]*Entity[T], 1<<bits.Len(uint(want)))
	for _, e := range entities {
		t.link(e)
	}
}

// bucket scatters the rows, but keeps the cells of one row side by side for the processor's cache.
func (t *table[T]) bucket(c Cell) **Entity[T] {
	const goldenRatio = 0x9e3779b97f4a7c15
	row, _ := bits.Mul64(uint64(c.Y)*goldenRatio, uint64(len(t.buckets)))
	return &t.buckets[(row+uint64(c.X))&uint64(len(t.buckets)-1)]
}

func (t *table[T]) link(e *Entity[T]) {
	head := t.bucket(e.cell)
	e.previous, e.next = nil, *head
	if e.next != nil {
		e.next.previous = e
	}
	*head = e
}

func (t *table[T]) unlink(e *Entity[T]) {
	if e.previous != nil {
		e.previous.next = e.next
	} else {
		*t.bucket(e.cell) = e.next
	}
	if e.next != nil {
		e.next.previous = e.previous
	}
	e.previous, e.next = nil, nil
}

// scan yields the entities of a block of cells, until yield returns false.
func (t *table[T]) scan(columns, rows span, yield func(*Entity[T]) bool) {
	for y := rows.first; y <= rows.last; y++ {
		for x := columns.first; x <= columns.last; x++ {
			cell := Cell{int32(x), int32(y)}
			for e := *t.bucket(cell); e != nil; e = e.next {
				if e.cell == cell && !yield(e) {
					return
				}
			}
		}
	}
}
