// Package prefetch asks the processor for memory that is about to be used. A player's state has left the cache by
// their next datagram, and fetching that of many players at once takes little longer than fetching one's.
package prefetch

import (
	"reflect"
	"unsafe"
)

// A Span is some memory. It keeps nothing alive, and a stale one does no harm.
type Span struct{ address, size uintptr }

// Behind is what a pointer in an interface points to, or nothing.
func Behind(value any) Span {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Pointer {
		return Span{}
	}
	return Span{v.Pointer(), v.Type().Elem().Size()}
}

// Fetch does not wait.
func (s Span) Fetch() { lines(s.address, s.address+s.size) }

// Value fetches what p points to.
func Value[T any](p *T) { Span{uintptr(unsafe.Pointer(p)), unsafe.Sizeof(*p)}.Fetch() }

// Until fetches the start of a struct, up to one of its fields.
func Until[T, F any](p *T, field *F) {
	lines(uintptr(unsafe.Pointer(p)), uintptr(unsafe.Pointer(field)))
}

// Line fetches the line of the cache in which something begins.
func Line[T any](p *T) { lines(uintptr(unsafe.Pointer(p)), 0) }
