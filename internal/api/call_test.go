package api

import (
	"strings"
	"testing"

	"github.com/douki/douki/internal/failure"
)

func FuzzDecodeKeyed(f *testing.F) {
	for _, payload := range []string{``, `{"key": " AB12 "}`, "\uFEFF{}", `{"key": 1}`, `[`, strings.Repeat(" ", maxRequestBytes+1)} {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		key, err := Call{Payload: payload}.decodeKeyed(&placed{})
		if (key == "") != failure.Is(err, failure.InvalidArgument) {
			t.Errorf("got the key %q and %v", key, err)
		}
	})
}
