package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

const fixture = "../../replay/testdata/v1.douki"

type match struct {
	label string
	start *wire.Start
	turns []*wire.Turn
	end   *wire.End
}

// edited returns the bytes of the fixture after a change, with checksums to suit.
func edited(t *testing.T, edit func(*match)) string {
	t.Helper()
	f, err := new(console).openReplay(fixture)
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	m := match{label: f.Label(), start: f.Start()}
	for turn := range f.turns() {
		m.turns = append(m.turns, turn)
	}
	m.end = f.End()
	edit(&m)

	var file bytes.Buffer
	w, err := replay.NewWriter(&file, m.label, m.start)
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range m.turns {
		err = errors.Join(err, w.WriteTurn(turn))
	}
	if err := errors.Join(err, w.Finish(m.end)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func unedited(*match) {}

func TestInfo(t *testing.T) {
	want, err := os.ReadFile("testdata/info.txt")
	if err != nil {
		t.Fatal(err)
	}
	douki("", "replay", "info", fixture).expect(t, 0, string(want), "")
	douki(edited(t, func(m *match) { m.label = "odd" }), "replay", "info", "-").expect(t, 0, "turns    100\n", "")
}

func TestInfoOfARecording(t *testing.T) {
	var file bytes.Buffer
	w, err := replay.NewWriter(&file, `{"douki": 1, "key": "k", "preset": "mmo", "tick_rate": 10, "world": {"record": true}}`, new(wire.Start))
	if err != nil {
		t.Fatal(err)
	}
	notices := []*wire.Notice{{Event: new(wire.Event)}, {Event: new(wire.Event)}, {Verdict: new(wire.Verdict)}}
	err = errors.Join(w.WriteFrame(&wire.Frame{Tick: 11, Keyframe: true}), w.WriteFrame(&wire.Frame{Tick: 30, Notices: notices}))
	if err := errors.Join(err, w.Finish(&wire.End{Reason: wire.EndFinished})); err != nil {
		t.Fatal(err)
	}
	const want = "seed     0\nticks    11 to 30 (2s at 10 a second)\nframes   2 (1 to seek to)\nevents   2\nverdicts 1\nend      finished\n"
	douki(file.String(), "replay", "info", "-").expect(t, 0, want, "")
}

func TestVerifyCountsFrames(t *testing.T) {
	douki("", "replay", "verify", "../../replay/testdata/v2.douki").expect(t, 0, " frames, the commitment", "")
}

func TestDump(t *testing.T) {
	r := douki("", "replay", "dump", fixture)
	r.expect(t, 0, `{"turn":1,"inputs":[{"slot":2,"ops":["bW92ZSAxOw=="]}],"joined":[],"left":[],"draws":[],"quit":[]}`+"\n", "")
	lines := strings.Split(strings.TrimSpace(r.out), "\n")
	if len(lines) != 102 || !strings.HasPrefix(lines[0], `{"label":"{`) || !strings.HasPrefix(lines[101], `{"end":{"reason":"finished"`) {
		t.Fatalf("got %d lines:\n%s", len(lines), r.out)
	}
	for _, line := range lines {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestDiff(t *testing.T) {
	for want, edit := range map[string]func(*match){
		"turn 57 is the first that differs": func(m *match) { m.turns[56].Inputs, m.turns[70].Inputs = nil, nil },
		"turn 91 is the first that differs": func(m *match) { m.turns = m.turns[:90] },
		"turn 3 is the first that differs":  func(m *match) { m.start.Seed, m.turns[2].Inputs = 1, nil },
		"the labels differ":                 func(m *match) { m.label = "{}" },
		"Start differs":                     func(m *match) { m.start.Seed++ },
		"End differs":                       func(m *match) { m.end.Result = nil },
	} {
		douki(edited(t, edit), "replay", "diff", fixture, "-").expect(t, exitNo, want, "the replays differ")
		douki(edited(t, edit), "replay", "diff", "-", fixture).expect(t, exitNo, want, "the replays differ")
	}
	douki("", "replay", "diff", fixture, fixture).expect(t, 0, "no turn differs (100 turns)", "")
	douki("", "replay", "diff", "-", "-").expect(t, exitTrouble, "", "only one")
}

func TestVerify(t *testing.T) {
	douki("", "replay", "verify", fixture).expect(t, 0, "verified 100 turns, the commitment and 1 draw", "")
	for want, edit := range map[string]func(*match){
		"does not match the commitment":      func(m *match) { m.end.Secret[0]++ },
		"no secret":                          func(m *match) { m.end.Secret = nil },
		"but the secret gives":               func(m *match) { m.turns[19].Draws[0].Value++ },
		"bound of 0":                         func(m *match) { m.turns[19].Draws[0].Bound = 0 },
		"draw 1 stands where draw 2 belongs": func(m *match) { m.turns[20].Draws = m.turns[19].Draws },
	} {
		douki(edited(t, edit), "replay", "verify", "-").expect(t, exitNo, "", want)
	}
	douki("", "replay", "verify", "missing").expect(t, exitTrouble, "", "no such file")
}

func TestACutFileGivesItsTurnsAndAWarning(t *testing.T) {
	file := edited(t, unedited)
	cut := file[:len(file)-1]
	const warning = "warning: standard input: the replay is cut off after turn 100"
	douki(cut, "replay", "dump", "-").expect(t, 0, `{"turn":100,`, warning)
	douki(cut, "replay", "info", "-").expect(t, 0, "end      unknown", warning)
	douki(cut, "replay", "diff", "-", fixture).expect(t, exitNo, "End differs", warning)
	douki(cut, "replay", "verify", "-").expect(t, exitNo, "", "cut off")
}

func TestUnreadableFilesAreRefusedByEveryCommand(t *testing.T) {
	file := edited(t, unedited)
	for want, content := range map[string]string{
		"not a Douki replay file": "{}",
		"version 3":               file[:11] + "\x03" + file[12:],
		"its End: bad checksum":   strings.Replace(file, "finished", "disputed", 1),
	} {
		douki(content, "replay", "info", "-").expect(t, exitTrouble, "", want)
		douki(content, "replay", "dump", "-").expect(t, exitTrouble, "", want)
		douki(content, "replay", "diff", fixture, "-").expect(t, exitTrouble, "", want)
		douki(content, "replay", "verify", "-").expect(t, exitNo, "", want)
	}
}

func TestNamesAndTagsCannotDriveTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e\r"
	file := edited(t, func(m *match) {
		quoted, _ := json.Marshal(hostile)
		m.label = `{"key":` + string(quoted) + `,"tags":{"x":` + string(quoted) + `}}`
		m.start.Players[0] = &wire.Player{Slot: 1, UserId: hostile, Username: hostile}
		m.end = &wire.End{Reason: hostile, Result: []byte(hostile), Message: hostile}
	})
	for _, args := range [][]string{{"info", "-"}, {"dump", "-"}, {"diff", "-", fixture}, {"info", hostile}} {
		r := douki(file, append([]string{"replay"}, args...)...)
		if all := r.out + r.errors; strings.ContainsAny(all, "\x1b\u009b\u202e\r") || !strings.Contains(all, `\u202e`) {
			t.Errorf("%q prints %q", args, all)
		}
	}
}
