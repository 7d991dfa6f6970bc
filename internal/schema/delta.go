package schema

import (
	"bytes"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/protoscan"
)

const (
	// reach is how many added and removed items the search for a list's changes can see past.
	reach = 48
	// Bytes agree by chance, and an edit costs three. So fewer than this many in a row are not worth keeping.
	minRunBytes = 6
	// A field this short is sent whole, since no step within it would be shorter.
	shortBytes = 6
)

// AppendDelta adds the steps that turn one view of a state into another. It adds nothing if they are equal.
func (m *Message) AppendDelta(out, old, now []byte) []byte {
	for f, pair := range m.Changes(old, now) {
		out = f.appendChange(out, pair[0], pair[1])
	}
	return out
}

// Changes yields each field that differs between two states, with its records in each.
func (m *Message) Changes(old, now []byte) func(func(*Field, [2][]byte) bool) {
	return func(yield func(*Field, [2][]byte) bool) {
		for _, f := range m.Fields {
			var pair [2][]byte
			_, pair[0], old = protoscan.Cut(old, f.Number)
			_, pair[1], now = protoscan.Cut(now, f.Number)
			if !bytes.Equal(pair[0], pair[1]) && (!yield(f, pair) || bytes.Equal(old, now)) {
				return
			}
		}
	}
}

// appendChange takes the field's records, and chooses the shorter of steps within it and the whole.
func (f *Field) appendChange(out, old, now []byte) []byte {
	if len(now) == 0 {
		return protowire.AppendTag(out, f.Number, delta.Clear)
	}
	start, isList := len(out), f.Repeated && !f.packed
	if len(old) > 0 && len(now) > shortBytes && (f.packed || f.wire == protowire.BytesType) {
		switch {
		case isList:
			out = f.appendListSteps(out, records(old), records(now))
		case f.Message != nil:
			out = f.appendPatch(out, 0, old, now)
		default:
			out = f.appendEdits(out, valueOf(old), valueOf(now))
		}
		if len(out)-start < len(now) {
			return out
		}
		out = out[:start]
	}
	if !isList || len(protoscan.First(now).Whole) == len(now) {
		return append(out, now...)
	}
	if len(old) > 0 {
		out = protowire.AppendTag(out, f.Number, delta.Clear)
	}
	return protowire.AppendBytes(f.appendStep(out, delta.Splice, 0, 0), now)
}

func (f *Field) appendStep(out []byte, step protowire.Type, numbers ...int) []byte {
	return appendNumbers(protowire.AppendTag(out, f.Number, step), numbers...)
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

func (f *Field) appendPatch(out []byte, skip int, old, now []byte) []byte {
	out = append(f.appendStep(out, delta.Patch, skip), 0)
	return protoscan.Close(f.Message.AppendDelta(out, valueOf(old), valueOf(now)), len(out))
}

func (f *Field) appendEdits(out, old, now []byte) []byte {
	out = append(f.appendStep(out, delta.Edit), 0)
	start := len(out)
	for _, h := range hunks(old, now, minRunBytes, func(a, b byte) bool { return a == b }) {
		out = protowire.AppendBytes(appendNumbers(out, h.skip, len(h.old)), h.now)
	}
	return protoscan.Close(out, start)
}

func (f *Field) appendListSteps(out []byte, old, now [][]byte) []byte {
	var changes []hunk[[]byte]
	if f.IsMap {
		changes = f.hunksByKey(old, now)
	} else {
		changes = hunks(old, now, 2, bytes.Equal)
	}
	for _, h := range changes {
		// Items that stand in each other's place are most likely the same item, changed.
		for ; len(h.old) > 0 && len(h.now) > 0; h.old, h.now = h.old[1:], h.now[1:] {
			if bytes.Equal(h.old[0], h.now[0]) {
				h.skip++
				continue
			}
			out, h.skip = f.appendItemChange(out, h.skip, h.old[0], h.now[0]), 0
		}
		if h.skip+len(h.old)+len(h.now) > 0 {
			out = protowire.AppendBytes(f.appendStep(out, delta.Splice, h.skip, len(h.old)), slices.Concat(h.now...))
		}
	}
	return out
}

func (f *Field) appendItemChange(out []byte, skip int, old, now []byte) []byte {
	if start := len(out); f.Message != nil {
		if out = f.appendPatch(out, skip, old, now); len(out)-start <= len(now)+4 {
			return out
		}
		out = out[:start]
	}
	return protowire.AppendBytes(f.appendStep(out, delta.Splice, skip, 1), now)
}

// hunk says that, after so many items that stay, these give way to those.
type hunk[T any] struct {
	skip     int
	old, now []T
}

// hunks finds how a list has changed, in linear time. At each difference it looks for the nearest place from which
// a run of items agrees again.
func hunks[T any](old, now []T, run int, equal func(a, b T) bool) (found []hunk[T]) {
	for len(old) > 0 && len(now) > 0 && equal(old[len(old)-1], now[len(now)-1]) {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	agree := func(i, j int) bool {
		return i+run <= len(old) && j+run <= len(now) && slices.EqualFunc(old[i:i+run], now[j:j+run], equal)
	}
	// next gives the lengths of the hunk at the start of both lists.
	next := func() (int, int) {
		for from := 0; from < min(len(old), len(now)); from += reach / 2 {
			for distance := range reach {
				for i := range distance + 1 {
					if agree(from+i, from+distance-i) {
						return from + i, from + distance - i
					}
				}
			}
		}
		return len(old), len(now)
	}
	for {
		skip := 0
		for skip < min(len(old), len(now)) && equal(old[skip], now[skip]) {
			skip++
		}
		if old, now = old[skip:], now[skip:]; len(old)+len(now) == 0 {
			return found
		}
		i, j := next()
		found, old, now = append(found, hunk[T]{skip, old[:i], now[:j]}), old[i:], now[j:]
	}
}

func (f *Field) hunksByKey(old, now [][]byte) (found []hunk[[]byte]) {
	skip := 0
	for len(old) > 0 && len(now) > 0 {
		h := hunk[[]byte]{skip, old[:1], now[:1]}
		if bytes.Equal(old[0], now[0]) {
			skip, old, now = skip+1, old[1:], now[1:]
			continue
		}
		if order := f.compareKeys(valueOf(old[0]), valueOf(now[0])); order < 0 {
			h.now = nil
		} else if order > 0 {
			h.old = nil
		}
		found, skip, old, now = append(found, h), 0, old[len(h.old):], now[len(h.now):]
	}
	if len(old)+len(now) > 0 {
		found = append(found, hunk[[]byte]{skip, old, now})
	}
	return found
}

func records(list []byte) (each [][]byte) {
	for r := range protoscan.Records(list) {
		each = append(each, r.Whole)
	}
	return each
}

// valueOf gives the value of the first record, or nothing.
func valueOf(record []byte) []byte { return protoscan.First(record).Value }
