// Package replay reads and writes replay files: a match's label, Start, turns, frames and End,
// compressed, checksummed and handled as a stream. docs/replays.md specifies the format.
package replay

import (
	"errors"
	"fmt"
	"hash/crc32"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// Why a file cannot be read. The errors that wrap these say where.
var (
	// ErrNotReplay is for a file of some other kind.
	ErrNotReplay = errors.New("not a Douki replay file")
	// ErrVersion is for a format version that this package does not know.
	ErrVersion = errors.New("unknown replay format version")
	// ErrTruncated is for a file that stops before its End. The turns read so far are good.
	ErrTruncated = errors.New("the replay is cut off")
	// ErrDamaged is for a bad checksum, or anything else that a Writer would not have written.
	ErrDamaged = errors.New("the replay is damaged")
)

const (
	magic = "DOUKIRPL"
	// A file has the first version that can hold it: frames came with the second.
	turnsVersion, framesVersion = 1, 2

	// These three bound what reading any file can allocate at one time.
	windowBytes     = 1 << 20
	maxRecordBytes  = 8 << 20
	maxRecordValues = 1 << 18
)

// kind is the first byte of a record.
type kind byte

const (
	labelRecord kind = 'L'
	startRecord kind = 'S'
	turnRecord  kind = 'T'
	frameRecord kind = 'F'
	endRecord   kind = 'E'
)

// checksum is a running CRC-32C. Since it covers all records so far, none can be dropped or moved.
type checksum uint32

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *checksum) add(data []byte) { *c = checksum(crc32.Update(uint32(*c), castagnoli, data)) }

// checkValues refuses a payload that is small but huge once decoded: two bytes can stand for a whole struct.
func checkValues(k kind, payload []byte) error {
	count := 0
	switch k {
	case labelRecord:
	case turnRecord:
		var packed bool
		if count, packed = turncodec.CountValues(payload); packed {
			return errors.New("a turn has packed inputs; a replay holds them unpacked")
		}
	case frameRecord:
		count = countMessages(payload, (*wire.Frame)(nil).ProtoReflect().Descriptor())
	default:
		for range protoscan.Fields(payload) {
			count++
		}
	}
	if count > maxRecordValues {
		return fmt.Errorf("a record holds more than %d values", maxRecordValues)
	}
	return nil
}

// countMessages counts those in a message, at any depth. A number takes only a few times its size once decoded.
func countMessages(data []byte, of protoreflect.MessageDescriptor) (count int) {
	for number, value := range protoscan.Fields(data) {
		if field := of.Fields().ByNumber(number); field != nil && field.Message() != nil {
			count += 1 + countMessages(value.Bytes, field.Message())
		}
	}
	return count
}

func checkSize(size uint64) error {
	if size > maxRecordBytes {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", size, maxRecordBytes)
	}
	return nil
}

// checkOrder takes the tick of the frame before, or 0.
func checkOrder(frame *wire.Frame, after uint32) error {
	if frame.GetTick() <= after {
		return fmt.Errorf("a frame of tick %d follows tick %d", frame.GetTick(), after)
	} else if after == 0 && !frame.Keyframe {
		return errors.New("the first frame is no keyframe")
	}
	return nil
}
