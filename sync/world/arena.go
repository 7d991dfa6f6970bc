package world

import "iter"

// arena holds many short lists in one array, for the length of a tick. With a slice for each
// list, a large world spends its tick waiting for the processor's cache.
type arena[T any] struct {
	links []link[T]
}

// list is one list in an arena, newest first. The zero value is empty.
type list[T any] struct {
	head int32 // One more than an index.
}

type link[T any] struct {
	item T
	rest list[T]
}

func (l list[T]) empty() bool { return l.head == 0 }

// push returns the item in its place, which is valid until the next push.
func (a *arena[T]) push(l *list[T], item T) *T {
	a.links = append(a.links, link[T]{item, *l})
	l.head = int32(len(a.links))
	return &a.links[l.head-1].item
}

func (a *arena[T]) all(l list[T]) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for !l.empty() && yield(&a.links[l.head-1].item) {
			l = a.links[l.head-1].rest
		}
	}
}

// reset voids every list.
func (a *arena[T]) reset() { a.links = emptied(a.links) }
