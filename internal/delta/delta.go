// Package delta applies a change to an encoded message. It needs no schema, so neither does a client.
// docs/state-format.md has the format, and package schema writes it.
package delta

import (
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
)

// The steps that take the place of a wire type in a tag. A tag with a real wire type sets its field.
const (
	Clear  protowire.Type = 3
	Patch  protowire.Type = 4
	Splice protowire.Type = 6
	Edit   protowire.Type = 7
)

const maxDepth = 32

// ErrMalformed is the one error of Apply.
var ErrMalformed = errors.New("the delta does not fit the state")

// Apply gives a new message. The old one must have its fields in order.
func Apply(old, delta []byte) ([]byte, error) {
	return apply(make([]byte, 0, len(old)+len(delta)), old, delta, 1)
}

func apply(out, old, delta []byte, depth int) (_ []byte, err error) {
	var (
		steps = reader{rest: delta}
		field protowire.Number
		own   []byte // The field's old records that no step has passed.
	)
	for len(steps.rest) > 0 {
		set := protoscan.First(steps.rest)
		tag, tagBytes := protowire.ConsumeVarint(steps.rest)
		next, step := protowire.DecodeTag(steps.number())
		if next < max(field, 1) || next > protowire.MaxValidNumber || tagBytes != protowire.SizeVarint(tag) {
			return nil, ErrMalformed
		}
		if next > field {
			var before []byte
			out = append(out, own...)
			before, own, old = protoscan.Cut(old, next)
			out, field = append(out, before...), next
		}
		switch step {
		case Clear:
			own = nil
		case Patch:
			out = append(out, steps.records(&own, steps.number())...)
			inner, start := protoscan.First(steps.records(&own, 1)), 0
			if inner.Type != protowire.BytesType || depth == maxDepth {
				return nil, ErrMalformed
			}
			out, start = protoscan.Open(out, field)
			if out, err = apply(out, inner.Value, steps.bytes(), depth+1); err != nil {
				return nil, err
			}
			out = protoscan.Close(out, start)
		case Splice:
			out = append(out, steps.records(&own, steps.number())...)
			steps.records(&own, steps.number())
			added := steps.bytes()
			before, _, after := protoscan.Cut(added, field)
			out, steps.failed = append(out, added...), steps.failed || len(before)+len(after) > 0
		case Edit:
			inner, start := protoscan.First(steps.records(&own, 1)), 0
			out, start = protoscan.Open(out, field)
			edits, value := reader{rest: steps.bytes()}, reader{rest: inner.Value}
			for len(edits.rest) > 0 {
				out = append(out, value.take(edits.number())...)
				value.take(edits.number())
				out = append(out, edits.bytes()...)
			}
			out = protoscan.Close(append(out, value.rest...), start)
			steps.failed = steps.failed || edits.failed || value.failed || inner.Type != protowire.BytesType
		default:
			steps.take(uint64(max(len(set.Whole)-tagBytes, 0)))
			out, own, steps.failed = append(out, set.Whole...), nil, set.Number == 0
		}
		if steps.failed {
			return nil, ErrMalformed
		}
	}
	return append(append(out, own...), old...), nil
}

// reader gives zeros once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) take(count uint64) (taken []byte) {
	if count > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken, r.rest = r.rest[:count], r.rest[count:]
	return taken
}

func (r *reader) bytes() []byte { return r.take(r.number()) }

// records takes so many from the start of a list, and fails if it has fewer.
func (r *reader) records(list *[]byte, count uint64) (taken []byte) {
	end := 0
	for ; count > 0; count-- {
		size := len(protoscan.First((*list)[end:]).Whole)
		if size == 0 {
			r.fail()
			return nil
		}
		end += size
	}
	taken, *list = (*list)[:end], (*list)[end:]
	return taken
}

// Overlay gives a message with each field of over in the place of its own. That is how an owner's private state joins the public one.
func Overlay(message, over []byte) []byte {
	out := make([]byte, 0, len(message)+len(over))
	for r := range protoscan.Records(over) {
		before, _, after := protoscan.Cut(message, r.Number)
		out, message = append(append(out, before...), r.Whole...), after
	}
	return append(out, message...)
}
