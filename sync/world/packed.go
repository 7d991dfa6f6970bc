package world

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of wire.World that the packed form uses. docs/world-format.md describes it.
const (
	fieldTick    = 1
	fieldSeq     = 6
	fieldSeqTick = 7
	fieldPacked  = 8

	// maxHeaderBytes is a tag and a 32-bit varint for each of the four.
	maxHeaderBytes = 4 * (1 + binary.MaxVarintLen32)
)

func (m *message) protobuf() []byte {
	size := 0
	for _, p := range m.pieces {
		size += len(p.pack())
	}
	var room [maxHeaderBytes]byte
	header := appendField(room[:0], fieldTick, m.tick)
	header = appendField(header, fieldSeq, m.seq)
	header = appendField(header, fieldSeqTick, m.seqTick)
	header = protowire.AppendTag(header, fieldPacked, protowire.BytesType)
	header = binary.AppendUvarint(header, uint64(size))

	out := append(make([]byte, 0, len(header)+size), header...)
	for _, p := range m.pieces {
		out = append(out, p.packed...)
	}
	return out
}

func (p *piece) pack() []byte {
	if len(p.packed) == 0 {
		for _, r := range p.records {
			p.packed = r.appendPacked(p.packed)
		}
	}
	return p.packed
}

func (r record) appendPacked(out []byte) []byte {
	e, kind := r.entity, uint32(r.kind)
	dx, dy := e.is.at.X-e.was.at.X, e.is.at.Y-e.was.at.Y
	switch r.kind {
	case recordLeft:
		return appendNumbers(out, kind, e.was.handle)
	case recordEntered:
		out = appendNumbers(out, kind, e.is.handle, uint32(e.ID), e.Kind, uint32(e.Slot))
		return protowire.AppendBytes(appendPair(out, e.is.at.X, e.is.at.Y), e.shownState)
	case recordCrossed:
		return appendPair(appendNumbers(out, kind, e.was.handle, e.is.handle), dx, dy)
	case recordChanged:
		return protowire.AppendBytes(appendNumbers(out, kind, e.was.handle), e.shownState)
	default:
		return appendPair(appendNumbers(out, e.was.handle), dx, dy)
	}
}

func appendField(out []byte, field protowire.Number, value uint32) []byte {
	if value == 0 {
		return out
	}
	return appendNumbers(out, uint32(protowire.EncodeTag(field, protowire.VarintType)), value)
}

func appendNumbers(out []byte, numbers ...uint32) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

// appendPair interleaves two numbers in one varint, so that a step under 512 takes three bytes
// where two varints would take four.
func appendPair(out []byte, x, y int32) []byte {
	return binary.AppendUvarint(out, spread(x)|spread(y)<<1)
}

// spread zigzags a number and moves each bit i to place 2i.
func spread(n int32) uint64 {
	v := protowire.EncodeZigZag(int64(n))
	v = (v | v<<16) & 0x0000ffff0000ffff
	v = (v | v<<8) & 0x00ff00ff00ff00ff
	v = (v | v<<4) & 0x0f0f0f0f0f0f0f0f
	v = (v | v<<2) & 0x3333333333333333
	return (v | v<<1) & 0x5555555555555555
}
