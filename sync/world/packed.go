package world

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// The fields of wire.World that are written here. docs/protocol.md describes the packed ones.
const (
	fieldTick          = 1
	fieldSeq           = 6
	fieldSeqTick       = 7
	fieldPacked        = 8
	fieldJumped        = 9
	fieldEvents        = 10
	fieldVerdicts      = 11
	fieldVerdictPlaces = 12
	fieldPrivateState  = 13
	fieldSpeed         = 14
	fieldFollowing     = 15
	fieldWaits         = 16
	fieldPoses         = 17
	fieldMatchState    = 18
	fieldDeltas        = 19
	fieldMore          = 20
	fieldRadius        = 30
	fieldDashTicks     = 31
	fieldDashX         = 32
	fieldDashY         = 33
	fieldOpened        = 34
	fieldClosed        = 35

	// maxHeaderBytes is a tag and a 32-bit varint for each of tick, seq, seq_tick and packed.
	maxHeaderBytes = 4 * (1 + binary.MaxVarintLen32)
)

func (m *message) protobuf() []byte {
	if len(m.packedBody) == 0 {
		m.packedBody = m.appendSection(m.packedBody, sectionPacked)
		m.packedBytes = len(m.packedBody)
		m.packedBody = appendList(appendList(m.packedBody, fieldJumped, m.jumped), fieldWaits, m.waits)
		if m.views.threeD {
			m.scratch = m.appendSection(m.scratch[:0], sectionPoses)
			m.packedBody = appendBytes(m.packedBody, fieldPoses, m.scratch)
		}
		if m.match != nil {
			m.packedBody = appendBytes(m.packedBody, fieldMatchState, m.match.bytes(m.deltas))
		}
		if m.first && m.deltas {
			m.packedBody = appendField(m.packedBody, fieldDeltas, 1)
		}
		if m.more {
			m.packedBody = appendField(m.packedBody, fieldMore, 1)
		}
	}
	m.scratch = m.post.appendProtobuf(m.scratch[:0], m.deltas)
	var room [maxHeaderBytes]byte
	header := appendField(room[:0], fieldTick, m.views.tick)
	header = appendField(header, fieldSeq, m.seq)
	header = appendField(header, fieldSeqTick, m.seqTick)
	header = protowire.AppendTag(header, fieldPacked, protowire.BytesType)
	header = binary.AppendUvarint(header, uint64(m.packedBytes))
	out := append(make([]byte, 0, len(header)+len(m.packedBody)+len(m.scratch)), header...)
	return append(append(out, m.packedBody...), m.scratch...)
}

func (r *record) appendPacked(out []byte, deltas bool) []byte {
	e, kind := r.entity, uint32(r.kind)
	switch r.kind {
	case recordLeft:
		return appendNumbers(out, kind, r.handle)
	case recordEntered:
		out = appendNumbers(out, kind, r.handle, uint32(e.ID), e.Kind, uint32(e.Slot))
		return protowire.AppendBytes(appendPair(out, e.At), e.State)
	case recordCrossed:
		return appendPair(appendNumbers(out, kind, r.handle, e.shown.handle), r.step)
	case recordChanged:
		return protowire.AppendBytes(appendNumbers(out, kind, r.handle), r.state(deltas))
	default:
		return appendPair(appendNumbers(out, r.handle), r.step)
	}
}

// appendPose adds a pair for each record that has a position.
func (r *record) appendPose(out []byte) []byte {
	switch r.kind {
	case recordEntered:
		return appendPair(out, aoi.Point{X: r.entity.pose.Z, Y: int32(int16(r.entity.pose.Yaw))})
	case recordCrossed, recordMoved:
		return appendPair(out, aoi.Point{X: r.turn.Z, Y: int32(int16(r.turn.Yaw))})
	}
	return out
}

func (p *post) appendProtobuf(out []byte, deltas bool) []byte {
	if p == nil {
		return out
	}
	for _, n := range p.notices {
		field := protowire.Number(fieldEvents)
		if n.op == wire.OpVerdict {
			field = fieldVerdicts
		}
		out = appendBytes(out, field, n.Encode(wire.Protobuf))
	}
	out = appendList(out, fieldVerdictPlaces, p.verdictPlaces())
	if p.privateState != nil {
		out = appendBytes(out, fieldPrivateState, p.private(deltas))
	}
	if p.speed != nil {
		out = appendNumbers(protowire.AppendTag(out, fieldSpeed, protowire.VarintType), uint32(*p.speed))
	}
	if p.following != nil {
		out = appendNumbers(protowire.AppendTag(out, fieldFollowing, protowire.VarintType), uint32(*p.following))
	}
	if p.radius != nil {
		out = appendNumbers(protowire.AppendTag(out, fieldRadius, protowire.VarintType), uint32(*p.radius))
	}
	if d := p.dash; d != nil {
		out = appendNumbers(protowire.AppendTag(out, fieldDashTicks, protowire.VarintType), uint32(d.ticks))
		out = appendNumbers(protowire.AppendTag(out, fieldDashX, protowire.VarintType), uint32(protowire.EncodeZigZag(int64(d.way.X))))
		out = appendNumbers(protowire.AppendTag(out, fieldDashY, protowire.VarintType), uint32(protowire.EncodeZigZag(int64(d.way.Y))))
	}
	return appendList(appendList(out, fieldOpened, p.opened), fieldClosed, p.closed)
}

func appendBytes(out []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, field, protowire.BytesType), data)
}

// appendList writes an ordinary field, which a reader that does not know it can skip, as it could not a record.
func appendList(out []byte, field protowire.Number, ids []uint32) []byte {
	if len(ids) == 0 {
		return out
	}
	size := 0
	for _, id := range ids {
		size += protowire.SizeVarint(uint64(id))
	}
	out = binary.AppendUvarint(protowire.AppendTag(out, field, protowire.BytesType), uint64(size))
	return appendNumbers(out, ids...)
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
func appendPair(out []byte, p aoi.Point) []byte {
	return binary.AppendUvarint(out, spread(p.X)|spread(p.Y)<<1)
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
