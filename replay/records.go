package replay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// readRecord returns a checked payload, which is good until the next call.
func (r *Reader) readRecord(allowed ...kind) (kind, []byte, error) {
	r.record = r.record[:0]
	first, err := r.records.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	k := kind(first)
	size, err := binary.ReadUvarint(r.records)
	if err == nil {
		err = checkSize(size)
	}
	if err != nil {
		return 0, nil, err
	}
	r.record = binary.AppendUvarint(append(r.record, first), size)
	from, to := len(r.record), len(r.record)+int(size)
	r.record = slices.Grow(r.record, int(size)+4)[:to+4]
	if _, err := io.ReadFull(r.records, r.record[from:]); err != nil {
		return 0, nil, err
	}
	if r.sum.add(r.record[:to]); uint32(r.sum) != binary.BigEndian.Uint32(r.record[to:]) {
		return 0, nil, errors.New("bad checksum")
	}
	if !slices.Contains(allowed, k) {
		return 0, nil, fmt.Errorf("a record of kind %q does not belong there", first)
	}
	return k, r.record[from:to], checkValues(k, r.record[from:to])
}

func (r *Reader) isAt(k kind) bool { return len(r.record) > 0 && kind(r.record[0]) == k }

// explain tells a failing source, a cut and damage apart.
func (r *Reader) explain(err error, place string) error {
	ranOut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case r.file.err != nil && !errors.Is(r.file.err, io.EOF):
		return fmt.Errorf("reading the replay at %s: %w", place, r.file.err)
	case ranOut && len(r.record) > 0 && errors.Is(r.stream.err, io.EOF):
		return fmt.Errorf("%w at %s: the record is longer than all that follows", ErrDamaged, place)
	case ranOut && r.tick > 0:
		return fmt.Errorf("%w after tick %d", ErrTruncated, r.tick)
	case ranOut && r.turn > 0:
		return fmt.Errorf("%w after turn %d", ErrTruncated, r.turn)
	case ranOut:
		return fmt.Errorf("%w before its first turn", ErrTruncated)
	}
	return fmt.Errorf("%w at %s: %w", ErrDamaged, place, err)
}

// watched remembers a reader's error, which the layers above it may turn into another.
type watched struct {
	from io.Reader
	err  error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.from.Read(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}
