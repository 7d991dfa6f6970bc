package client

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// newRecording also gives the state after each turn.
func newRecording(turns uint32) (*Recording, [][]byte) {
	r := &Recording{Label: NewLocal(LocalOptions{}).Welcome().Label, Start: &wire.Start{Seed: 3}}
	game := toy.New(r.Start, 0)
	states := [][]byte{game.Save()}
	for turn := range turns {
		r.Turns = append(r.Turns, &wire.Turn{Turn: turn + 1})
		game.Step(r.Turns[turn])
		states = append(states, game.Save())
	}
	return r, states
}

func TestAPlaybackPlaysPausesRewindsAndSeeks(t *testing.T) {
	recording, states := newRecording(3000)
	game := toy.New(recording.Start, 0)
	p, err := NewPlayback(recording, func(*wire.Start) smooth.Game { return game })
	if err != nil {
		t.Fatal(err)
	}
	var now time.Duration
	after := func(length time.Duration, want uint32) {
		t.Helper()
		for end := now + length; now <= end; now += 25 * ms {
			if err := p.Update(now); err != nil {
				t.Fatal(err)
			}
		}
		if now -= 25 * ms; p.Turn() != want || !bytes.Equal(game.Save(), states[want]) {
			t.Fatalf("at turn %d, and not in the state of turn %d", p.Turn(), want)
		}
	}
	after(time.Second, 10)
	p.Speed = 16
	after(time.Second, 170)
	p.Speed = -8
	after(time.Second, 90)
	p.Paused = true
	after(time.Second, 90)
	random := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		turn := random.Uint32N(3200)
		p.Seek(turn)
		after(time.Second, min(turn, 3000))
	}
}

func TestARecordingIsJudgedInOneCall(t *testing.T) {
	recording, _ := newRecording(50)
	judgeWith := func(turn int, op string) ([]byte, bool, error) {
		recording.Turns[turn-1].Inputs = []*wire.SlotInput{{Slot: 1, Ops: [][]byte{[]byte(op)}}}
		return recording.Judge(func(start *wire.Start, _ string) smooth.Referee { return toy.NewReferee(start, 0) })
	}
	if _, over, err := judgeWith(50, "wait"); err != nil || over {
		t.Errorf("a match that was cut short gave %v, %v", over, err)
	}
	result, over, err := judgeWith(20, toy.Finish)
	game := toy.New(recording.Start, 0)
	for _, turn := range recording.Turns[:20] {
		game.Step(turn)
	}
	if err != nil || !over || !bytes.Equal(result, game.Save()) {
		t.Errorf("got %v, %v, %v", result, over, err)
	}
	if _, _, err := judgeWith(5, toy.Poison); err == nil || !strings.Contains(err.Error(), "turn 5") {
		t.Errorf("a panic gave %v", err)
	}
}
