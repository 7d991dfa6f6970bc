package replaypage

import (
	"errors"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"label": "{}", "start": {"seed": 1}, "turns": [{"turn": 1}], "end": {"reason": "empty"}, "cursor": ""}`))
	f.Add([]byte(`{"start": {}, "turns": [], "end": {}, "cursor": "1"}`))
	f.Add([]byte(`{"start": null, "turns": [null]}`))
	f.Add([]byte(`{"start": {}}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		page, cursor, err := parse(answer, nil)
		usable := page.Start != nil && (cursor == "" && page.End != nil || cursor != "" && len(page.Turns) > 0)
		if usable == errors.Is(err, ErrMalformed) {
			t.Errorf("got %v with cursor %q, and error %v", page, cursor, err)
		}
	})
}

func TestAGapIsAnError(t *testing.T) {
	for _, turns := range [][2]string{{`{"turn": 2}`, `{"turn": 3}`}, {`{"turn": 1}, {"turn": 3}`, ``}, {`{"turn": 1}`, `{"turn": 3}`}, {`{"turn": 1}`, `{"turn": 1}`}} {
		pages := map[string]string{
			"":     `{"start": {}, "turns": [` + turns[0] + `], "cursor": "more"}`,
			"more": `{"start": {}, "turns": [` + turns[1] + `], "end": {}}`,
		}
		var last error
		for _, err := range All(func(cursor string) ([]byte, error) { return []byte(pages[cursor]), nil }) {
			last = err
		}
		if !errors.Is(last, ErrMalformed) {
			t.Errorf("%v gives %v", turns, last)
		}
	}
}
