package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// Reader reads one replay file, a turn or a frame at a time. It returns nothing that has not passed its checksum,
// and has nothing to close.
type Reader struct {
	file, stream *watched
	records      *bufio.Reader
	sum          checksum
	record       []byte

	label string
	start *wire.Start
	end   *wire.End
	// turn and tick are those of the last turn and the last frame.
	version, turn, tick uint32
	ahead               proto.Message // Read, and not yet returned.
	err                 error
}

// NewReader reads a replay file up to its first turn.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{file: &watched{from: bufio.NewReader(from)}}
	var err error
	if r.version, err = readHeader(r.file); err != nil {
		return nil, err
	}
	// With a concurrency of 1 the decoder starts no goroutine.
	stream, err := zstd.NewReader(r.file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowBytes),
		zstd.WithDecoderMaxMemory(windowBytes))
	if err != nil {
		return nil, err
	}
	r.stream = &watched{from: stream}
	r.records = bufio.NewReader(r.stream)
	if err := r.readOpening(); err != nil {
		return nil, r.explain(err, "its label or Start")
	}
	return r, nil
}

// Label is the match's last label, a JSON object.
func (r *Reader) Label() string { return r.label }

// Start is the match's Start.
func (r *Reader) Start() *wire.Start { return r.start }

// End is the match's End once all the turns and frames have been read, and nil until then.
func (r *Reader) End() *wire.End { return r.end }

// Next returns the next turn, or io.EOF after the last. An error is final.
// In a file with frames, io.EOF says nothing yet of those: see NextFrame.
func (r *Reader) Next() (*wire.Turn, error) {
	switch next := r.peek().(type) {
	case *wire.Turn:
		r.ahead = nil
		return next, nil
	case *wire.Frame:
		return nil, io.EOF
	}
	return nil, r.err
}

// NextFrame returns the next frame of a recorded world, or io.EOF after the last of a whole file. It skips the turns that are left.
func (r *Reader) NextFrame() (*wire.Frame, error) {
	for r.peek() != nil {
		frame, isFrame := r.ahead.(*wire.Frame)
		if r.ahead = nil; isFrame {
			return frame, nil
		}
	}
	return nil, r.err
}

// peek gives nil once there is an error.
func (r *Reader) peek() proto.Message {
	if r.ahead != nil || r.err != nil {
		return r.ahead
	}
	var err error
	switch r.ahead, err = r.readNext(); {
	case err != nil && r.isAt(endRecord):
		r.err = r.explain(err, "its End")
	case err != nil && (r.tick > 0 || r.isAt(frameRecord) && r.version >= framesVersion):
		r.err = r.explain(err, fmt.Sprintf("the frame after tick %d", r.tick))
	case err != nil:
		r.err = r.explain(err, fmt.Sprintf("turn %d", r.turn+1))
	case r.ahead == nil:
		r.err = io.EOF
	}
	return r.ahead
}

func readHeader(file io.Reader) (version uint32, _ error) {
	var header [len(magic) + 4]byte
	n, err := io.ReadFull(file, header[:])
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return 0, err
	case n == 0:
		return 0, fmt.Errorf("%w: it is empty", ErrNotReplay)
	case !bytes.HasPrefix([]byte(magic), header[:min(n, len(magic))]):
		return 0, fmt.Errorf("%w: it does not begin with %s", ErrNotReplay, magic)
	case err != nil:
		return 0, fmt.Errorf("%w in its header", ErrTruncated)
	}
	if version = binary.BigEndian.Uint32(header[len(magic):]); version < turnsVersion || version > framesVersion {
		return 0, fmt.Errorf("%w %d: this Douki reads up to version %d, and a later version needs a newer Douki", ErrVersion, version, framesVersion)
	}
	return version, nil
}

func (r *Reader) readOpening() error {
	_, label, err := r.readRecord(labelRecord)
	if err != nil {
		return err
	}
	if !utf8.Valid(label) {
		return errors.New("the label is not UTF-8")
	}
	r.label, r.start = string(label), new(wire.Start)
	_, start, err := r.readRecord(startRecord)
	if err != nil {
		return err
	}
	return wire.Protobuf.Unmarshal(start, r.start)
}

// readNext returns a turn or a frame, or nil and no error at End.
func (r *Reader) readNext() (proto.Message, error) {
	allowed := []kind{turnRecord, endRecord, frameRecord}
	if r.version < framesVersion {
		allowed = allowed[:2]
	} else if r.tick > 0 {
		allowed = allowed[1:]
	}
	switch k, payload, err := r.readRecord(allowed...); {
	case err != nil:
		return nil, err
	case k == endRecord:
		return nil, r.readEnd(payload)
	case k == frameRecord:
		return r.readFrame(payload)
	default:
		return r.readTurn(payload)
	}
}

func (r *Reader) readTurn(payload []byte) (proto.Message, error) {
	turn := new(wire.Turn)
	if err := wire.Protobuf.Unmarshal(payload, turn); err != nil {
		return nil, err
	}
	if turn.GetTurn() != r.turn+1 {
		return nil, fmt.Errorf("turn %d is in its place", turn.GetTurn())
	}
	r.turn++
	return turn, nil
}

func (r *Reader) readFrame(payload []byte) (proto.Message, error) {
	frame := new(wire.Frame)
	if err := cmp.Or(wire.Protobuf.Unmarshal(payload, frame), checkOrder(frame, r.tick)); err != nil {
		return nil, err
	}
	r.tick = frame.Tick
	return frame, nil
}

func (r *Reader) readEnd(payload []byte) error {
	end := new(wire.End)
	if err := wire.Protobuf.Unmarshal(payload, end); err != nil {
		return err
	}
	if _, err := r.records.ReadByte(); !errors.Is(err, io.EOF) {
		return errors.New("the file does not stop there")
	}
	r.end = end
	return nil
}
