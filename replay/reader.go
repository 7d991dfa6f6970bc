package replay

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/douki/douki/wire"
)

// Reader reads one replay file, a turn at a time. It returns nothing that has not passed its checksum,
// and has nothing to close.
type Reader struct {
	file, stream *watched
	records      *bufio.Reader
	sum          checksum
	record       []byte

	label string
	start *wire.Start
	end   *wire.End
	turn  uint32
	err   error
}

// NewReader reads a replay file up to its first turn.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{file: &watched{from: bufio.NewReader(from)}}
	if err := readHeader(r.file); err != nil {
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

// End is the match's End once Next has returned io.EOF, and nil until then.
func (r *Reader) End() *wire.End { return r.end }

// Next returns the next turn, or io.EOF after the last of a whole file. An error is final.
func (r *Reader) Next() (*wire.Turn, error) {
	if r.err != nil {
		return nil, r.err
	}
	turn, err := r.readTurn()
	switch {
	case err != nil && r.isAtEnd():
		r.err = r.explain(err, "its End")
	case err != nil:
		r.err = r.explain(err, fmt.Sprintf("turn %d", r.turn+1))
	case turn == nil:
		r.err = io.EOF
	default:
		r.turn++
	}
	return turn, r.err
}

func readHeader(file io.Reader) error {
	var header [len(magic) + 4]byte
	n, err := io.ReadFull(file, header[:])
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case n == 0:
		return fmt.Errorf("%w: it is empty", ErrNotReplay)
	case !bytes.HasPrefix([]byte(magic), header[:min(n, len(magic))]):
		return fmt.Errorf("%w: it does not begin with %s", ErrNotReplay, magic)
	case err != nil:
		return fmt.Errorf("%w in its header", ErrTruncated)
	}
	if found := binary.BigEndian.Uint32(header[len(magic):]); found != version {
		return fmt.Errorf("%w %d: this Douki reads version %d, and a later version needs a newer Douki", ErrVersion, found, version)
	}
	return nil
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

// readTurn returns nil and no error at End.
func (r *Reader) readTurn() (*wire.Turn, error) {
	k, payload, err := r.readRecord(turnRecord, endRecord)
	if err != nil {
		return nil, err
	}
	if k == endRecord {
		return nil, r.readEnd(payload)
	}
	turn := new(wire.Turn)
	if err := wire.Protobuf.Unmarshal(payload, turn); err != nil {
		return nil, err
	}
	if turn.GetTurn() != r.turn+1 {
		return nil, fmt.Errorf("turn %d is in its place", turn.GetTurn())
	}
	return turn, nil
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
