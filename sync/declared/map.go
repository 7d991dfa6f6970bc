package declared

import (
	"cmp"
	"iter"
	"slices"
)

// Map is a declared map. It is always walked in the order of its keys, so that a game which walks one stays
// deterministic. The zero value is empty. Like a slice, a copy shares its contents.
type Map[K cmp.Ordered, V any] struct {
	keys   []K
	values []*V
}

// Len is the number of keys.
func (m *Map[K, V]) Len() int { return len(m.keys) }

// Get gives a copy of a key's value, or the zero value.
func (m *Map[K, V]) Get(key K) (value V) {
	if found := m.Find(key); found != nil {
		value = *found
	}
	return value
}

// Find gives a key's value, to be changed in place, or nil.
func (m *Map[K, V]) Find(key K) *V {
	if i, found := slices.BinarySearch(m.keys, key); found {
		return m.values[i]
	}
	return nil
}

// At is Find, but first adds a key that is missing, with the zero value.
func (m *Map[K, V]) At(key K) *V {
	i, found := slices.BinarySearch(m.keys, key)
	if !found {
		m.keys, m.values = slices.Insert(m.keys, i, key), slices.Insert(m.values, i, new(V))
	}
	return m.values[i]
}

// Set adds a key, or replaces its value.
func (m *Map[K, V]) Set(key K, value V) { *m.At(key) = value }

// Delete removes a key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	if i, found := slices.BinarySearch(m.keys, key); found {
		m.keys, m.values = slices.Delete(m.keys, i, i+1), slices.Delete(m.values, i, i+1)
	}
}

// All yields each key, and its value to be changed in place. The map may change on the way: each step goes to the
// least key above the last.
func (m *Map[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for i := 0; i < len(m.keys); {
			key := m.keys[i]
			if !yield(key, m.values[i]) {
				return
			}
			i = m.above(key, i)
		}
	}
}

// above gives the index of the least key above one that was lately at i.
func (m *Map[K, V]) above(key K, i int) int {
	if i < len(m.keys) && m.keys[i] == key {
		return i + 1
	}
	i, found := slices.BinarySearch(m.keys, key)
	if found {
		i++
	}
	return i
}
