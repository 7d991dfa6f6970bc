package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// match is all that a file holds.
type match struct {
	label  string
	start  *wire.Start
	turns  []*wire.Turn
	end    *wire.End
	frames []*wire.Frame
}

// sample is the match in testdata/v1.douki.
func sample() match {
	secret := bytes.Repeat([]byte{42}, 32)
	m := match{
		label: `{"douki":1,"key":"0123456789abcdef0123456789abcdef","preset":"moba","tick_rate":15,"tags":{"map":"同期"}}`,
		start: &wire.Start{Seed: 6260, Commitment: rng.Commitment(secret), Players: []*wire.Player{
			{Slot: 1, UserId: "user-1", Username: "ann"}, {Slot: 2, UserId: "user-2", Username: "bob"},
		}},
		end: &wire.End{Reason: wire.EndFinished, Result: []byte("ann wins"), Secret: secret},
	}
	for turn := uint32(1); turn <= 100; turn++ {
		input := &wire.SlotInput{Slot: 1 + turn%2, Ops: [][]byte{fmt.Appendf(nil, "move %d;", turn)}}
		m.turns = append(m.turns, &wire.Turn{Turn: turn, Inputs: []*wire.SlotInput{input}})
	}
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	m.turns[9].Inputs[0].Ops = [][]byte{everyByte, {}}
	m.turns[19].Draws = []*wire.Drawn{{Index: 1, Slot: 2, Id: 5, Bound: 6, Value: rng.Drawn(secret, 1, 6)}}
	m.turns[29].Joined = []*wire.Player{{Slot: 3, UserId: "user-3", Username: "cat"}}
	m.turns[39].Left = []uint32{3}
	return m
}

func (m match) write(to io.Writer) error {
	w, err := NewWriter(to, m.label, m.start)
	if err != nil {
		return err
	}
	for _, turn := range m.turns {
		if err := w.WriteTurn(turn); err != nil {
			return err
		}
	}
	for _, frame := range m.frames {
		if err := w.WriteFrame(frame); err != nil {
			return err
		}
	}
	return w.Finish(m.end)
}

func (m match) file(t testing.TB) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read returns as much as can be read, and what stopped it short.
func read(file []byte) (match, error) { return readFrom(bytes.NewReader(file)) }

func readFrom(file io.Reader) (match, error) {
	r, err := NewReader(file)
	if err != nil {
		return match{}, err
	}
	m := match{label: r.Label(), start: r.Start()}
	for turn, err := r.Next(); err == nil; turn, err = r.Next() {
		m.turns = append(m.turns, turn)
	}
	for {
		frame, err := r.NextFrame()
		if m.end = r.End(); errors.Is(err, io.EOF) {
			return m, nil
		} else if err != nil {
			return m, err
		}
		m.frames = append(m.frames, frame)
	}
}

func (m match) beginsWith(turns []*wire.Turn) bool {
	encode := func(turns []*wire.Turn) []byte { return wire.Protobuf.Marshal(&wire.Turns{Turns: turns}) }
	return len(turns) <= len(m.turns) && bytes.Equal(encode(m.turns[:len(turns)]), encode(turns))
}

func (m match) equal(other match) bool {
	return m.label == other.label && proto.Equal(m.start, other.start) && proto.Equal(m.end, other.end) &&
		len(m.turns) == len(other.turns) && m.beginsWith(other.turns) &&
		proto.Equal(&wire.Frames{Frames: m.frames}, &wire.Frames{Frames: other.frames})
}

const headerBytes = len(magic) + 4

// unpack returns a file's records, uncompressed.
func unpack(t testing.TB, file []byte) []byte {
	t.Helper()
	records, err := zstd.DecodeTo(nil, file[headerBytes:])
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func pack(records []byte) []byte {
	return zstd.EncodeTo([]byte(magic+"\x00\x00\x00\x01"), records)
}

// forge makes records with right checksums from strings that begin with their kind.
func forge(records ...string) (out []byte) {
	var sum checksum
	for _, record := range records {
		framed := append(binary.AppendUvarint([]byte(record[:1]), uint64(len(record)-1)), record[1:]...)
		sum.add(framed)
		out = binary.BigEndian.AppendUint32(append(out, framed...), uint32(sum))
	}
	return out
}
