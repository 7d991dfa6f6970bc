package replay_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

const headerBytes = 12

// reading is what a client makes of a file: "whole" or an error's code, and all that was good.
type reading struct {
	code, message string
	content       []byte
}

func readInGo(file []byte) reading {
	r, err := client.ReadRecording(bytes.NewReader(file))
	got := reading{code: "whole"}
	for code, kind := range map[string]error{"not_replay": replay.ErrNotReplay, "version": replay.ErrVersion, "truncated": replay.ErrTruncated, "damaged": replay.ErrDamaged} {
		if errors.Is(err, kind) {
			got.code = code
		}
	}
	if r != nil {
		marshal := wire.Protobuf.Marshal
		got.content = slices.Concat([]byte(r.Label), marshal(r.Start), marshal(&wire.Turns{Turns: r.Turns}), marshal(&wire.Frames{Frames: r.Frames}), marshal(r.End))
	}
	return got
}

// otherClients starts TypeScript and C#. Each reads a file and writes what it read, and Go reads that.
func otherClients(tb testing.TB) map[string]func(*testing.T, []byte) reading {
	typeScript, err := nodejs.Command(tb.Context(), tb.TempDir(), "test/e2e/rewrite.ts")
	cSharp, monoErr := mono.Command(tb.Context(), []string{"replay/testdata/Rewrite.cs"})
	if err := errors.Join(err, monoErr); err != nil {
		tb.Fatal(err)
	}
	return map[string]func(*testing.T, []byte) reading{"TypeScript": rewriter(tb, typeScript), "C#": rewriter(tb, cSharp)}
}

func rewriter(tb testing.TB, cmd *exec.Cmd) func(*testing.T, []byte) reading {
	in, _ := cmd.StdinPipe() // Either fails only for want of a pipe, as Start then does.
	out, _ := cmd.StdoutPipe()
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	lines := bufio.NewReader(out)
	return func(t *testing.T, file []byte) reading {
		_, _ = fmt.Fprintln(in, base64.StdEncoding.EncodeToString(file)) // If it has died, the read says so.
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("%s died of %.2000x: %v", cmd.Args[0], file, err)
		}
		words := append(strings.SplitN(strings.TrimSpace(line), " ", 3), "")
		rewritten, _ := base64.StdEncoding.DecodeString(words[1])
		again := readInGo(rewritten)
		if len(rewritten) > 0 && again.code != "whole" {
			t.Fatalf("%s wrote a file that is %s", cmd.Args[0], again.code)
		}
		return reading{words[0], words[2], again.content}
	}
}

func fixtures(tb testing.TB) (files [][]byte) {
	for _, name := range []string{"testdata/v1.douki", "testdata/v2.douki"} {
		file, err := os.ReadFile(name)
		if err != nil {
			tb.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

// longMatch has ops of many textures, so that its compression uses every part of the format, and outgrows the window twice.
func longMatch(t *testing.T) []byte {
	var file bytes.Buffer
	random := rand.New(rand.NewPCG(28, 0))
	w, err := replay.NewWriter(&file, `{"tags":{"map":"同期"}}`, &wire.Start{Seed: 1})
	var ops [][]byte
	for turn := uint32(1); turn <= 1100 && err == nil; turn++ {
		op, letters := make([]byte, random.IntN(2<<random.IntN(13))), 1<<(turn/40%9)
		for i := range op {
			op[i] = byte(min(random.IntN(letters), random.IntN(letters)))
		}
		if turn%500 == 0 {
			op = make([]byte, 300_000)
		}
		ops = append(ops, op)
		err = w.WriteTurn(&wire.Turn{Turn: turn, Inputs: []*wire.SlotInput{{Slot: 1, Ops: [][]byte{op, ops[random.IntN(len(ops))]}}}})
	}
	if err = errors.Join(err, w.Finish(&wire.End{Reason: wire.EndFinished})); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// repacked changes a file's records, and compresses them again as another program might.
func repacked(t *testing.T, file []byte, change func([]byte) []byte, options ...zstd.EOption) []byte {
	records, err := zstd.DecodeTo(nil, file[headerBytes:])
	encoder, encoderErr := zstd.NewWriter(nil, append(options, zstd.WithWindowSize(1<<20))...)
	if err := errors.Join(err, encoderErr); err != nil {
		t.Fatal(err)
	}
	return encoder.EncodeAll(change(records), slices.Clone(file[:headerBytes]))
}

func TestTypeScriptAndCSharpReadAndWriteFilesAsGoDoes(t *testing.T) {
	others, long := otherClients(t), longMatch(t)
	v1, v2 := fixtures(t)[0], fixtures(t)[1]
	same := slices.Clone[[]byte]
	whole := [][]byte{v1, v2, long, repacked(t, v1, same, zstd.WithSingleSegment(true)), repacked(t, v2, same, zstd.WithEncoderPadding(512))}
	whole = append(whole, repacked(t, long, same, zstd.WithEncoderLevel(zstd.SpeedBetterCompression)))
	type bad struct {
		file []byte
		says string
	}
	var refused []bad
	for _, file := range [][]byte{v1, v2} {
		for cut := 1; cut < len(file); cut += 1 + cut/40 {
			refused = append(refused, bad{file[:cut], "cut off"})
		}
	}
	refused = append(refused, bad{nil, "empty"}, bad{[]byte("\uFEFFDOUKIRPL"), "does not begin"}, bad{append(same(v1), "junk"...), "after its End"},
		bad{slices.Concat(v1[:11], []byte{9}, v1[12:]), "version 9"}, bad{slices.Concat(v2[:11], []byte{1}, v2[12:]), "does not belong"},
		bad{slices.Concat(v1[:17], []byte{21 << 3}, v1[18:]), "malformed"},
		bad{repacked(t, v1, func(r []byte) []byte { return bytes.Replace(r, []byte("move 57"), []byte("move 75"), 1) }), "after turn 56: bad checksum"},
		bad{repacked(t, v1, func([]byte) []byte { return []byte("L\xff\xff\xff\x7f....") }), "over the limit"},
		bad{repacked(t, v1, func(r []byte) []byte { return r[:len(r)-3] }), "longer than all that follows"})

	for language, read := range others {
		for i, file := range whole {
			if got, want := read(t, file), readInGo(file); got.code != "whole" || want.code != "whole" || !bytes.Equal(got.content, want.content) {
				t.Errorf("%s reads file %d as %s: %s", language, i, got.code, got.message)
			}
		}
		for _, c := range refused {
			if got, want := read(t, c.file), readInGo(c.file); got.code != want.code || !bytes.Equal(got.content, want.content) || !strings.Contains(got.message, c.says) {
				t.Errorf("%s gives %s with %d bytes, and Go %s with %d. It should say %q: %s", language, got.code, len(got.content), want.code, len(want.content), c.says, got.message)
			}
		}
		for at := headerBytes; at < len(v1); at += 5 {
			flipped := same(v1)
			flipped[at] ^= 1 << (at % 8)
			if got, all := read(t, flipped), readInGo(v1).content; !bytes.HasPrefix(all, got.content) || got.code == "whole" && len(got.content) < len(all) {
				t.Errorf("%s misreads a flip in byte %d", language, at)
			}
		}
		if got := read(t, repacked(t, v1, func([]byte) []byte { return append([]byte("L\x80\x80\x80\x04"), make([]byte, 9<<20)...) })); got.code != "too_large" {
			t.Errorf("%s reads past its bound: %+v", language, got)
		}
	}
}

// FuzzOtherClients checks that they survive any file, and agree with Go on one that is whole.
func FuzzOtherClients(f *testing.F) {
	for _, file := range fixtures(f) {
		f.Add(file)
	}
	others := otherClients(f)
	f.Fuzz(func(t *testing.T, file []byte) {
		for language, read := range others {
			if got, want := read(t, file), readInGo(file); want.code == "whole" && (got.code != "whole" || !bytes.Equal(got.content, want.content)) {
				t.Errorf("%s reads it as %s: %s", language, got.code, got.message)
			}
		}
	})
}
