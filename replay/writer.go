package replay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
)

// blockTurns is how many turns or frames share a compressed block, and so the most that a cut can take with it.
const blockTurns = 16

var errFinished = errors.New("the replay is already finished")

// Writer writes one replay file. After any error, every call returns that error.
type Writer struct {
	stream *zstd.Encoder
	sum    checksum
	record []byte
	turn   uint32
	// frames counts them, and tick is that of the last.
	frames, tick, version uint32
	err                   error
}

// NewWriter begins a replay file with the match's label and Start. The file is whole only after Finish.
func NewWriter(to io.Writer, label string, start *wire.Start) (*Writer, error) {
	if !utf8.ValidString(label) {
		return nil, errors.New("the label is not UTF-8")
	}
	stream, err := zstd.NewWriter(to,
		zstd.WithWindowSize(windowBytes), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	if err != nil {
		return nil, err
	}
	w := &Writer{stream: stream, version: turnsVersion}
	if match, _ := config.ParseLabel(label); match.IsRecorded() {
		w.version = framesVersion
	}
	_, w.err = to.Write(binary.BigEndian.AppendUint32([]byte(magic), w.version))
	w.write(labelRecord, []byte(label))
	w.writeMessage(startRecord, start)
	w.endBlock()
	if w.err != nil {
		return nil, w.err
	}
	return w, nil
}

// WriteTurn adds the next turn. Turns count from 1, with no gaps.
func (w *Writer) WriteTurn(turn *wire.Turn) error {
	w.turn++
	if w.err == nil && turn.GetTurn() != w.turn {
		w.err = fmt.Errorf("got turn %d where turn %d belongs", turn.GetTurn(), w.turn)
	}
	if w.err == nil && w.frames > 0 {
		w.err = errors.New("a turn cannot follow a frame")
	}
	w.writeMessage(turnRecord, turn)
	if w.turn%blockTurns == 0 {
		w.endBlock()
	}
	return w.err
}

// WriteFrame adds the next frame of a recorded world, after all the turns. The first is a keyframe, and their ticks rise.
func (w *Writer) WriteFrame(frame *wire.Frame) error {
	if w.err == nil && w.version < framesVersion {
		w.err = errors.New("got a frame, and the label has no world.record")
	} else if w.err == nil {
		w.err = checkOrder(frame, w.tick)
	}
	w.writeMessage(frameRecord, frame)
	if w.frames, w.tick = w.frames+1, frame.GetTick(); w.frames%blockTurns == 0 {
		w.endBlock()
	}
	return w.err
}

// Finish adds End and completes the file. It does not close the underlying writer.
func (w *Writer) Finish(end *wire.End) error {
	w.endBlock()
	w.writeMessage(endRecord, end)
	if w.err == nil {
		w.err = w.stream.Close()
	}
	if w.err != nil {
		return w.err
	}
	w.err = errFinished
	return nil
}

func (w *Writer) writeMessage(k kind, message proto.Message) {
	var payload []byte
	if w.err == nil {
		payload, w.err = proto.Marshal(message)
	}
	w.write(k, payload)
}

func (w *Writer) write(k kind, payload []byte) {
	if w.err == nil {
		w.err = errors.Join(checkSize(uint64(len(payload))), checkValues(k, payload))
	}
	if w.err != nil {
		return
	}
	w.record = binary.AppendUvarint(append(w.record[:0], byte(k)), uint64(len(payload)))
	w.record = append(w.record, payload...)
	w.sum.add(w.record)
	w.record = binary.BigEndian.AppendUint32(w.record, uint32(w.sum))
	_, w.err = w.stream.Write(w.record)
}

func (w *Writer) endBlock() {
	if w.err == nil {
		w.err = w.stream.Flush()
	}
}
