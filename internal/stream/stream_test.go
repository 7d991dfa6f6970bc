package stream

import (
	"math"
	"testing"
)

var roomy = Limits{MaxQueueBytes: 1 << 20, MaxMessageBytes: 1 << 20, MaxUnreadBytes: 1 << 20, MaxUnreadMessages: 9}

func newStream() *Stream {
	s := new(Stream)
	s.Init(&roomy)
	return s
}

func TestADrainLeavesAnUnfinishedMessageAndNoLargeBuffer(t *testing.T) {
	from, to := newStream(), newStream()
	from.Out.Push(1, make([]byte, 2*keptBufferBytes))
	from.Out.Push(2, []byte("in two parts"))
	var got Batch
	for _, want := range []int{2 * keptBufferBytes, len("in two parts")} {
		if err := to.In.Accept(from.Out.Take(ByTunnel, 2*keptBufferBytes+9), 0); err != nil {
			t.Fatal(err)
		}
		if to.In.Drain(&got); len(got.Messages) != 1 || len(got.Payload(got.Messages[0])) != want || cap(to.In.unread.data) > keptBufferBytes {
			t.Fatalf("got %v, and %d bytes are kept", got.Messages, cap(to.In.unread.data))
		}
	}
	if last := got.Payload(got.Messages[0]); string(last) != "in two parts" {
		t.Errorf("got %q", last)
	}
}

func TestOffsetsWrapAndOverlapsCountOnce(t *testing.T) {
	from, to := newStream(), newStream()
	from.Out.start = math.MaxUint32 - 3
	to.In.next = from.Out.start
	from.Out.Push(7, []byte("wrapped"))
	for _, chunk := range []Chunk{from.Out.Take(ByRepeat, 6), from.Out.Take(ByTunnel, 99)} {
		if err := to.In.Accept(chunk, 0); err != nil {
			t.Fatal(err)
		}
	}
	var got Batch
	if to.In.Drain(&got); len(got.Messages) != 1 || string(got.Payload(got.Messages[0])) != "wrapped" {
		t.Errorf("got %v", got)
	}
	if !from.Acknowledge(to.In.Next()) || from.Out.Size() != 0 {
		t.Errorf("%d bytes are unacknowledged", from.Out.Size())
	}
}

func TestAnEmptySenderGivesALargeBufferBack(t *testing.T) {
	s := newStream()
	s.Out.Push(1, make([]byte, 2*keptBufferBytes))
	if s.Acknowledge(Offset(s.Out.Size())); s.Out.data.Cap() > keptBufferBytes {
		t.Errorf("it still holds %d bytes of memory", s.Out.data.Cap())
	}
}
