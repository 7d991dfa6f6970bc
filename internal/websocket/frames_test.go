package websocket

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// masked is a frame as a client sends it.
func masked(first byte, payload []byte) []byte {
	b := appendHeader(nil, 0, len(payload))
	b[0], b[1] = first, b[1]|flagMasked
	mask := binary.BigEndian.AppendUint32(nil, 0x1badcafe)
	b = append(b, mask...)
	for i, c := range payload {
		b = append(b, c^mask[i%maskBytes])
	}
	return b
}

// cutInReads gives the messages of bytes that arrive in reads of the sizes that next gives.
func cutInReads(data []byte, next func() int) (messages [][]byte, err error) {
	var c cutter
	var h harvest
	for len(data) > 0 && err == nil {
		size := min(len(data), next())
		err, data = c.cut(slices.Concat(c.rest, data[:size]), &h), data[size:]
		messages = append(messages, h.messages...)
	}
	return messages, err
}

func TestMessagesSurviveAnyFragmentsAndReads(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sent [][]byte
		var data []byte
		for i := range 10 {
			message := bytes.Repeat([]byte{byte(i), 7, 9}, maxMessageBytes)[:random.IntN(1+maxMessageBytes>>random.IntN(8))]
			sent = append(sent, message)
			op := byte(opBinary)
			for ; random.IntN(2) == 0; op = opContinue {
				size := random.IntN(len(message) + 1)
				data, message = slices.Concat(data, masked(op, message[:size]), masked(flagFinal|opPing, []byte("hi"))), message[size:]
			}
			data = append(data, masked(flagFinal|op, message)...)
		}
		got, err := cutInReads(data, func() int { return 1 + random.IntN(1<<random.IntN(13)) })
		if err != nil || !slices.EqualFunc(got, sent, bytes.Equal) {
			t.Fatalf("seed %d: %d messages came of %d, or they differ: %v", seed, len(got), len(sent), err)
		}
	}
}

func TestABadFrameEndsTheSocketAfterTheGoodOnes(t *testing.T) {
	long := make([]byte, maxMessageBytes)
	for name, bad := range map[string][]byte{
		"text":              masked(flagFinal|1, []byte("hello")),
		"unmasked":          {flagFinal | opBinary, 4, 1, 2, 3, 4},
		"compressed":        masked(flagFinal|0x40|opBinary, nil),
		"too long":          masked(flagFinal|opBinary, append(long, 0))[:8],
		"of 64-bit length":  {flagFinal | opBinary, 0xff, 0, 0, 0, 0},
		"too long in parts": slices.Concat(masked(opBinary, long), masked(opContinue, []byte{0})),
		"a stray fragment":  masked(flagFinal|opContinue, nil),
		"a long ping":       masked(flagFinal|opPing, long),
	} {
		got, err := cutInReads(append(masked(flagFinal|opBinary, []byte("good")), bad...), func() int { return readBytes })
		if !errors.Is(err, errBadFrame) || len(got) != 1 {
			t.Errorf("%s: %d messages, and %v", name, len(got), err)
		}
	}
}

func FuzzCutter(f *testing.F) {
	f.Add(slices.Concat(masked(opBinary, []byte("one")), masked(flagFinal|opPing, nil), masked(flagFinal, make([]byte, 200))), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		whole, wholeErr := cutInReads(data, func() int { return len(data) })
		parts, partsErr := cutInReads(data, func() int { return 1 + int(size) })
		if !errors.Is(partsErr, wholeErr) || !slices.EqualFunc(whole, parts, bytes.Equal) {
			t.Errorf("one read gives %q, %v; many give %q, %v", whole, wholeErr, parts, partsErr)
		}
	})
}
