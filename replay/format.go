// Package replay reads and writes replay files: a lockstep match's label, Start, turns and End,
// compressed, checksummed and handled as a stream. docs/replays.md specifies the format.
package replay

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/internal/turncodec"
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

func checkSize(size uint64) error {
	if size > maxRecordBytes {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", size, maxRecordBytes)
	}
	return nil
}
