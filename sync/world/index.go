package world

import "github.com/douki/douki/wire"

// index finds a slot's player or an id's entity, which every message and nearly every call of the rules needs.
// Both rise without limit, so they are kept in a map. But in a large world the map's lookup misses the
// processor's cache, so a table stands in front of it, in which neighbouring numbers lie side by side.
type index[K ~uint32, V any] struct {
	all    map[K]*V
	recent []indexed[K, V] // By the key's low bits. Its length is a power of two.
}

type indexed[K, V any] struct {
	key   K
	value *V
}

type entityIndex = index[wire.EntityID, entity]

func newIndex[K ~uint32, V any]() *index[K, V] {
	return &index[K, V]{all: map[K]*V{}, recent: make([]indexed[K, V], 1)}
}

// find gives nil for a key that it lacks.
func (x *index[K, V]) find(key K) *V {
	recent := x.placeOf(key)
	if recent.key != key {
		*recent = indexed[K, V]{key, x.all[key]}
	}
	return recent.value
}

// add takes any key but 0.
func (x *index[K, V]) add(key K, value *V) {
	if x.all[key] = value; 2*len(x.all) > len(x.recent) { // Entities other than players have every second id.
		x.recent = make([]indexed[K, V], 2*len(x.recent))
	}
	*x.placeOf(key) = indexed[K, V]{key, value}
}

func (x *index[K, V]) remove(key K) {
	delete(x.all, key)
	*x.placeOf(key) = indexed[K, V]{key: key}
}

func (x *index[K, V]) placeOf(key K) *indexed[K, V] {
	return &x.recent[uint(key)&uint(len(x.recent)-1)]
}
