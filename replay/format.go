// Package replay reads and writes replay files: a lockstep match's label, Start, turns and End,
// compressed, checksummed and handled as a stream. docs/replays.md specifies the format.
package replay

import (
	"errors"
	"fmt"
	"hash/crc32"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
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
	magic   = "DOUKIRPL"
	version = 1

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
	endRecord   kind = 'E'
)

// checksum is a running CRC-32C. Since it covers all records so far, none can be dropped or moved.
type checksum uint32

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *checksum) add(data []byte) { *c = checksum(crc32.Update(uint32(*c), castagnoli, data)) }

// The fields of a wire.Turn that hold more than one value.
const (
	inputsField       = 2
	leftField         = 4
	packedInputsField = 6
)

// checkValues refuses a payload that is small but huge once decoded: two bytes can stand for a whole struct.
func checkValues(k kind, payload []byte) error {
	if k == labelRecord {
		return nil
	}
	count := 0
	for number, content := range fields(payload) {
		count++
		switch {
		case k != turnRecord:
		case number == inputsField:
			for range fields(content) {
				count++
			}
		case number == leftField:
			count += len(content) // A slot can be as short as a byte.
		case number == packedInputsField:
			return errors.New("a turn has packed inputs; a replay holds them unpacked")
		}
	}
	if count > maxRecordValues {
		return fmt.Errorf("a record holds more than %d values", maxRecordValues)
	}
	return nil
}

// fields yields the number of each of a message's fields, and its content if it has a length.
// It stops where decoding would.
func fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := message; len(rest) > 0; {
			number, wireType, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			var content []byte
			if wireType == protowire.BytesType {
				_, _, tagSize := protowire.ConsumeTag(rest)
				content, _ = protowire.ConsumeBytes(rest[tagSize:])
			}
			if rest = rest[size:]; !yield(number, content) {
				return
			}
		}
	}
}

func checkSize(size uint64) error {
	if size > maxRecordBytes {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", size, maxRecordBytes)
	}
	return nil
}
