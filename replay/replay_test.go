package replay

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/wire"
)

func expectError(t *testing.T, err, want error, text string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q and %q", err, want, text)
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	for _, want := range []match{sample(), {start: &wire.Start{}, end: &wire.End{}}} {
		got, err := readFrom(iotest.OneByteReader(bytes.NewReader(want.file(t))))
		if err != nil || !got.equal(want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestAFileOfVersion1StillReadsAndIsWhatWeWrite(t *testing.T) {
	fixture, err := os.ReadFile("testdata/v1.douki")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := read(fixture); err != nil || !got.equal(sample()) {
		t.Errorf("got %v, %v", got, err)
	}
	if !bytes.Equal(unpack(t, fixture), unpack(t, sample().file(t))) {
		t.Error("the records have changed, but not the version")
	}
}

func TestANewerVersionIsRefusedByName(t *testing.T) {
	file := sample().file(t)
	file[headerBytes-1] = 3
	_, err := read(file)
	expectError(t, err, ErrVersion, "version 3")
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, file := range []string{"", "{}", `{"label": "a page of the RPC"}`} {
		_, err := read([]byte(file))
		expectError(t, err, ErrNotReplay, "")
	}
}

func TestACutFileGivesTheWholeTurnsBeforeTheCut(t *testing.T) {
	want := sample()
	file, kept := want.file(t), 0
	for size := 1; size < len(file); size += 7 {
		got, err := read(file[:size])
		expectError(t, err, ErrTruncated, "")
		if !want.beginsWith(got.turns) || got.end != nil || len(got.turns) < kept || len(got.turns) > kept+blockTurns {
			t.Fatalf("%d bytes give %d turns and End %v, after %d turns", size, len(got.turns), got.end, kept)
		}
		kept = len(got.turns)
	}
	_, err := read(file[:len(file)-1])
	expectError(t, err, ErrTruncated, "after turn 100")
}

func TestAnAlteredOpIsTheFirstBadChecksum(t *testing.T) {
	records := unpack(t, sample().file(t))
	got, err := read(pack(bytes.Replace(records, []byte("move 57;"), []byte("move 75;"), 1)))
	expectError(t, err, ErrDamaged, "at turn 57: bad checksum")
	if len(got.turns) != 56 {
		t.Errorf("got %d turns", len(got.turns))
	}
	_, err = read(pack(bytes.Replace(records, []byte("ann wins"), []byte("bob wins"), 1)))
	expectError(t, err, ErrDamaged, "at its End: bad checksum")
}

func TestNoFlippedBitIsMisread(t *testing.T) {
	want := sample()
	file := want.file(t)
	for i := 0; i < len(file); i += 11 {
		flipped := bytes.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		if got, err := read(flipped); !want.beginsWith(got.turns) || err == nil && !got.equal(want) {
			t.Fatalf("a flip in byte %d gives another match, and error %v", i, err)
		}
	}
}

func TestCraftedFilesAreRefusedCheaply(t *testing.T) {
	var wide bytes.Buffer
	stream, _ := zstd.NewWriter(&wide, zstd.WithWindowSize(2*windowBytes), zstd.WithEncoderConcurrency(1))
	_, _ = stream.Write(forge("L"))
	_ = stream.Flush()
	wide.Bytes()[5] = 21 << 3 // The window descriptor: 2 GiB.
	emptyOps := protowire.AppendString([]byte{0x12}, strings.Repeat("\x12\x00", maxRecordValues))
	leavers := protowire.AppendBytes([]byte("\x08\x01\x22"), make([]byte, maxRecordValues))

	for _, c := range []struct {
		file []byte
		want string
	}{
		{append(pack(nil)[:headerBytes], wide.Bytes()...), "size"},
		{pack([]byte("L\xff\xff\xff\xff\xff\x01")), "over the limit"},
		{pack([]byte("L\x7fshort")), "longer than all that follows"},
		{pack(forge("L", "S"+strings.Repeat("\x1a\x00", maxRecordValues+1))), "values"},
		{pack(forge("L", "S", "T"+string(emptyOps))), "values"},
		{pack(forge("L", "S", "T"+string(leavers))), "values"},
		{pack(forge("L", "S", "T\x08\x01\x32\x01\x01")), "packed"},
		{pack(forge("L\xff", "S")), "UTF-8"},
		{pack(forge("S", "L")), "does not belong"},
		{pack(forge("L", "S", "T\x08\x02")), "at turn 1: turn 2 is in its place"},
		{pack(forge("L", "S", "T\x08")), "at turn 1"},
		{pack(forge("L", "S", "E", "E")), "does not stop"},
		{append(pack(forge("L", "S", "E")), "junk"...), "does not stop"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(c.file)
		runtime.ReadMemStats(&after)
		expectError(t, err, ErrDamaged, c.want)
		if used := after.TotalAlloc - before.TotalAlloc; used > maxRecordBytes {
			t.Errorf("the file refused for %q cost %d bytes", c.want, used)
		}
	}
}

func TestAFailingSourceIsNotTakenForABadFile(t *testing.T) {
	file := sample().file(t)
	for _, size := range []int{3, 40, len(file) - 40} {
		_, err := readFrom(io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(os.ErrPermission)))
		if expectError(t, err, os.ErrPermission, ""); errors.Is(err, ErrDamaged) || errors.Is(err, ErrTruncated) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheWriterRefusesWhatCouldNotBeRead(t *testing.T) {
	for want, spoil := range map[string]func(*match){
		"got turn 2 where turn 1 belongs": func(m *match) { m.turns = m.turns[1:] },
		"UTF-8":                           func(m *match) { m.label = "\xff" },
		"over the limit":                  func(m *match) { m.end.Result = make([]byte, maxRecordBytes) },
	} {
		m := sample()
		spoil(&m)
		if err := m.write(io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzReader tries its input as a file, as records, and as a turn with a right checksum.
func FuzzReader(f *testing.F) {
	f.Add(sample().file(f))
	f.Add(forge("L{}", "S\x08\x01", "T\x08\x01", "E"))
	f.Add(wire.Protobuf.Marshal(sample().turns[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, pack(data), pack(forge("L", "S", "T"+string(data), "E"))} {
			got, err := read(file)
			if err == nil {
				if again, err := read(got.file(t)); err != nil || !again.equal(got) {
					t.Fatalf("written again, it reads as %v, %v", again, err)
				}
			} else if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrTruncated) &&
				!errors.Is(err, ErrNotReplay) && !errors.Is(err, ErrVersion) {
				t.Fatalf("an error of no known kind: %v", err)
			}
		}
	})
}
