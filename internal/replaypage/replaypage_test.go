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
		page, cursor, err := parse(answer)
		usable := page.Start != nil && (cursor == "" && page.End != nil || cursor != "" && len(page.Turns) > 0)
		if usable == errors.Is(err, ErrMalformed) {
			t.Errorf("got %v with cursor %q, and error %v", page, cursor, err)
		}
	})
}
