package journal

import (
	"bytes"
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// blockBytes is the shortest run of the base that a patch can find again.
	blockBytes = 16
	// minPatchedBytes is the smallest world that is worth a patch.
	minPatchedBytes = 2 << 10
	// restSaves is how many saves are whole after one in which most had changed.
	restSaves = 8
)

// worldWriter makes a save cost what has changed. Storage holds a whole world, the base, and one patch from that to the latest.
// A patch is a run of three things: new bytes with their length, and then an offset and a length to copy from the base.
type worldWriter struct {
	base, latest []byte
	blocks       map[[blockBytes]byte]int
	// spent counts the bytes of all patches since the base. Once they outweigh it, a new base is cheaper.
	spent, resting int
}

// write gives a whole world or a patch, or neither if nothing has changed.
func (w *worldWriter) write(world []byte) (whole, patch []byte) {
	if bytes.Equal(world, w.latest) {
		return nil, nil
	}
	w.latest, w.resting = world, max(0, w.resting-1)
	if len(w.base) >= minPatchedBytes && w.resting == 0 && w.spent < 2*len(world) {
		if patch = w.diff(world); patch != nil {
			w.spent += len(patch)
			return nil, patch
		}
		w.resting = restSaves
	}
	w.base, w.blocks, w.spent = world, nil, 0
	return world, nil
}

// diff gives nil if a patch would take over half of the world's size.
func (w *worldWriter) diff(world []byte) (patch []byte) {
	if w.blocks == nil {
		w.blocks = make(map[[blockBytes]byte]int, len(w.base)/blockBytes)
		for at := (len(w.base)/blockBytes - 1) * blockBytes; at >= 0; at -= blockBytes {
			w.blocks[[blockBytes]byte(w.base[at:])] = at
		}
	}
	done := 0
	for at := 0; at+blockBytes <= len(world) && len(patch)+at-done <= len(world)/2; at++ {
		from, found := w.blocks[[blockBytes]byte(world[at:])]
		if !found {
			continue
		}
		for at > done && from > 0 && world[at-1] == w.base[from-1] {
			at, from = at-1, from-1
		}
		length := blockBytes
		for at+length < len(world) && from+length < len(w.base) && world[at+length] == w.base[from+length] {
			length++
		}
		patch = appendStep(patch, world[done:at], from, length)
		done = at + length
		at = done - 1
	}
	if len(patch)+len(world)-done > len(world)/2 {
		return nil
	}
	return appendStep(patch, world[done:], 0, 0)
}

func appendStep(patch, fresh []byte, from, length int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(protowire.AppendBytes(patch, fresh), uint64(from)), uint64(length))
}

// MaxWorldBytes bounds the rules' state and the entities together.
const MaxWorldBytes = 16 << 20

var errBadPatch = errors.New("the changes to its saved world are damaged")

// LatestWorld gives the world as of the last save.
func (s Saved) LatestWorld() (world []byte, _ error) {
	if len(s.Patch) == 0 {
		return s.World, nil
	}
	for rest := s.Patch; len(rest) > 0; {
		fresh, size := protowire.ConsumeBytes(rest)
		var run [2]uint64
		for i := 0; i < len(run) && size >= 0; i++ {
			rest = rest[size:]
			run[i], size = protowire.ConsumeVarint(rest)
		}
		from, length := run[0], run[1]
		if size < 0 || from > uint64(len(s.World)) || length > uint64(len(s.World))-from || len(world) > MaxWorldBytes {
			return nil, errBadPatch
		}
		world, rest = append(append(world, fresh...), s.World[from:from+length]...), rest[size:]
	}
	return world, nil
}
