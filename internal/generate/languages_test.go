package generate_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/generate/sample/generated"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

const malformed = "malformed"

// answer is Go's to one question of testdata/vectors.txt.
func answer(question string) string {
	words := strings.Fields(question)
	data, other := unhex(words[1]), unhex(words[len(words)-1])
	switch m := generated.Schema.Message(words[0]); words[0] {
	case "op":
		for _, op := range generated.Ops(&wire.Turn{Inputs: []*wire.SlotInput{{Slot: 1, Ops: [][]byte{data}}}}) {
			return toHex(op.Op())
		}
		return malformed
	case "diff":
		return strings.Join(schema.Diff(generated.Schema.Lockstep, data, other, 20), "; ")
	case "delta":
		applied, err := delta.Apply(data, other)
		if err != nil {
			return malformed
		}
		return toHex(applied)
	case "bytes":
		return strings.Join(schema.Diff(nil, data, other, 20), "; ")
	default:
		value := generated.New(m)
		if value.Decode(data) != nil {
			return malformed
		}
		if battle, ok := value.(*generated.Battle); ok {
			return toHex(battle.Save())
		}
		return toHex(value.Append(nil))
	}
}

func toHex(data []byte) string { return cmp.Or(hex.EncodeToString(data), "-") }

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text) // "-" is none.
	return data
}

func vectors(t testing.TB) (questions, answers []string) {
	for line := range strings.Lines(string(read(t, "testdata/vectors.txt"))) {
		if question, want, found := strings.Cut(strings.TrimSpace(line), " => "); found && line[0] != '#' {
			questions, answers = append(questions, question), append(answers, want)
		}
	}
	return questions, answers
}

func TestThreeLanguagesGiveTheSameAnswers(t *testing.T) {
	questions, want := vectors(t)
	for i, question := range questions {
		if got := answer(question); got != want[i] {
			t.Errorf("Go answers %s with %s, not %s", question, got, want[i])
		}
	}
	refused := 0
	for _, question := range randomQuestions(t) {
		questions, want = append(questions, question), append(want, answer(question))
		if want[len(want)-1] == malformed {
			refused++
		}
	}
	if refused < len(questions)/10 || refused > len(questions)/2 {
		t.Errorf("%d of %d are malformed, so one kind is hardly tested", refused, len(questions))
	}
	for language, start := range map[string]func(testing.TB) *exec.Cmd{"TypeScript": typeScriptEcho, "CSharp": cSharpEcho} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			echo := start(t)
			echo.Stdin, echo.Stderr = strings.NewReader(strings.Join(questions, "\n")+"\n"), os.Stderr
			output, err := echo.Output()
			got := strings.Split(strings.TrimSpace(string(output)), "\n")
			if err != nil || len(got) != len(want) {
				t.Fatalf("%d answers to %d questions: %v", len(got), len(want), err)
			}
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("to %s\nit answers %s\nand not    %s", questions[i], got[i], want[i])
				}
			}
		})
	}
}

// typeScriptEcho also checks the types, on the strictest settings.
func typeScriptEcho(t testing.TB) *exec.Cmd {
	dir := t.TempDir()
	js, _ := filepath.Abs("../../client/js")
	writeSample(t, dir, generate.Languages[1])
	write(t, filepath.Join(dir, "echo.ts"), read(t, "testdata/echo.ts"))
	write(t, filepath.Join(dir, "delta.ts"), fmt.Appendf(nil, "export { applyDelta } from %q;", js+"/src/declared/delta.js"))
	write(t, filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`))
	write(t, filepath.Join(dir, "tsconfig.json"), fmt.Appendf(nil,
		`{"extends": %q, "compilerOptions": {"typeRoots": [%q], "noUnusedLocals": false}, "include": ["*.ts"]}`,
		js+"/tsconfig.json", js+"/node_modules/@types"))
	if output, err := exec.Command(js+"/node_modules/.bin/tsc", "-p", dir).CombinedOutput(); err != nil {
		t.Fatalf("tsc: %v\n%s", err, output)
	}
	echo, err := nodejs.Command(t.Context(), dir, filepath.Join(dir, "echo.ts"))
	if err != nil {
		t.Fatal(err)
	}
	return echo
}

func cSharpEcho(t testing.TB) *exec.Cmd {
	echo, err := mono.Command(t.Context(), []string{writeSample(t, t.TempDir(), generate.Languages[2]), "internal/generate/testdata/Echo.cs"})
	if err != nil {
		t.Fatal(err)
	}
	return echo
}

// randomQuestions also holds Go's answers to the server's own reading of the same bytes.
func randomQuestions(t *testing.T) (questions []string) {
	random := rand.New(rand.NewPCG(23, 0))
	for i := range 6000 {
		name := []string{"Battle", "Battle", "Battle", "Hero", "Map", "March"}[i%6]
		m := generated.Schema.Message(name)
		data := randomMessage(random, m, 4)
		value := generated.New(m)
		if want, err := m.Restore(data); cmp.Or(err, value.Decode(data)) != nil || !bytes.Equal(value.Append(nil), want) {
			t.Fatalf("the %s %x becomes %x, and in the server %x (%v)", name, data, value.Append(nil), want, err)
		}
		// A damaged world state may hold a NaN, or in Go any text, so only lockstep is the same whatever the bytes.
		if m.Exact && len(data) > 0 && random.IntN(2) == 0 {
			data[random.IntN(len(data))] = byte(random.UintN(256))
			data = data[:len(data)-random.IntN(4)/3]
		}
		if m.Op != 0 {
			name, data = "op", append([]byte{byte(m.Op)}, data...)
		}
		questions = append(questions, name+" "+toHex(data))
	}
	return questions
}

// randomMessage has fields in any order, some of them twice and some unknown.
func randomMessage(random *rand.Rand, m *schema.Message, depth int) (data []byte) {
	for range random.IntN(2 * (depth + 1)) {
		if len(m.Fields) == 0 || random.IntN(12) == 0 {
			data = append(protowire.AppendTag(data, 100, protowire.VarintType), byte(random.IntN(128)))
			continue
		}
		field := m.Fields[random.IntN(len(m.Fields))]
		kind, value := randomValue(random, field, depth)
		if field.Repeated && kind != protowire.BytesType && random.IntN(2) == 0 {
			_, second := randomValue(random, field, depth)
			kind, value = protowire.BytesType, protowire.AppendBytes(nil, slices.Concat(value, second))
		}
		data = append(protowire.AppendTag(data, field.Number, kind), value...)
	}
	return data
}

func randomValue(random *rand.Rand, field *schema.Field, depth int) (protowire.Type, []byte) {
	n := random.Uint64() >> random.IntN(80)
	if random.IntN(4) == 0 {
		n = -n
	}
	switch field.Type {
	case protoreflect.MessageKind:
		return protowire.BytesType, protowire.AppendBytes(nil, randomMessage(random, field.Message, max(depth-1, 0)))
	case protoreflect.StringKind, protoreflect.BytesKind:
		texts := []string{"", "", "a", "B", "é", "\x00", "\uFEFF", "\uFF5E", "\U0001F600", strings.Repeat("long", 40)}
		return protowire.BytesType, protowire.AppendString(nil, texts[random.IntN(len(texts))]+texts[random.IntN(len(texts))])
	case protoreflect.FloatKind:
		return protowire.Fixed32Type, protowire.AppendFixed32(nil, uint32(n)&^(1<<23)) // Never a NaN.
	case protoreflect.DoubleKind:
		return protowire.Fixed64Type, protowire.AppendFixed64(nil, n&^(1<<52))
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type, protowire.AppendFixed32(nil, uint32(n))
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type, protowire.AppendFixed64(nil, n)
	}
	return protowire.VarintType, protowire.AppendVarint(nil, n)
}

// FuzzDecode checks that what decodes is what the server reads too, and is written the same way ever after.
func FuzzDecode(f *testing.F) {
	questions, _ := vectors(f)
	for _, question := range questions {
		f.Add(unhex(strings.Fields(question)[1]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		answer("op " + toHex(data))
		for _, name := range []string{"Battle", "Map"} {
			m := generated.Schema.Message(name)
			value := generated.New(m)
			if value.Decode(data) != nil {
				continue
			}
			once := value.Append(nil)
			if want, err := m.Restore(data); m.Exact && (err != nil || !bytes.Equal(once, want)) {
				t.Errorf("it becomes %x, and in the server %x (%v)", once, want, err)
			}
			if err := value.Decode(once); err != nil || m.Exact && !bytes.Equal(value.Append(nil), once) {
				t.Errorf("%x does not come back: %v", once, err)
			}
		}
	})
}
