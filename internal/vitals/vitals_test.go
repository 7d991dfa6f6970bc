package vitals

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestATrackSumsUpItsLastMinutes(t *testing.T) {
	var track Track
	track.Add(Reading{Refusals: 1000, LastRefusal: "too_late"}, Period) // This one falls out.
	for range Kept - 2 {
		track.Add(Reading{Link: Link{Path: Nakama}, LateInputs: 1}, Period)
	}
	track.Add(Reading{Link: Link{UDP, 40, 30}, HeldUp: time.Second, Refusals: 2}, Period)
	track.Add(Reading{Link: Link{UDP, 40, 41}, RoundTrip: 100 * time.Microsecond, BytesIn: 600, BytesOut: 8000}, Period)
	want := &Player{
		Path: UDP, RoundTripMS: 1, LossPercent: 12.5, LateInputs: Kept - 2, HeldUpMS: 1000,
		BytesInPerSec: 300, BytesOutPerSec: 4000, Refusals: 2, LastRefusal: "too_late",
	}
	if got := track.Player(false); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if cap(track.samples) != Kept {
		t.Errorf("it has room for %d samples, and keeps %d", cap(track.samples), Kept)
	}

	sent, got := track.Player(true), new(Player)
	text, _ := json.Marshal(sent)
	if err := json.Unmarshal(text, got); err != nil || len(got.History) != Kept || !reflect.DeepEqual(got, sent) {
		t.Errorf("another node reads %+v, %v", got, err)
	}
}

func TestATickIsSplitBetweenTheEngineAndTheRules(t *testing.T) {
	const ms = time.Millisecond
	for want, work := range map[string]Work{
		`{"engine_ms":2,"slowest_ms":9}`:                  {Steps: 80 * ms, Slowest: 9 * ms},
		`{"engine_ms":0.5,"rules_ms":1.5,"slowest_ms":0}`: {Steps: 80 * ms, Rules: 60 * ms, Split: true},
		`{"engine_ms":2,"rules_ms":3,"slowest_ms":0}`:     {Steps: 80 * ms, Worker: 120 * ms, Split: true},
	} {
		var ticks Ticks
		ticks.Add(work, 40)
		if got, _ := json.Marshal(ticks.Time(false)); string(got) != want {
			t.Errorf("%+v gives %s, not %s", work, got, want)
		}
	}
}
